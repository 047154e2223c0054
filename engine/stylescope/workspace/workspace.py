"""The workspace of one run."""

import weakref
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from stylescope.corpus import Corpus, chunk_corpus
from stylescope.corpus.design import ALL, Design
from stylescope.corpus.sampling import sample_corpus
from stylescope.embedding import default_models, input_model, model_name
from stylescope.embedding.catalogue import find_models
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.resources import Resources
from stylescope.text.language import named_or_detected
from stylescope.text.lazy import Texts
from stylescope.workspace.budget import Drawn, draw_within
from stylescope.workspace.distances import distances, with_mean
from stylescope.workspace.features import Described, Features
from stylescope.workspace.lengths import check_lengths, cut_alike
from stylescope.workspace.settings import FULL, CommonSettings, Settings, seed_list
from stylescope.workspace.spaces import Placement, Sweep, place, usable_spaces
from stylescope.workspace.vectors import Vectors, check_computable, gather_vectors, select_or_add
from stylescope.workspace.views import View
from stylescope_kernels.backend import Backend

Options = TypeVar("Options")
_LIFT = "token_budget=null"


class Workspace:
    """Holds the corpus, settings, back end, cache, executor and log, and hands out what is made from them.

    `chunks` is what was `given`, with its long texts cut, and `corpus` is that or a sample of it.
    `questioned` holds the texts that `detect` judges. `prepared` has a key for each analysis that will run,
    with what its `prepare` returned. `record` takes entries for `run.json`.
    """

    def __init__(
        self,
        corpus: Corpus,
        config: CommonSettings,
        backend: Backend,
        resources: Resources,
        questioned: Corpus | None = None,
    ) -> None:
        self.config, self.settings = config, Settings.of(config)
        self.backend, self.resources, self.log = backend, resources, resources.log
        self.given, self.questioned = corpus, questioned
        options = self.settings.corpus
        self.chunks = chunk_corpus(corpus, self.settings.chunk_words, replace(options, sample=None))
        self.corpus = sample_corpus(self.chunks, options, was_cut=self.chunks.table is not corpus.table)
        self.log.adopt(self.corpus)
        self.features = Features(self)
        self.prepared: dict[str, Any] = {}
        self.models: list[str] = []
        self.record: dict[str, Any] = {
            "corpus": {
                "name": corpus.name,
                "description": corpus.description,
                "texts": len(self.corpus.table),
                "language": config.language or corpus.language,
            },
            "models": {},
            "sampling": {"corpus": asdict(self.corpus.sample)} if self.corpus.sample else {},
        }

    def options(self, kind: type[Options]) -> Options:
        """Return the section of the settings that has this class."""
        return next(found for found in (self.config, *vars(self.config).values()) if isinstance(found, kind))

    def forget_kernel_results(self) -> None:
        """Drop what the back end has made, to free a GPU's memory or to start anew on the CPU."""
        for name in ("placements", "dispersion", "described"):
            vars(self).pop(name, None)

    @property
    def unsampled(self) -> "Workspace":
        """The workspace of all the texts, even if this one is of those that are `embedded`."""
        return self

    # The texts

    @cached_property
    def texts(self) -> View:
        """Every text or chunk of the corpus."""
        return self.view(self.corpus)

    def view(self, corpus: Corpus) -> View:
        """Return a view of a corpus in another form, such as the whole texts that were `given`."""
        return View(corpus.table, self.settings.corpus.seed, self.log, corpus.overlaps)

    @cached_property
    def design(self) -> Design:
        """The groups, and the part that each plays."""
        design = Design(self.texts.table, self.settings.reference)
        if self.settings.reference is None and design.reference:
            self.log.note(f"The reference group is '{design.reference}', which the imitations rewrite.")
        elif self.settings.reference is None and design.rewritten:
            groups = listing(design.rewritten)
            self.log.note(f"The imitations rewrite several groups ({groups}). Choose one with reference=.")
        return design

    @property
    def language(self) -> str:
        """The language of the corpus."""
        return self.language_of(self.texts.table["text"])

    def language_of(self, texts: pd.Series) -> str:
        """Return the language that is named or known already, or else detect it in these texts."""
        known = self.record["corpus"]
        known["language"] = named_or_detected(known["language"], Texts(texts), self.log, self.resources.cache)
        return known["language"]

    def is_large(self, view: View, factor: int = 1) -> bool:
        """Return whether a view has over `factor` times `corpus.max_texts`, and may be sampled."""
        return self.settings.corpus.sample is not None and len(view) > factor * self.settings.corpus.max_texts

    def record_sampling(self, topic: str, method: str, remedy: str, **facts: int | str) -> None:
        """Record how a large corpus was sampled or aggregated. The report repeats the sentence `method`.

        The usual `facts` are how many `texts` were drawn, `of` how many, and what they were `used_for`.
        """
        self.record["sampling"][topic] = {"method": method, **facts}
        self.log.note(f"Large corpus ({topic}): {method} {remedy}")

    @cached_property
    def classified(self) -> View:
        """The texts that classifiers read, cut to passages of like lengths if the groups' lengths differ."""
        view, seed = self.sampled, self.settings.corpus.seed
        found = cut_alike(view, seed, self.log) if self.settings.equal_lengths else check_lengths(view)
        if found.account:
            self.record.setdefault("lengths", {})["texts"] = found.account
        return found.view

    @cached_property
    def sampled(self) -> View:
        """The whole texts that classifiers start from: all of them, or an even sample of a large corpus."""
        texts = self.texts
        if not self.is_large(texts):
            return texts
        rows = texts.sampler.to_classify(
            self.settings.corpus.max_texts, withheld=not self.features.need_texts
        )
        groups, drawn = len(self.design.groups), len(set(self.design.codes[rows]))
        which = "the groups"
        if drawn < groups:
            which = f"{drawn:,} of the {groups:,} groups (the largest, and imitated authors first)"
        self.record_sampling(
            "classifiers",
            f"The classifiers and the scorecard use {len(rows):,} of the {len(texts):,} texts, drawn at "
            f"random and evenly from {which}.",
            "Raise corpus.max_texts for more.",
            texts=len(rows),
            of=len(texts),
            used_for="the classifiers",
        )
        return texts.take(rows)

    @cached_property
    def described(self) -> list[Described]:
        """The feature sets that were ordered, in one or two parts: see `Features.describe`."""
        return self.features.describe()

    # Their vectors

    @property
    def embedded(self) -> "Workspace":
        """What the analyses of embeddings get: this workspace, or that of a sample within `token_budget`."""
        return self._sample or self

    @cached_property
    def _sample(self) -> "SampleWorkspace | None":
        drawn = self._within_budget
        if not drawn or (self.corpus.features is not None and not drawn.is_enough(len(self.texts))):
            return None
        return SampleWorkspace(self, drawn)

    @cached_property
    def _within_budget(self) -> Drawn | None:
        """What the default model has time to read, or None if that is everything."""
        settings, budget = self.settings, self.settings.token_budget
        chosen = settings.models or self.corpus.vectors
        if budget is None or chosen or self.resources.device != "cpu" or not self.texts.written.all():
            return None
        return draw_within(budget, self.texts, self.design, settings, whole=self.corpus.features is not None)

    def _default_models(self) -> list[str]:
        """Return the models for a run that names none and was given no vectors, and say which they are."""
        if self._within_budget:
            models = [input_model(self.language)]
            self.log.note(
                f"The model that reads every text is {listing(models)}, which has input embeddings and no "
                "layers. Set token_budget=null to add the whole model, or choose others with models=[...]."
            )
            return models
        models = default_models(self.unsampled.language, self.resources.device)
        if not self.settings.models:
            self.log.note(f"The models are {listing(models)}. Choose others with models=[...].")
        return models

    def order_vectors(self) -> None:
        """Choose the `models`, and refuse any that cannot be had, before anything costly starts."""
        supplied = self.corpus.vectors
        usual = list(supplied) or self._default_models()
        self.models = select_or_add(self.settings.models, supplied, usual, model_name)
        check_computable("models", self.models, supplied, self.texts.table)
        if ALL in map(model_name, self.models):
            raise InputError(
                f"The model name '{ALL}' is kept for the mean over models. Leave it out, or rename it."
            )
        computed = [name for name in self.models if name not in supplied]
        if computed:
            find_models(computed, self.resources.config_dir)

    @cached_property
    def vectors(self) -> Vectors:
        """The vectors of every model that was ordered."""
        vectors = gather_vectors(self.corpus, self.models, self.settings, self.resources)
        self.record["models"] = vectors.accounts
        return vectors

    def vectors_of(self, view: View) -> dict[str, np.ndarray]:
        """Return each model's vectors of a view's texts. Passages are embedded, unless vectors were given."""
        if view.whole is None and not self._sample:  # Other analyses may well need all of these vectors.
            return {model: matrix[view.rows] for model, matrix in self.vectors.matrices.items()}
        supplied = {model: matrix[view.rows] for model, matrix in self.corpus.vectors.items()}
        passages = replace(self.corpus, table=view.table, vectors=supplied, features=None)
        vectors = gather_vectors(passages, self.models, self.settings, self.resources)
        self.record["models"] = self.record["models"] or vectors.accounts
        return vectors.matrices

    @cached_property
    def sweep(self) -> Sweep:
        """The sets, spaces and seeds that the settings ask for and the corpus is large enough for."""
        settings = self.settings
        sets = self.design.triplets() if settings.design == "triplets" else [np.arange(len(self.texts))]
        spaces = usable_spaces(settings.spaces, min(map(len, sets)), settings.umap, self.log)
        return Sweep(sets, spaces, seed_list(settings.seeds), settings.umap)

    @cached_property
    def placements(self) -> list[Placement]:
        """Every model's texts in every space of the sweep."""
        sweep, vectors = self.sweep, self.vectors.matrices
        placements, recalls = place(vectors, sweep, self.backend, self.resources)
        fits = len(sweep.seeds) * sum(len(placed.points) for placed in placements if placed.space != FULL)
        self.record |= {"fits": fits, "neighbor_recall": recalls}
        return placements

    @cached_property
    def dispersion(self) -> pd.DataFrame:
        """Each text's distance from its group's centre, with a column for each (model, space).

        It is NaN where UMAP cannot measure it. The model `all` is the mean over models.
        """
        groups, scaled = self.design.codes, self.settings.scale_models
        wide, self.record["averaged_models"] = with_mean(self.distances_within(groups), groups, scaled=scaled)
        return wide

    def distances_within(self, classes: np.ndarray) -> pd.DataFrame:
        """Return each text's distance from the centre of its class, by (model, space). Classes run from 0."""
        placements, first_only = self.placements, self.settings.triplets.keep == "first"
        with self.log.stage("Measuring dispersion"):
            return distances(
                placements, self.design.codes, classes, first_only=first_only, backend=self.backend
            )


