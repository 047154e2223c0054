"""The features of the texts, and the feature sets that classifiers learn from: supplied, or computed."""

import weakref
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stylescope.features import FAMILIES, MEASURES, SharedParse, compute_features, empty_misfits
from stylescope.features.sets import check_lexicon, lexicon_features, tcr_features
from stylescope.features.sets.dictionaries import Lexicon
from stylescope.methods.feature_sets import Embedded, FeatureSet, Measured, amnp
from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.options import InMemory
from stylescope.text.lazy import Texts
from stylescope.workspace.lengths import check_lengths, match_lengths
from stylescope.workspace.vectors import check_computable, select_or_add
from stylescope.workspace.views import View

if TYPE_CHECKING:
    from stylescope.workspace.workspace import Workspace

SETS = ("tcr", "amnp", "embeddings", "lexicon", "features")
TEXT_SETS = {"tcr", "amnp", "lexicon"}  # those that are computed from the texts
_MEASURED = 5000  # texts, beyond which only a sample's lengths are counted


@dataclass(frozen=True)
class Described:
    """Texts, each feature set of theirs by its name in the results, and the tables of computed measures.

    `matched` texts are whole ones that were picked for their like lengths, to judge the supplied sets on.
    """

    view: View
    sets: dict[str, FeatureSet]
    measures: dict[str, pd.DataFrame]
    matched: bool = False


