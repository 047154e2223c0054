"""Counts that do not depend on an edition's hyphens, apostrophes and headings."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.text.counts import count_words

# A few words to a line, after a stop and without the marks of speech: "1. Kapitel", "CHAPTER IV."
_HEADING = re.compile(r"(?<=[.!?»«”“\"\n])(?:\n[ \t]*+\w++(?:\.? \w++){0,3}\.?[ \t]*+(?=\n))+")


def plain_counts(texts: Iterable[str], terms: np.ndarray) -> csr_array:
    """Return the counts (texts, terms) with contractions whole, compounds apart and no headings.

    So the t of don’t is no word, and the très of très-bien is one.
    """
    counts = count_words((_HEADING.sub("", text).replace("-", " ") for text in texts), rule="joined")
    columns = pd.Index(counts.terms).get_indexer(pd.Index(terms))
    # An absent term finds this last, empty column.
    counts.matrix.resize((len(counts.totals), len(counts.terms) + 1))
    return counts.matrix[:, columns]
