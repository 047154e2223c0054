"""Small corpora for Delta, and the way from one to its tables."""

import numpy as np
import pandas as pd

from stylescope.analyses.delta.stylo import word_counts
from stylescope.analyses.delta.tables import DeltaOptions, check_delta, delta_tables
from stylescope.corpus import load_corpus
from stylescope.corpus.design import Design
from stylescope.runtime.log import Log
from stylescope.text.counts import count_words
from stylescope_kernels.backend import Backend

VOCABULARY = [first + second for first in "bcdfghklmnprst" for second in ("a", "e", "i", "o", "u", "ay")]


def voices(authors=3, works=2, chunks=3, words=400, contrast=0.5, seed=0):
    """Each author draws words at rates of their own."""
    rng, rows = np.random.default_rng(seed), []
    for author in range(authors):
        rates = np.exp(contrast * rng.normal(size=len(VOCABULARY))) / np.arange(2, len(VOCABULARY) + 2)
        for work, chunk in np.ndindex(works, chunks):
            text = " ".join(rng.choice(VOCABULARY, words + 10 * chunk, p=rates / rates.sum()))
            rows.append((f"A{author}_{work}_{chunk}", text, f"A{author}", f"Book {author}{work}"))
    return pd.DataFrame(rows, columns=["id", "text", "author", "work"])


def run_delta(source, log=None, backend=None, **settings):
    table, options, log = load_corpus(source).table, DeltaOptions(**settings), log or Log()
    check_delta(options)
    counts = word_counts(count_words(table["text"]), table["id"], options, log)
    design = Design(table, None, log)
    return delta_tables(counts, design, options, backend or Backend(), log, works=table["work"])


def square(table):
    return table.iloc[:, 1:].set_axis(list(table.iloc[:, 0]))
