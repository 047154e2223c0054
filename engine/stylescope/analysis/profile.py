"""Length, vocabulary and sentence length by text and by group (Mikros 2025, table 2)."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from stylescope.corpus.design import Design
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.normalising import normalise
from stylescope.text.sentences import split_sentences
from stylescope.text.words import split_tokens

MEASURES = ("tokens", "types", "sttr", "word_length", "sentence_length")
WINDOWS = (1000, 500, 400, 250, 100, 50, 25)
_REACHED_BY = 0.9


def profile_tables(texts: Sequence[str], design: Design, language: str, log: Log) -> dict[str, pd.DataFrame]:
    """`profile` has a row a text. `profile_by_group` has each measure's mean and sample deviation."""
    rows = []
    vocabularies: dict[str, set[str]] = defaultdict(set)
    with log.stage("Profiling the texts", len(texts)) as advance:
        for text, group in zip(texts, design.texts["group"], strict=True):
            rows.append(_measure(text, language, vocabularies[group]))
            advance(1)
    measured = pd.DataFrame(rows, columns=[*MEASURES, *WINDOWS], index=design.texts.index, dtype=float)
    table = design.texts.join(measured[list(MEASURES)])
    if (wordless := table["tokens"].isna()).all():
        log.warn("The profile was skipped: no text has any words.")
        return {}
    if wordless.any():
        log.warn(f"The profile leaves out {listing(table['id'][wordless], 3)}: there are no words to count.")
    table = table[~wordless].astype({"tokens": int, "types": int})
    window = next((size for size in WINDOWS if (table["tokens"] >= size).mean() >= _REACHED_BY), WINDOWS[-1])
    table = table.assign(sttr=measured[window], sttr_window=window).reset_index(drop=True)
    if window != WINDOWS[0]:
        log.note(
            f"The standardised type-token ratio uses stretches of {window} words: "
            f"too many texts are shorter than the usual {WINDOWS[0]:,}."
        )
    if len(short := table["id"][table["sttr"].isna()]):
        log.note(f"The standardised type-token ratio is empty for {listing(short, 3)}: under {window} words.")

    groups = table.groupby("group", sort=False)
    summary = groups.agg(
        texts=("id", "size"),
        total_tokens=("tokens", "sum"),
        **{
            f"{name}_{label}": (name, statistic)
            for name in MEASURES
            for label, statistic in (("mean", "mean"), ("sd", "std"))
        },
        sttr_texts=("sttr", "count"),
        sttr_window=("sttr_window", "first"),
    )
    summary.insert(2, "total_types", [len(vocabularies[group]) for group in summary.index])
    return {"profile": table, "profile_by_group": summary.reset_index()}


def _measure(text: str, language: str, vocabulary: set[str]) -> dict[str | int, float]:
    """One text's measures, with its standardised ratio at each window that it fills. Adds to `vocabulary`."""
    words: list[str] = []
    sentences = 0
    for sentence in split_sentences(normalise(text)):
        words += (found := split_tokens(sentence, language)[0])
        sentences += bool(found)
    if not (tokens := len(words)):
        return {}
    numbers: dict[str, int] = {}
    spellings = {word: numbers.setdefault(word.lower(), len(numbers)) for word in set(words)}
    vocabulary.update(numbers)
    row: dict[str | int, float] = {
        "tokens": tokens,
        "types": len(numbers),
        "word_length": sum(map(len, words)) / tokens,
        "sentence_length": tokens / sentences,
    }
    coded = np.fromiter(map(spellings.__getitem__, words), np.int32, tokens)
    for size in WINDOWS:
        if size <= tokens:
            stretches = np.sort(coded[: tokens - tokens % size].reshape(-1, size))
            row[size] = 100 * (1 + np.count_nonzero(np.diff(stretches)) / len(stretches)) / size
    return row
