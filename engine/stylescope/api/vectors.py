"""Two steps of a study on their own: texts to vectors, and vectors to UMAP layouts."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from stylescope.api.arguments import check_keys, lists_settings, public
from stylescope.api.progress import open_log
from stylescope.corpus import Corpus
from stylescope.corpus.in_memory import PATHS, as_matrix, check_type
from stylescope.corpus.numeric import ById
from stylescope.embedding import embed_texts, single_model
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.runtime.errors import InputError, check_range, listing
from stylescope.runtime.log import Log
from stylescope.text.cleaning import clean
from stylescope.text.language import detect_language
from stylescope.text.lazy import Texts
from stylescope.text.normalising import as_written
from stylescope.workspace.identical import first_equal
from stylescope.workspace.machine import choose_backend, open_resources, run_on
from stylescope.workspace.settings import MOST_DIMENSIONS, CommonSettings, Settings, seed_list
from stylescope.workspace.spaces import Sweep, fewest_to_project, fit_umap, report_recalls
from stylescope_kernels.backend import Backend
from stylescope_kernels.gpu import release_memory, to_host

MOST_BYTES_IN_MEMORY = 1_000_000_000  # of the vectors that `embed` returns
_EMBED_KEYS = [*(key.name for key in fields(CommonSettings)), "long_texts"]
_PROJECT_KEYS = ["backend", "executor", "cache", "dask"]


@public
@lists_settings(Settings(), only=_EMBED_KEYS)
def embed(texts: Any, model: str | os.PathLike[str] | None = None, **settings: Any) -> np.ndarray:
    """Embed texts as a study does, through the same cache.

    Args:
        texts: One string; a list, Series or array of strings; a DataFrame with a column `text`; or a
            Corpus. They are not cut into chunks: `chunk_corpus` does that.
        model: A model's name, Hugging Face id or folder. By default, a small one for the texts' language.
        **settings: The keys below.

    Returns:
        A float32 array (texts, dims). One of over a gigabyte is a read-only map of a temporary file.
        An empty text's row is NaN.
        Outside a notebook, notes and warnings go to the logger `stylescope`.

    Raises:
        InputError: If anything that was given cannot be used, or the model fails. It says what to do.

    >>> embed(["It rained.", "Down came the rain."], model="all-MiniLM-L6-v2").shape
    (2, 384)
    """
    check_keys("embed", settings, ["model", *_EMBED_KEYS])
    check_type("model", model, (*PATHS, type(None)), "one model's name or folder")
    config, log = STUDY_SETTINGS.from_python(settings), open_log(keeps_messages=False)
    strings = _corpus_texts(texts) if isinstance(texts, Corpus) else _plain_texts(texts)
    if model is None:
        known = texts.language if isinstance(texts, Corpus) else None
        model = _default_model(config.language or known or detect_language(strings), log)
    with open_resources(config, choose_backend(config, log, kernels=False), log) as resources:
        (embedding,) = embed_texts(
            strings, [os.fspath(model)], resources, options=config.embedding, long_texts=config.long_texts
        ).values()
    release_memory()
    vectors = embedding.vectors
    is_mapped = isinstance(vectors, np.memmap)
    return np.array(vectors) if is_mapped and vectors.nbytes <= MOST_BYTES_IN_MEMORY else vectors


def _default_model(language: str, log: Log) -> str:
    model = single_model(language)
    log.note(f"The model is '{model}', for the language '{language}'. Choose another with model=.")
    return model


def _corpus_texts(corpus: Corpus) -> Texts:
    withheld = corpus.table["id"][corpus.table["text"] == ""]
    if len(withheld):
        raise InputError(f"The texts of {listing(withheld, 3)} are withheld. Give only those that are there.")
    return Texts(corpus.table["text"])


def _plain_texts(given: Any) -> Texts:
    """Return the texts as a corpus would keep them, so that they have the same keys in the cache."""
    if isinstance(given, pd.DataFrame):
        if list(given.columns).count("text") != 1:
            raise InputError(f"The DataFrame needs one column 'text', but has {listing(given.columns, 12)}.")
        given = given["text"]
    if isinstance(given, str) and re.search(r"\w[./\\]\w|\w[/\\]$", given) and os.path.lexists(given):
        raise InputError(f"'{given}' is a path. To embed its texts, give stylescope.load_corpus of it.")
    if not isinstance(given, str | Mapping | set | frozenset) and pd.api.types.is_list_like(given):
        given = given if isinstance(given, pd.Series) else list(given)
    else:
        check_type("texts", given, str, "a string, a list or Series of strings, a DataFrame or a Corpus")
        given = [given]
    for place, text in enumerate(given):
        check_type(f"The text at position {place}", text, str, "a string")
    return Texts(given, clean=lambda text: clean(as_written(text)).text)


@public
@lists_settings(Settings(), only=_PROJECT_KEYS)
def project(
    vectors: Any,
    dims: int = 2,
    seeds: int | Iterable[int] = 30,
    *,
    neighbors: int = 15,
    transform: bool = False,
    **settings: Any,
) -> np.ndarray:
    """Fit UMAP once for each seed, as a study does. All fits share one neighbour graph and run together.

    Args:
        vectors: An array, tensor, list of lists or DataFrame of numbers, with a row for each text. A
            DataFrame's column `id` is not read. Nothing is changed.
        dims: The dimensions of a layout, from 1 to 100.
        seeds: A count, which means 0 upwards, or a list. A seed's layout does not depend on the others.
        neighbors: UMAP's neighbourhood, the text itself included. There must be more distinct vectors.
        transform: Whether to place the texts in their own layout as if they were new.
        **settings: The keys below.

    Returns:
        An array (seeds, texts, dims), in which identical vectors lie on one point. Outside a notebook, notes
        and warnings go to the logger `stylescope`.

    Raises:
        InputError: If anything that was given cannot be used. It says what to do.

    >>> layouts = project(embed(texts), dims=2, seeds=30)
    >>> x, y = layouts[0].T
    """
    check_keys("project", settings, ["dims", "seeds", "neighbors", "transform", *_PROJECT_KEYS])
    check_range("dims", dims.item() if isinstance(dims, np.integer) else dims, 1, MOST_DIMENSIONS)
    umap = {"neighbors": neighbors, "transform": transform}
    config = STUDY_SETTINGS.from_python(settings | {"seeds": seeds, "umap": umap})
    points, log = _points(vectors), open_log(keeps_messages=False)
    sweep = Sweep([np.arange(len(points))], [f"umap{dims}"], seed_list(config.seeds), config.umap)
    equal, fewest = first_equal(points), fewest_to_project(sweep)
    if (distinct := len(pd.unique(equal))) < fewest:
        raise InputError(
            f"UMAP with neighbors={neighbors} and dims={dims} needs at least {fewest} texts with distinct "
            f"vectors, and there are {distinct}. Lower those, or add texts."
        )
    chosen = choose_backend(config, log)
    with open_resources(config, chosen, log) as resources:

        def fit(backend: Backend) -> np.ndarray:
            (projection,) = fit_umap([points], [equal], sweep, backend, resources)
            layouts = to_host(projection.layouts[dims])
            report_recalls({"vectors": [projection]}, log)
            if projection.parts.any():
                log.warn(
                    "The vectors fall into clusters with no neighbours in common, so the distances between "
                    "those clusters mean nothing. A larger neighbors= may connect them."
                )
            return layouts

        return run_on(chosen, fit, config, log)


def _points(given: Any) -> np.ndarray:
    """Return the vectors as the finite floats that a study would make of them."""
    if isinstance(given, pd.DataFrame):
        given = given.drop(columns="id", errors="ignore")
        others = [name for name, dtype in given.dtypes.items() if dtype.kind not in "biuf"]
        if others:
            raise InputError(f"The column {listing(others)} of 'vectors' does not hold numbers. Drop it.")
        if not all(dtype in (np.float16, np.float32) for dtype in given.dtypes):
            given = given.to_numpy(np.float64, na_value=np.nan)
    matrix = as_matrix(list(given) if isinstance(given, pd.Series) else given, "vectors")
    rows = pd.Series([f"row {row}" for row in range(len(matrix))])
    return ById(pd.DataFrame(matrix, pd.Index(rows), copy=False), "vectors").vectors(rows, empty=rows[:0])