class Features:
    """Analyses order what they will need before any is computed, so that spaCy reads each text once."""

    def __init__(self, work: "Workspace") -> None:
        # A cycle would keep the workspace, with all its arrays, until the collector next ran.
        self._work: Workspace = weakref.proxy(work)
        supplied = work.corpus.features
        self.supplied = pd.DataFrame(index=work.corpus.table.index) if supplied is None else supplied
        self.names: list[str] = []
        self.set_names: list[str] = []
        self._sets_asked = False

    def order_table(self) -> None:
        """Choose the features in `table`, and refuse any that cannot be had."""
        work, supplied = self._work, self.supplied.columns
        # A table that holds whole families may hold their parts too; those are kept, but not tested.
        parts = MEASURES.keys() - FAMILIES if supplied.isin(FAMILIES).any() else ()
        usual = [name for name in supplied if name not in parts]
        if not usual and work.texts.written.all():
            usual = list(FAMILIES)
        self.names = select_or_add(work.settings.features, supplied, usual)
        check_computable("features", self.names, supplied, work.texts.table)
        for name in self.names:
            if name not in supplied and name not in MEASURES:
                raise InputError(f"There is no feature '{name}'. {suggestion(name, [*supplied, *MEASURES])}")

    def order_sets(self, names: list[str], *, asked: bool) -> None:
        """Choose the sets that `describe` makes. Unless they were `asked` for, a misfit is only noted."""
        self.set_names, self._sets_asked = names, asked
        if "lexicon" in names and isinstance(self._lexicon, Path):
            check_lexicon(self._lexicon)

    @property
    def need_texts(self) -> bool:
        """False if every ordered set covers withheld texts too. All sets are judged on the same texts."""
        return not self.set_names or bool(TEXT_SETS.intersection(self.set_names))

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every supplied column and every ordered feature that could be computed, a row a text."""
        work, wanted = self._work, [name for name in self.names if name not in self.supplied]
        if not wanted:
            return self.supplied
        texts, ids = Texts(work.texts.table["text"]), Texts(work.texts.table["id"])
        computed = compute_features(
            texts, wanted, ids=ids, language=work.language, resources=work.resources, shared=self._parse
        )
        empty_misfits(computed, texts, ids, work.language, work.log)
        return self.supplied.join(computed.drop(columns=self.supplied.columns, errors="ignore"))

    def lengths(self) -> np.ndarray:
        """Return each text's length in words; 0 or NaN where it is not known."""
        table, texts = self.table, self._work.texts
        if "words" in table:
            return table["words"].to_numpy(float)
        return texts.lengths.astype(float) if texts.written.any() else np.zeros(len(texts))

    def describe(self) -> list[Described]:
        """Return the ordered feature sets with their texts, less the texts and sets that have no values.

        There is one part, unless the groups' lengths differ. Then the computed sets describe passages, and
        the supplied ones, which cannot be cut, make a part of their own if enough whole texts match.
        """
        work, supplied = self._work, self._supplied_names()
        if not supplied or not work.settings.equal_lengths:
            return [self._describe(work.classified, supplied=True)]
        whole = self.readable(work.sampled)
        found = match_lengths(whole, self.whole_lengths(whole), work.settings.corpus.seed, work.log)
        work.record.setdefault("lengths", {})["supplied"] = {"sets": supplied, **found.account}
        if len(found.view) == len(whole) and check_lengths(whole).account.get("treatment") != "unequal":
            return [self._describe(work.classified, supplied=True)]

        parts = []
        if TEXT_SETS.intersection(self.set_names) or self._computed_models:
            parts.append(self._describe(work.classified, supplied=False))
        elif "embeddings" in self.set_names:
            work.record["models"] = work.vectors.accounts
        if not len(found.view):
            work.log.warn(
                f"Attribution and the scorecard give no score for {listing(supplied)}: the groups' texts "
                "differ in length, too few are alike to compare, and what was supplied for whole texts "
                "cannot be cut. Supply it for texts of one length, or let it be computed from the texts.",
                alert=True,
            )
            return parts
        work.log.note(
            f"The groups' texts differ in length, so {listing(supplied)} were judged on "
            f"{len(found.view):,} of the {len(whole):,} texts, picked for their like lengths."
        )
        sets = self._supplied_sets(found.view)
        return [*parts, Described(found.view, self._with_values(sets, found.view), {}, matched=True)]

    def readable(self, view: View) -> View:
        """Return the view without its texts that have no words, if any ordered set needs words."""
        return view.take(np.flatnonzero(view.counts.totals)) if self.need_texts else view

    def _describe(self, view: View, *, supplied: bool) -> Described:
        """Return the computed sets of these texts, and the `supplied` ones too if that is asked."""
        work, view = self._work, self.readable(view)
        sets: dict[str, FeatureSet] = {}
        measures = {}
        for name in self.set_names:
            if name == "amnp":
                with work.log.stage("Counting n-grams"):
                    sets["AMNP"] = amnp(list(view.plain["text"]), view.counts, work.backend)
            elif name == "embeddings":
                for model, matrix in work.vectors_of(view).items():
                    if supplied or model not in work.corpus.vectors:
                        sets[f"embedding:{model}"] = Embedded(matrix)
            elif name == "features":
                if supplied:
                    sets["features"] = Measured(self.supplied.iloc[view.rows])
            else:
                label, table = self._tcr(view) if name == "tcr" else self._categories(view)
                if not table.empty:
                    sets[label], measures[name] = Measured(table), table
        return Described(view, self._with_values(sets, view), measures)

    def _with_values(self, sets: dict[str, FeatureSet], view: View) -> dict[str, FeatureSet]:
        empty = [label for label, features in sets.items() if not features.fit(np.arange(len(view)))[0].size]
        for label in empty:
            self._work.log.warn(
                f"Attribution leaves out the set '{label}': it is empty for most of the texts."
            )
        return {label: features for label, features in sets.items() if label not in empty}

    @property
    def _computed_models(self) -> list[str]:
        work = self._work
        ordered = work.models if "embeddings" in self.set_names else []
        return [model for model in ordered if model not in work.corpus.vectors]

    @property
    def _supplied_models(self) -> list[str]:
        work = self._work
        ordered = work.models if "embeddings" in self.set_names else []
        return [model for model in ordered if model in work.corpus.vectors]

    def _supplied_names(self) -> list[str]:
        names = [f"embedding:{model}" for model in self._supplied_models]
        return [*names, "features"] if "features" in self.set_names else names

    def _supplied_sets(self, view: View) -> dict[str, FeatureSet]:
        vectors = self._work.corpus.vectors
        sets: dict[str, FeatureSet] = {
            f"embedding:{model}": Embedded(vectors[model][view.rows]) for model in self._supplied_models
        }
        if "features" in self.set_names:
            sets["features"] = Measured(self.supplied.iloc[view.rows].drop(columns="words", errors="ignore"))
        return sets

    def whole_lengths(self, view: View) -> np.ndarray:
        """Return each text's supplied `words`, or else its own length; 0 if it has neither."""
        if "words" not in self.supplied:
            return view.lengths
        given = self.supplied["words"].to_numpy(float)[view.rows]
        return np.where(np.isfinite(given) & (given > 0), given, view.lengths)

    @cached_property
    def known_lengths(self) -> np.ndarray:
        """The `whole_lengths` of all texts, or of a sample of many. It is 0 for a text that is not measured.

        No text of a group is measured if most of that group's lengths are unknown.
        """
        view, groups = self._work.texts, self._work.design.codes
        given = self.supplied.get("words", pd.Series(0, self.supplied.index)).to_numpy(float)
        lengths = np.where(np.isfinite(given) & (given > 0), given, 0)
        known = view.written | (lengths > 0)
        rows = np.flatnonzero(view.written & (lengths == 0))
        if len(rows) > _MEASURED:
            firsts = rows[np.unique(groups[rows], return_index=True)[1]]
            rows = np.union1d(firsts, np.intersect1d(rows, view.sampler.texts(_MEASURED)))
        lengths[rows] = view.lengths_of(rows)
        return lengths * (2 * np.bincount(groups, known) >= np.bincount(groups))[groups]

    def _tcr(self, view: View) -> tuple[str, pd.DataFrame]:
        work, texts, ids = self._work, Texts(view.table["text"]), Texts(view.table["id"])
        language = work.language
        with work.log.warning_only_if(self._sets_asked):
            table = tcr_features(
                texts, ids=ids, language=language, resources=work.resources, shared=self._parse
            )
        return "TCR", table

    def _categories(self, view: View) -> tuple[str, pd.DataFrame]:
        work, texts = self._work, Texts(view.table["text"])
        with work.log.warning_only_if(self._sets_asked or bool(self._lexicon)):
            table, name = lexicon_features(
                texts, language=work.language, lexicon=self._lexicon, log=work.log, cache=work.resources.cache
            )
        return f"lexicon:{name}", table

    @property
    def _lexicon(self) -> Path | Lexicon | None:
        name = self._work.settings.lexicon
        if isinstance(name, InMemory):
            return name.content
        return Path(name).expanduser() if name else None

    @cached_property
    def _parse(self) -> SharedParse:
        """What to ask of spaCy at once. The table describes all whole texts, and TCR those classified."""
        work = self._work
        if "tcr" not in self.set_names or work.classified.whole is not None:
            return SharedParse()
        computed = [name for name in self.names if name not in self.supplied]
        return SharedParse(computed, tcr=len(work.classified) == len(work.texts))
