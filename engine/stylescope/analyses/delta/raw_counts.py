"""Finds the texts' lengths for a table that holds counts, where stylo's holds relative frequencies."""

from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.analyses.delta.stylo import word_rule
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.text.counts import Counts, count_words
from stylescope.text.lazy import each
from stylescope.workspace import View

_COMPARED_WORDS = 20
_TOLERANCE = 0.02  # Another program splits a few words differently.


def with_lengths(table: Counts, kind: str, texts: View, name: str, log: Log) -> Counts:
    """Return the table that was read from `name`, with the texts' lengths as `totals` if it holds counts.

    A column's sum is a length only if no word is left out, which nothing in the table can show.
    """
    sums, values = table.matrix.sum(axis=1), table.matrix.data
    if kind == "relative" or (kind == "auto" and (values != values.round()).any()):
        return table
    if kind == "complete_counts":
        lengths, origin = sums, "the sum of its counts"
    else:
        rule = word_rule(table.terms)
        counted = texts.counts if rule == "letters" else count_words(each(texts.table["text"]), rule=rule)
        if len(others := np.flatnonzero(~_counted_from(table, counted))):
            raise InputError(
                f"'{name}' holds whole numbers, which look like counts, but not those of the corpus's text "
                f"{listing(texts.table['id'].iloc[others], 3)}, so the lengths are unknown. Give the texts, "
                "or divide each count by its text's length. If the table counts every word of each text, set "
                "delta.table=complete_counts; if it holds rounded frequencies, set delta.table=relative."
            )
        lengths, origin = counted.totals, "the length of that text in the corpus"
    log.note(f"'{Path(name).name}' holds counts. Each text's are divided by {origin}.")
    return Counts(table.matrix, table.terms, lengths)


def _counted_from(table: Counts, counted: Counts) -> np.ndarray:
    """Return for each text whether the table has its commonest words about as often as it has."""
    columns = pd.Index(counted.terms).get_indexer([word.lower() for word in table.terms])
    known = columns >= 0
    agrees = table.matrix.sum(axis=1) == 0  # Zeros need no length.
    for row in range(len(agrees)):
        own = counted.matrix[[row]].toarray()[0]
        given = np.bincount(columns[known], table.matrix[[row]].toarray()[0, known], len(own))
        listed = np.flatnonzero(given)
        common = listed[np.argsort(-given[listed], kind="stable")[:_COMPARED_WORDS]]
        if len(common):
            agrees[row] = np.median(np.abs(own[common] / given[common] - 1)) <= _TOLERANCE
    return agrees
