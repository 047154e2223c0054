"""Each model's vectors: those that came with the corpus, and those to be computed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stylescope.corpus import Corpus
from stylescope.embedding import embed_texts
from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.text.lazy import Texts, fingerprint
from stylescope.workspace.identical import first_equal
from stylescope.workspace.settings import Settings
from stylescope_kernels.gpu import release_memory


@dataclass(frozen=True)
class Vectors:
    """By model: the matrix (texts, dims), and for `run.json` an account of where it came from."""

    matrices: dict[str, np.ndarray]
    accounts: dict[str, dict[str, Any]]


def select_or_add(
    asked: Sequence[str] | None,
    supplied: Collection[str],
    usual: list[str],
    short: Callable[[str], str] = str,
) -> list[str]:
    """Return the models or features to use. Naming a supplied one selects; naming only others adds them."""
    names = [
        short(name) if name not in supplied and short(name) in supplied else name for name in asked or usual
    ]
    if len(supplied) and not any(name in supplied for name in names):
        names = usual + names
    return list(dict.fromkeys(names))


def check_computable(key: str, names: Sequence[str], supplied: Collection[str], table: pd.DataFrame) -> None:
    """Refuse models or features that would have to be computed from texts that are withheld."""
    missing = [name for name in names if name not in supplied]
    if missing and (table["text"] == "").any():
        offer = suggestion(missing[0], supplied) if len(supplied) else "Supply them, or the texts."
        raise InputError(
            f"{key}: {listing(missing)} did not come with the corpus, and cannot be computed without the "
            f"texts of {listing(table['id'][table['text'] == ''], 3)}. {offer}"
        )


def gather_vectors(corpus: Corpus, models: list[str], settings: Settings, resources: Resources) -> Vectors:
    """Return the vectors of these models, less any model that fails."""
    matrices = {name: corpus.vectors[name] for name in models if name in corpus.vectors}
    accounts: dict[str, dict[str, Any]] = {name: {"supplied": True} for name in matrices}
    wanted = [name for name in models if name not in matrices]
    if wanted:
        embeddings = embed_texts(
            Texts(corpus.table["text"]),
            wanted,
            resources,
            options=settings.embedding,
            long_texts=settings.long_texts,
            need_one=not matrices,
        )
        # The kernels need the device's memory next.
        release_memory()
        if resources.executor:
            resources.executor.unload()
        for name, embedding in embeddings.items():
            matrices[name], accounts[name] = embedding.vectors, {"supplied": False, **embedding.info}
    for name, matrix in matrices.items():
        accounts[name]["dimensions"] = matrix.shape[1]
    _warn_of_equal_vectors(matrices, corpus.table, resources.log)
    return Vectors(matrices, accounts)


def _warn_of_equal_vectors(matrices: dict[str, np.ndarray], table: pd.DataFrame, log: Log) -> None:
    """Name the different texts that a model cannot tell apart. Equal texts are reported when read."""
    found = {model: _equal_rows(matrix, Texts(table["text"])) for model, matrix in matrices.items()}
    found = {model: rows for model, rows in found.items() if rows.size}
    if found:
        ids = table["id"].iloc[np.concatenate(list(found.values()))].unique()
        log.warn(
            f"{len(ids)} texts share their vector with another text: {listing(ids, 4)}, in "
            f"{listing(found, 3)}. They were kept. Texts that open alike get equal vectors when a model "
            "reads only the opening."
        )


def _equal_rows(matrix: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    """Return the rows that have another text's vector, equals together."""
    firsts = first_equal(matrix)
    suspects = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
    if not suspects.size:
        return suspects
    written = pd.Series([fingerprint(text) if text else None for text in Texts(texts, suspects)], suspects)
    suspects = suspects[~written.duplicated() | written.isna()]
    prints = pd.Series(firsts[suspects], suspects)
    repeated = prints[prints.duplicated(keep=False)]
    return repeated.index.to_numpy()[np.argsort(pd.factorize(repeated)[0], kind="stable")]
