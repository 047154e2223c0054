"""Dicts, lists and DataFrames in place of the files that a study's settings name."""

import os
from collections.abc import Mapping
from functools import reduce
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from stylescope.corpus.tables import TABLE_SUFFIXES
from stylescope.features.sets.dictionaries import Lexicon
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.runtime.errors import InputError
from stylescope.runtime.options import InMemory
from stylescope.text.normalising import as_written
from stylescope.workspace.settings import Settings


def holds_features(given: Any) -> bool:
    """Return whether `features=` gives the features' values or their file, rather than their names."""
    if isinstance(given, str):
        return given.lower().endswith(tuple(TABLE_SUFFIXES))
    if isinstance(given, list | tuple):
        return any(map(is_list_like, given))
    if isinstance(given, pd.Series):
        return pd.api.types.is_numeric_dtype(given)
    return isinstance(given, os.PathLike) or getattr(given, "ndim", 0) > 1


def study_settings(keywords: Mapping[str, Any]) -> Settings:
    """Return the settings that these keywords ask for, with `InMemory` for data that stands for a file."""
    values = dict(keywords)
    if isinstance(values.get("delta"), Mapping):
        values |= {f"delta.{key}": value for key, value in values.pop("delta").items()}
    converters = {"lexicon": _lexicon, "delta.wordlist": _wordlist, "delta.frequencies": _frequencies}
    data = {
        key: convert(values.pop(key)) for key, convert in converters.items() if is_list_like(values.get(key))
    }
    settings = STUDY_SETTINGS.from_python(values)
    for key, value in data.items():
        *sections, name = key.split(".")
        setattr(reduce(getattr, sections, settings), name, value)
    return settings


def _lexicon(given: Any) -> InMemory:
    if not isinstance(given, Mapping) or not given or not all(isinstance(key, str) and key for key in given):
        raise InputError("lexicon must be a file, or a dict of named categories: {'joy': ['glad', 'happ*']}.")
    lexicon = Lexicon("custom", list(given))
    for category, words in given.items():
        for word in _words(f"lexicon['{category}']", words):
            lexicon.terms.setdefault(word, {})[category] = 1.0
    return InMemory.of("<dict>", lexicon)


def _wordlist(given: Any) -> InMemory:
    if isinstance(given, set | frozenset):
        raise InputError("delta.wordlist is a set, but the order of its words matters. Give a list.")
    if isinstance(given, pd.DataFrame) and "word" in given:
        given = given["word"]
    return InMemory.of("<list>", "\n".join(_words("delta.wordlist", given)))


def _frequencies(given: Any) -> InMemory:
    """Return a table as the text of a file. Its rows are named by its first column, or else by its index."""
    if not isinstance(given, pd.DataFrame) or given.empty:
        raise InputError("delta.frequencies must be a file, or a DataFrame of words by texts.")
    named_by_index = pd.api.types.is_numeric_dtype(given.iloc[:, 0])
    text = given.to_csv(sep="\t", index=named_by_index, na_rep="nan", escapechar="\\")
    return InMemory.of("<DataFrame>", as_written(text))


def _words(key: str, given: Any) -> list[str]:
    words = list(given) if is_list_like(given) and not isinstance(given, pd.DataFrame) else []
    if not words or not all(isinstance(word, str) and word.strip() for word in words):
        raise InputError(f"{key} must be a list of words, such as ['the', 'and'].")
    return [as_written(word).strip() for word in words]