class SampleWorkspace(Workspace):
    """The texts that are embedded within the budget, as a corpus of their own in the same run."""

    def __init__(self, whole: Workspace, drawn: Drawn) -> None:
        self._whole: Workspace = weakref.proxy(whole)
        self._drawn, self._within_budget = drawn, None
        self.config, self.settings, self.backend = whole.config, whole.settings, whole.backend
        self.resources, self.log = whole.resources, whole.log
        self.record, self.prepared = whole.record, whole.prepared
        self.given, self.questioned, self.models = whole.given, None, []
        supplied = whole.corpus.features
        self.corpus = replace(
            whole.corpus,
            table=drawn.table,
            features=None if supplied is None else supplied.iloc[drawn.rows].reset_index(drop=True),
            overlaps=whole.texts.overlaps,
        )
        self.features = _SampleFeatures(self, whole.features, drawn)
        # Texts that were not drawn can still tie two that were.
        self.texts.units = pd.factorize(whole.texts.units[drawn.rows])[0]
        self.design = Design(self.texts.table, whole.design.reference)

    @property
    def unsampled(self) -> Workspace:
        return self._whole

    def order_vectors(self) -> None:
        super().order_vectors()
        drawn, whole, budget = self._drawn, self._whole, self.settings.token_budget
        groups = len(self.design.groups)
        left_out = sorted({*whole.texts.table["group"]} - {*drawn.table["group"]})
        which = f"{groups:,} of the {len(whole.design.groups):,} groups" if left_out else "the groups"
        sources = ", each rewrite with its source" if self.design.rewritten else ""
        without = f" They leave out {listing(left_out)}." if left_out else ""
        cut = f" Of {drawn.cut:,} long ones, they read a passage." if drawn.cut else ""
        texts = f"all {len(whole.texts):,} texts"
        if len(drawn.rows) < len(whole.texts):
            texts = (
                f"{len(drawn.rows):,} of the {len(whole.texts):,} texts, drawn at random and evenly from "
                f"{which} and their works{sources}"
            )
        self.record_sampling(
            "embedding",
            f"The analyses of embeddings use {texts}, within a budget of {budget:,} tokens.{cut}{without}",
            f"Set {_LIFT} or name models to embed them all.",
            texts=len(drawn.rows),
            of=len(whole.texts),
            used_for="the analyses of embeddings",
            groups=groups,
            passages=drawn.cut,
            tokens=drawn.tokens,
            budget=budget or 0,
            seed=self.settings.corpus.seed,
            lifted_by=_LIFT,
        )
        self.record["reference"] = self.design.reference


class _SampleFeatures(Features):
    """Some rows of the features of all the texts, which are computed only once."""

    def __init__(self, work: Workspace, of_all: Features, drawn: Drawn) -> None:
        super().__init__(work)
        self._of_all, self._drawn = of_all, drawn

    def order_table(self) -> None:
        self._of_all.order_table()
        self.names = self._of_all.names

    @cached_property
    def table(self) -> pd.DataFrame:
        if self._drawn.cut:  # A passage's vector is compared with that passage's features.
            return super().table
        return self._of_all.table.iloc[self._drawn.rows].reset_index(drop=True)
