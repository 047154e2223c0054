"""The vectors and features of a study: those that came with the corpus, and those to be computed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylescope.config import Config
from stylescope.corpus import Corpus
from stylescope.corpus.design import ALL
from stylescope.embedding import default_models, embed_texts, model_name
from stylescope.features import FAMILIES, MEASURES, SharedParse, compute_features, detect_language
from stylescope.features.sets import lexicon_features, tcr_features
from stylescope.plan import Plan
from stylescope.runtime.cache import Cache
from stylescope.runtime.cluster import Executor
from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.text.lazy import Texts, fingerprint

# Twins are sought among rows that agree in this many leading values.
_PRINT_WIDTH = 8
_MIXERS = np.random.default_rng(0).integers(1 << 63, size=_PRINT_WIDTH, dtype=np.uint64)


@dataclass(frozen=True)
class Features:
    """Every feature column, the names of those to test, and each text's length in words (NaN if unknown)."""

    table: pd.DataFrame
    tested: list[str]
    words: np.ndarray


class Inputs:
    """Decides what must be computed, and refuses what cannot be, before anything costly starts."""

    def __init__(
        self,
        corpus: Corpus,
        plan: Plan,
        config: Config,
        config_dir: Path | None,
        device: str,
        log: Log,
        *,
        executor: Executor | None = None,
    ) -> None:
        self._corpus, self._config, self._config_dir = corpus, config, config_dir
        self._device, self._log, self._executor = executor.device if executor else device, log, executor
        self._texts, self._ids = Texts(corpus.table["text"]), Texts(corpus.table["id"])
        self._withheld = Texts(self._ids, np.flatnonzero(corpus.table["text"] == ""))
        self._folder = config.cache_folder()
        self._cache = Cache(self._folder) if self._folder else None
        self._resources = Resources(log, self._cache, executor, self._device, config_dir)
        self.language = config.language or corpus.language

        self.given = pd.DataFrame(index=corpus.table.index) if corpus.features is None else corpus.features
        # A table that holds whole families may hold their parts too; those are kept, but not tested.
        parts = MEASURES.keys() - FAMILIES if self.given.columns.isin(FAMILIES).any() else ()
        usual = [name for name in self.given if name not in parts] or (
            [] if self._withheld else list(FAMILIES)
        )
        self._features = self._choose("features", config.features, self.given.columns, usual, str)
        for name in self._features:
            if name not in self.given and name not in MEASURES:
                raise InputError(
                    f"There is no feature '{name}'. {suggestion(name, [*self.given, *MEASURES])}"
                )
        computed = [
            name for name in self._features if name not in self.given and "sensitivity" in plan.analyses
        ]
        self._parse = SharedParse(computed, tcr="tcr" in plan.sets)
        self._models = []
        if plan.needs_vectors:
            usual = list(corpus.vectors) or default_models(self.text_language(), self._device)
            self._models = self._choose("models", config.models, corpus.vectors, usual, model_name)
        if ALL in map(model_name, self._models):
            raise InputError(
                f"The model name '{ALL}' is kept for the mean over models. Leave it out, or rename it."
            )

    def _choose(
        self,
        key: str,
        asked: Sequence[str] | None,
        given: Collection[str],
        usual: list[str],
        short: Callable[[str], str],
    ) -> list[str]:
        """Naming some of what was given selects it; naming only other things adds to it."""
        names = [
            short(name) if name not in given and short(name) in given else name for name in asked or usual
        ]
        if len(given) and not any(name in given for name in names):
            names = usual + names
        if self._withheld and (missing := [name for name in names if name not in given]):
            offer = suggestion(missing[0], given) if len(given) else "Supply them, or the texts."
            raise InputError(
                f"{key}: {listing(missing)} did not come with the corpus, and cannot be computed without the "
                f"texts of {listing(self._withheld, 3)}. {offer}"
            )
        return list(dict.fromkeys(names))

    def text_language(self) -> str:
        if self.language is None:
            self.language = detect_language(self._texts)
            self._log.note(f"The language was detected as '{self.language}'. If it is not, set language=.")
        return self.language

    def vectors(self) -> tuple[dict[str, np.ndarray], dict[str, dict[str, Any]]]:
        """Each model's vectors (texts, dims), and an account of where they came from."""
        vectors = {name: self._corpus.vectors[name] for name in self._models if name in self._corpus.vectors}
        accounts: dict[str, dict[str, Any]] = {name: {"supplied": True} for name in vectors}
        if wanted := [name for name in self._models if name not in vectors]:
            if self._config.models is None:
                self._log.note(f"The models are {listing(wanted)}. Choose others with models=[...].")
            embeddings = embed_texts(
                self._texts,
                wanted,
                self._resources,
                options=self._config.embedding,
                long_texts=self._config.long_texts,
                need_one=not vectors,
            )
            if self._executor:
                self._executor.unload()  # The sweep needs the device's memory.
            vectors |= {name: embedding.vectors for name, embedding in embeddings.items()}
            accounts |= {
                name: {"supplied": False, **embedding.info} for name, embedding in embeddings.items()
            }
        self._warn_of_twins(vectors)
        return vectors, {
            name: account | {"dimensions": vectors[name].shape[1]} for name, account in accounts.items()
        }

    def _warn_of_twins(self, vectors: dict[str, np.ndarray]) -> None:
        """Name the different texts that a model cannot tell apart. Equal texts are reported when read."""
        twins = {
            model: Texts(self._ids, rows)
            for model, matrix in vectors.items()
            if (rows := _twins(matrix, self._texts)).size
        }
        if twins:
            ids = list(dict.fromkeys(name for names in twins.values() for name in names))
            self._log.warn(
                f"{len(ids)} texts share their vector with another text: {listing(ids, 4)}, in "
                f"{listing(twins, 3)}. They were kept. Texts that open alike get equal vectors when a model "
                "reads only the opening."
            )

    def features(self) -> Features:
        table = self.given
        if wanted := [name for name in self._features if name not in table]:
            computed = compute_features(self._texts, wanted, ids=self._ids, **self._parsing(self._log))
            table = table.join(computed.drop(columns=table.columns, errors="ignore"))
        if "words" in table:
            words = table["words"].to_numpy(float)
        else:
            words, written = np.zeros(len(self._texts)), np.flatnonzero(self._corpus.table["text"] != "")
            words[written] = [len(text.split()) for text in Texts(self._texts, written)]
        return Features(table, [name for name in self._features if name in table], words)

    def tcr(self, rows: np.ndarray) -> pd.DataFrame:
        log = self._log_for(self._config.attribution.sets)
        return tcr_features(Texts(self._texts, rows), ids=Texts(self._ids, rows), **self._parsing(log))

    def lexicon(self, rows: np.ndarray) -> tuple[pd.DataFrame, str]:
        """These texts' shares of each category, and the lexicon's name; no columns if none fits."""
        path = Path(self._config.lexicon).expanduser() if self._config.lexicon else None
        log = self._log_for(path or self._config.attribution.sets)
        texts = Texts(self._texts, rows)
        return lexicon_features(texts, language=self.text_language(), lexicon=path, log=log)

    def _log_for(self, asked: object) -> Log:
        return self._log if asked else _Unasked(self._log)

    def _parsing(self, log: Log) -> dict[str, Any]:
        return {
            "language": self.text_language(),
            "shared": self._parse,
            "resources": replace(self._resources, log=log),
        }


def _twins(matrix: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    """The rows that have the vector of another text, each next to its twins. Only suspects are read whole."""
    bits = np.ascontiguousarray(matrix[:, :_PRINT_WIDTH], np.float32).view(np.uint32)
    keys = bits @ _MIXERS[: bits.shape[1]]
    ordered = np.sort(keys)
    suspects = np.flatnonzero(np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]]))
    if not suspects.size:
        return suspects
    written = pd.Series([fingerprint(text) if text else None for text in Texts(texts, suspects)], suspects)
    suspects = suspects[~written.duplicated() | written.isna()]
    prints = pd.Series([hash(matrix[row].tobytes()) for row in suspects], suspects)
    repeated = prints[prints.duplicated(keep=False)]
    return repeated.index.to_numpy()[np.argsort(pd.factorize(repeated)[0], kind="stable")]


class _Unasked(Log):
    """For a feature set that is only a default: where it does not fit, a note will do."""

    def __init__(self, log: Log) -> None:
        super().__init__()
        self._log = log

    def note(self, message: str) -> None:
        self._log.note(message)

    def warn(self, message: str, *, alert: bool = False) -> None:
        self._log.note(message)

    def stage(self, name: str, total: int | None = None) -> Any:
        return self._log.stage(name, total)
