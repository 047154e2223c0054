"""Wires the stylometric analyses together: profile, Delta, transfer, attribution and the scorecard."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import hstack

from stylescope.analysis.attribution import attribution_tables
from stylescope.analysis.delta import delta_tables
from stylescope.analysis.habits import CATEGORY, MEASURE, PUNCTUATION, habits_table, punctuation_rates
from stylescope.analysis.large import Sampler, note_large
from stylescope.analysis.pooling import pooled_counts
from stylescope.analysis.profile import profile_tables
from stylescope.analysis.scorecard import find_cards, scorecard_table
from stylescope.analysis.transfer import transfer_tables
from stylescope.config import Config
from stylescope.corpus import Corpus, chunk_corpus
from stylescope.corpus.columns import places
from stylescope.corpus.design import Design
from stylescope.corpus.folds import work_units
from stylescope.corpus.sampling import was_sampled
from stylescope.features.sets import check_lexicon
from stylescope.inputs import Inputs
from stylescope.methods.feature_sets import Embedded, FeatureSet, Frequent, Measured, amnp
from stylescope.plan import TEXT_SETS, Plan
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.stylo import word_counts
from stylescope.text.counts import WordCounts, count_words
from stylescope.text.function_words import function_words
from stylescope.text.ngrams import Counts, count_ngrams
from stylescope.text.normalising import normalise
from stylescope_kernels.backend import Backend

_UNLIKE_LENGTHS = 1.5
_PROFILED = 4  # times corpus.max_texts: the profile is the cheapest analysis of texts
_HABITS = {"tcr": MEASURE, "lexicon": CATEGORY}

Tables = dict[str, pd.DataFrame]


class Battery:
    """Reads the user's word lists and dictionary when it is made, so that a bad file is refused early."""

    def __init__(
        self,
        corpus: Corpus,
        uncut: Corpus,
        design: Design,
        plan: Plan,
        inputs: Inputs,
        config: Config,
        log: Log,
    ) -> None:
        self._all, self._design, self._plan = corpus.table, design, plan
        self._uncut, self._inputs, self._config, self._log = uncut, inputs, config, log
        # Vectors and supplied features cover withheld texts too, but every set is judged on the same texts.
        self._on_all = bool(plan.sets) and not set(plan.sets) & set(TEXT_SETS)
        self._large = config.corpus.sample is not None and len(self._all) > config.corpus.max_texts
        if "delta" in plan.analyses:
            self._delta_rows = self._rows_for_delta()
            counted = self._count(self._all["text"].iloc[self._delta_rows]) if self._large else self._counted
            ids = list(self._all["id"].iloc[self._delta_rows])
            self._for_delta = word_counts(counted, ids, config.delta, log, config.corpus.encoding)
        if "lexicon" in plan.sets and config.lexicon:
            check_lexicon(Path(config.lexicon).expanduser())

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self._all, self._config.corpus.seed)

    @cached_property
    def _rows(self) -> np.ndarray:
        """Of the texts that the classifiers and the scorecard read."""
        if not self._large:
            return np.arange(len(self._all))
        rows = self._sampler.to_classify(self._config.corpus.max_texts, withheld=self._on_all)
        groups, drawn = len(self._design.groups), len(set(self._design.codes[rows]))
        which = "the groups" if drawn == groups else f"{drawn:,} of the {groups:,} groups"
        rule = "" if drawn == groups else " (the largest, and imitated authors first)"
        note_large(
            self._log,
            "classifiers",
            f"The classifiers and the scorecard use {len(rows):,} of the {len(self._all):,} texts, drawn at "
            f"random and evenly from {which}{rule}.",
            "Raise corpus.max_texts for more.",
        )
        return rows

    @cached_property
    def _table(self) -> pd.DataFrame:
        return self._all.iloc[self._rows].reset_index(drop=True) if self._large else self._all

    def _count(self, texts: pd.Series) -> WordCounts:
        with self._log.stage("Counting words"):
            return count_words(texts)

    @cached_property
    def _counted(self) -> WordCounts:
        return self._count(self._table["text"])

    @cached_property
    def _texts(self) -> pd.DataFrame:
        """Those texts with plain typography, each one's unit, and its length in words."""
        # Texts that were not drawn can still tie two that were.
        plain, units = self._table["text"].map(normalise), work_units(self._all)[self._rows]
        return self._table.assign(text=plain, unit=units, words=self._counted.totals)

    def _words(self, rows: np.ndarray) -> Counts:
        return Counts(self._counted.counts[rows], np.array(self._counted.words, dtype=object))

    def tables(self, vectors: Mapping[str, np.ndarray], backend: Backend) -> Tables:
        analyses, config, log = self._plan.analyses, self._config, self._log
        tables: Tables = {}
        if "profile" in analyses:
            tables |= self._profile()
        if "delta" in analyses:
            tables |= self._delta(backend)
        if not {"transfer", "attribution"} & set(analyses) and not (
            "delta" in analyses and self._design.imitations()
        ):
            return tables
        if "transfer" in analyses:
            tables |= self._transfer(backend)

        rows = np.arange(len(self._table)) if self._on_all else np.flatnonzero(self._texts["words"])
        texts = self._texts.iloc[rows].reset_index(drop=True)
        measures, sets = self._feature_sets(rows, vectors, backend)
        tables |= {name: pd.concat([texts["id"], table], axis="columns") for name, table in measures.items()}
        if sets and (texts["group"].value_counts() > 1).sum() > 1:
            if len(missing := self._table["id"][~self._table["id"].isin(texts["id"])]):
                log.warn(f"Attribution leaves out {listing(missing, 3)}: there are no words to count.")
            tables |= attribution_tables(sets, texts, config.attribution, backend, log)
        elif "attribution" in analyses:
            log.warn(
                "Attribution was skipped: none of its feature sets fits two groups. Set attribution.sets."
            )
        tables |= self._scorecard(rows, texts, sets, measures, tables)
        if {"attribution", "scorecard"} & tables.keys():
            self._warn_of_lengths(texts)
        return tables

    def _rows_for_delta(self) -> np.ndarray:
        options = self._config.delta
        if not self._large or options.frequencies or len(self._all) <= options.max_texts:
            return np.arange(len(self._all))
        return self._sampler.texts(options.max_texts)

    def _delta(self, backend: Backend) -> Tables:
        rows, design, options, log = self._delta_rows, self._design, self._config.delta, self._log
        table, unsampled = self._all, self._unsampled(backend)
        if not (whole := len(rows) == len(table)):
            note_large(
                log,
                "delta",
                f"Delta between single texts uses {len(rows):,} of the {len(table):,} texts, drawn at random "
                "and evenly from the groups; by work and by group it counts every text.",
                "There is no delta.csv. Raise delta.max_texts for a larger sample.",
            )
            table, unsampled = (
                table.iloc[rows].reset_index(drop=True),
                unsampled or self._pooled(table, backend),
            )
            design = Design(table, None, Log())
            design.units = self._design.units[rows]
        works = list(table["work"])
        return delta_tables(
            self._for_delta, design, options, backend, log, works=works, unsampled=unsampled, whole=whole
        )

    def _pooled(self, table: pd.DataFrame, backend: Backend) -> tuple[pd.DataFrame, WordCounts]:
        """The works of a large corpus, or its groups if the works are too many, with their words."""
        labels, options = table[["group", "work"]], self._config.delta
        if (works := len(labels.drop_duplicates())) > options.max_texts:
            labels = labels.assign(work="")
            if len(self._design.groups) < works < len(table):
                self._log.note(
                    f"Delta by work was skipped: it compares up to {options.max_texts:,} works "
                    f"(delta.max_texts), and the corpus has {works:,}."
                )
        pools = labels.groupby(["group", "work"], sort=False)
        with self._log.stage("Counting words"):
            counted = pooled_counts(table["text"], pools.ngroup().to_numpy(), options.keep_case, backend)
        counted = word_counts(
            counted, [], replace(options, keep_case=False), Log(), self._config.corpus.encoding
        )
        return pools.size().reset_index(name="texts"), counted

    def _unsampled(self, backend: Backend) -> tuple[pd.DataFrame, WordCounts] | None:
        """Every text and its words, if a sample was drawn unasked: Delta is cheap, and steadier on them."""
        config = self._config
        if config.corpus.sample != "auto" or config.delta.frequencies or not was_sampled(self._log.notes):
            return None
        self._log.note("Delta by work and by group uses every text, not only the sample.")
        table = chunk_corpus(self._uncut, config.chunk_words, replace(config.corpus, sample=None)).table
        return self._pooled(table, backend)

    def _profile(self) -> Tables:
        """Of whole texts, as in Mikros's table 2: the length of a chunk says nothing."""
        table, options = self._all, self._config.corpus
        if table is not self._uncut.table and (places(table["id"], self._uncut.table["id"]) < 0).any():
            table = self._uncut.table
            self._log.note("The profile describes the whole texts, before they were cut.")
        if options.sample is not None and len(table) > (most := _PROFILED * options.max_texts):
            rows = (self._sampler if table is self._all else Sampler(table, options.seed)).texts(most)
            note_large(
                self._log,
                "profile",
                f"The profile and its totals describe {len(rows):,} of the {len(table):,} texts, drawn at "
                "random and evenly from the groups.",
                "Raise corpus.max_texts for more.",
            )
            table = table.iloc[rows].reset_index(drop=True)
        design = Design(table, None, Log())
        return profile_tables(table["text"].array, design, self._inputs.text_language(), self._log)

    def _transfer(self, backend: Backend) -> Tables:
        texts, language = self._texts, self._inputs.text_language()
        known = texts["author"].isin(self._plan.candidates)
        if (
            texts["author"][known & (texts["generator"] == "") & (texts["text"] != "")].value_counts() > 1
        ).sum() < 2:
            self._log.warn("Transfer was skipped: the sample lacks two authors. Raise corpus.max_texts.")
            return {}
        rows = np.flatnonzero((texts["text"] != "") & (known | (texts["generator"] != "")))
        texts, words = texts.iloc[rows].reset_index(drop=True), self._words(rows)
        if unknown := sorted(set(texts["author"]) - {"", *self._plan.candidates}):
            self._log.warn(
                f"The validators cannot score the imitations of {listing(unknown)}: they need two texts by "
                "the author to learn from. Add some."
            )
        with self._log.stage("Counting n-grams"):
            ngrams = count_ngrams(list(texts["text"]), (3, 4, 5), backend)
        validators = {"char_ngrams": hstack([counts.matrix for counts in ngrams.values()], format="csr")}
        if len(columns := np.flatnonzero(pd.Index(words.terms).isin(function_words(language)))):
            validators["function_words"] = words.matrix[:, columns]
        else:
            self._log.note(
                f"The function-word validator was skipped: the texts have no word that is listed as one for "
                f"'{language}'. Check language=."
            )
        return transfer_tables(validators, texts, self._config.transfer, self._log)

    def _feature_sets(
        self, rows: np.ndarray, vectors: Mapping[str, np.ndarray], backend: Backend
    ) -> tuple[Tables, dict[str, FeatureSet]]:
        """The tables of measures that were computed, and every set by its name in the results."""
        measures: Tables = {}
        sets: dict[str, FeatureSet] = {}
        in_corpus = self._rows[rows]
        for name in self._plan.sets:
            if name == "amnp":
                with self._log.stage("Counting n-grams"):
                    sets["AMNP"] = amnp(list(self._texts["text"].iloc[rows]), self._words(rows), backend)
            elif name == "embeddings":
                sets |= {
                    f"embedding:{model}": Embedded(matrix[in_corpus]) for model, matrix in vectors.items()
                }
            elif name == "features":
                sets["features"] = Measured(self._inputs.given.iloc[in_corpus])
            elif name == "tcr":
                measures["tcr"] = self._inputs.tcr(in_corpus)
                sets["TCR"] = Measured(measures["tcr"])
            elif not (found := self._inputs.lexicon(in_corpus))[0].empty:
                measures["lexicon"] = found[0]
                sets[f"lexicon:{found[1]}"] = Measured(found[0])
        for name in [
            name for name, features in sets.items() if not features.fit(np.arange(len(rows)))[0].size
        ]:
            self._log.warn(f"Attribution leaves out the set '{name}': it is empty for most of the texts.")
            del sets[name]
        return measures, sets

    def _warn_of_lengths(self, texts: pd.DataFrame) -> None:
        lengths = texts[texts["words"] > 0].groupby("group")["words"].median()
        if lengths.max() > _UNLIKE_LENGTHS * lengths.min():
            self._log.warn(
                f"The median text of '{lengths.idxmax()}' has {lengths.max():,.0f} words and that of "
                f"'{lengths.idxmin()}' {lengths.min():,.0f}, so attribution and the scorecard may tell "
                "groups apart by length. Set chunk_words to cut the texts alike."
            )

    def _scorecard(
        self,
        rows: np.ndarray,
        texts: pd.DataFrame,
        sets: Mapping[str, FeatureSet],
        measures: Tables,
        classified: Tables,
    ) -> Tables:
        """By the methods of the analyses that ran."""
        cards = find_cards(texts)
        imitated = self._design.imitations().keys() & set(self._table["author"])
        if absent := sorted(imitated - {card.labels["author"] for card in cards}):
            (self._log.warn if self._config.analyses else self._log.note)(
                f"The scorecard leaves out {listing(absent)}: it needs the author's own texts beside the "
                "imitations. Add some."
            )
        if not cards:
            return {}
        kinds = {kind: measures[name] for name, kind in _HABITS.items() if name in measures}
        words, small = None, set()
        if texts["words"].all():
            words, small = self._words(rows), function_words(self._inputs.text_language())
            kinds = {PUNCTUATION: punctuation_rates(list(texts["text"]), texts["words"].to_numpy())} | kinds
            if "delta" in self._plan.analyses:
                sets = {"delta": Frequent({"word": words}, self._config.delta.words), **sets}
        else:
            texts = texts.assign(words=np.nan)
        with self._log.stage("Scoring the imitations"):
            scores = scorecard_table(sets, classified, texts, self._config.attribution.seed)
            habits = habits_table(words, small, kinds, texts)
        return {} if scores.empty else {"scorecard": scores, "habits": habits}
