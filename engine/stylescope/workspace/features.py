"""The features of the texts, and the feature sets that classifiers learn from: supplied, or computed."""

import weakref
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stylescope.features import FAMILIES, MEASURES, SharedParse, compute_features
from stylescope.features.sets import check_lexicon, lexicon_features, tcr_features
from stylescope.features.sets.dictionaries import Lexicon
from stylescope.methods.feature_sets import Embedded, FeatureSet, Measured, amnp
from stylescope.runtime.errors import InputError, suggestion
from stylescope.runtime.options import InMemory
from stylescope.text.lazy import Texts
from stylescope.text.words import word_totals
from stylescope.workspace.vectors import check_computable, select_or_add
from stylescope.workspace.views import View

if TYPE_CHECKING:
    from stylescope.workspace.workspace import Workspace

SETS = ("tcr", "amnp", "embeddings", "lexicon", "features")
TEXT_SETS = {"tcr", "amnp", "lexicon"}  # those that are computed from the texts


@dataclass(frozen=True)
class Described:
    """Texts, each feature set of theirs by its name in the results, and the tables of computed measures."""

    view: View
    sets: dict[str, FeatureSet]
    measures: dict[str, pd.DataFrame]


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
        return self.supplied.join(computed.drop(columns=self.supplied.columns, errors="ignore"))

    def lengths(self) -> np.ndarray:
        """Return each text's length in words; 0 or NaN where it is not known."""
        table, texts = self.table, self._work.texts
        if "words" in table:
            return table["words"].to_numpy(float)
        return (
            word_totals(texts.table["text"]).to_numpy(float) if texts.written.any() else np.zeros(len(texts))
        )

    def describe(self, view: View) -> Described:
        """Return the ordered feature sets of these texts, less the texts and sets that have no values."""
        work = self._work
        if self.need_texts:
            view = view.take(np.flatnonzero(view.counts.totals))
        sets: dict[str, FeatureSet] = {}
        measures = {}
        for name in self.set_names:
            if name == "amnp":
                with work.log.stage("Counting n-grams"):
                    sets["AMNP"] = amnp(list(view.plain["text"]), view.counts, work.backend)
            elif name == "embeddings":
                for model, matrix in work.vectors.matrices.items():
                    sets[f"embedding:{model}"] = Embedded(matrix[view.rows])
            elif name == "features":
                sets["features"] = Measured(self.supplied.iloc[view.rows])
            else:
                label, table = self._tcr(view) if name == "tcr" else self._categories(view)
                if not table.empty:
                    sets[label], measures[name] = Measured(table), table
        for label, features in list(sets.items()):
            if not features.fit(np.arange(len(view)))[0].size:
                work.log.warn(f"Attribution leaves out the set '{label}': it is empty for most of the texts.")
                del sets[label]
        return Described(view, sets, measures)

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
            table, name = lexicon_features(texts, language=work.language, lexicon=self._lexicon, log=work.log)
        return f"lexicon:{name}", table

    @property
    def _lexicon(self) -> Path | Lexicon | None:
        name = self._work.settings.lexicon
        if isinstance(name, InMemory):
            return name.content
        return Path(name).expanduser() if name else None

    @cached_property
    def _parse(self) -> SharedParse:
        computed = [name for name in self.names if name not in self.supplied]
        return SharedParse(computed, tcr="tcr" in self.set_names)
