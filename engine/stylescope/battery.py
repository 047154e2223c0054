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
from stylescope.analysis.design import Design
from stylescope.analysis.feature_sets import Embedded, FeatureSet, Frequent, Measured, amnp
from stylescope.analysis.folds import work_units
from stylescope.analysis.habits import CATEGORY, MEASURE, PUNCTUATION, habits_table, punctuation_rates
from stylescope.analysis.ngrams import Counts, count_ngrams
from stylescope.analysis.profile import profile_tables
from stylescope.analysis.scorecard import find_cards, scorecard_table
from stylescope.analysis.transfer import transfer_tables
from stylescope.config import Config
from stylescope.corpus import Corpus, chunk_corpus
from stylescope.corpus.sampling import was_sampled
from stylescope.errors import listing
from stylescope.features.function_words import function_words
from stylescope.features.sets import check_lexicon
from stylescope.features.text import normalise
from stylescope.features.words import WordCounts, count_words
from stylescope.inputs import Inputs
from stylescope.log import Log
from stylescope.plan import TEXT_SETS, Plan
from stylescope.stylo import word_counts
from stylescope_kernels.backend import Backend

_UNLIKE_LENGTHS = 1.5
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
        self._table, self._design, self._plan = corpus.table, design, plan
        self._uncut, self._inputs, self._config, self._log = uncut, inputs, config, log
        if "delta" in plan.analyses:
            ids = list(self._table["id"])
            self._for_delta = word_counts(self._counted, ids, config.delta, log, config.corpus.encoding)
        if "lexicon" in plan.sets and config.lexicon:
            check_lexicon(Path(config.lexicon).expanduser())

    @cached_property
    def _counted(self) -> WordCounts:
        with self._log.stage("Counting words"):
            return count_words(self._table["text"])

    @cached_property
    def _texts(self) -> pd.DataFrame:
        """The corpus table with plain typography, each text's unit, and its length in words."""
        plain = self._table["text"].map(normalise)
        return self._table.assign(text=plain, unit=work_units(self._table), words=self._counted.totals)

    def _words(self, rows: np.ndarray) -> Counts:
        return Counts(self._counted.counts[rows], np.array(self._counted.words, dtype=object))

    def tables(self, vectors: Mapping[str, np.ndarray], backend: Backend) -> Tables:
        analyses, config, log = self._plan.analyses, self._config, self._log
        tables: Tables = {}
        if "profile" in analyses:
            tables |= self._profile()
        if "delta" in analyses:
            works, whole = list(self._table["work"]), self._unsampled()
            tables |= delta_tables(
                self._for_delta, self._design, config.delta, backend, log, works=works, unsampled=whole
            )
        if not {"delta", "transfer", "attribution"} & set(analyses):
            return tables
        if "transfer" in analyses:
            tables |= self._transfer(backend)

        # Vectors and supplied features cover withheld texts too, but every set is judged on the same texts.
        on_all = self._plan.sets and not set(self._plan.sets) & set(TEXT_SETS)
        rows = np.arange(len(self._table)) if on_all else np.flatnonzero(self._texts["words"])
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

    def _unsampled(self) -> tuple[pd.DataFrame, WordCounts] | None:
        """Every text and its words, if a sample was drawn unasked: Delta is cheap, and steadier on them."""
        config = self._config
        if config.corpus.sample != "auto" or config.delta.frequencies or not was_sampled(self._log.notes):
            return None
        self._log.note("Delta by work and by group uses every text, not only the sample.")
        with self._log.stage("Counting words"):
            table = chunk_corpus(self._uncut, config.chunk_words, replace(config.corpus, sample=None)).table
            counted = count_words(table["text"])
            return table, word_counts(counted, [], config.delta, Log(), config.corpus.encoding)

    def _profile(self) -> Tables:
        """Of whole texts, as in Mikros's table 2: the length of a chunk says nothing."""
        table = self._table
        if not table["id"].isin(self._uncut.table["id"]).all():
            table = self._uncut.table
            self._log.note("The profile describes the whole texts, before they were cut.")
        design = Design(table, None, Log())
        return profile_tables(list(table["text"]), design, self._inputs.text_language(), self._log)

    def _transfer(self, backend: Backend) -> Tables:
        texts, language = self._texts, self._inputs.text_language()
        known = texts["author"].isin(self._plan.candidates)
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
        for name in self._plan.sets:
            if name == "amnp":
                with self._log.stage("Counting n-grams"):
                    sets["AMNP"] = amnp(list(self._texts["text"].iloc[rows]), self._words(rows), backend)
            elif name == "embeddings":
                sets |= {f"embedding:{model}": Embedded(matrix[rows]) for model, matrix in vectors.items()}
            elif name == "features":
                sets["features"] = Measured(self._inputs.given.iloc[rows])
            elif name == "tcr":
                measures["tcr"] = self._inputs.tcr(rows)
                sets["TCR"] = Measured(measures["tcr"])
            elif not (found := self._inputs.lexicon(rows))[0].empty:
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
        if absent := sorted(self._design.imitations().keys() - {card.labels["author"] for card in cards}):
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
