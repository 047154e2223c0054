"""Small corpora for Delta, and the way from one to its tables."""

import numpy as np
import pandas as pd

from stylescope import Corpus, load_corpus
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.pipeline.run import run_analyses
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.workspace import Workspace
from stylescope_kernels.backend import Backend

VOCABULARY = [first + second for first in "bcdfghklmnprst" for second in ("a", "e", "i", "o", "u", "ay")]


def voices(authors=3, works=2, chunks=3, words=400, contrast=0.5, growth=10):
    """Each author draws words at rates of their own. Each chunk is `growth` words longer than the last."""
    rng, rows = np.random.default_rng(0), []
    for author in range(authors):
        rates = np.exp(contrast * rng.normal(size=len(VOCABULARY))) / np.arange(2, len(VOCABULARY) + 2)
        for work, chunk in np.ndindex(works, chunks):
            text = " ".join(rng.choice(VOCABULARY, words + growth * chunk, p=rates / rates.sum()))
            rows.append((f"A{author}_{work}_{chunk}", text, f"A{author}", f"Book {author}{work}"))
    return pd.DataFrame(rows, columns=["id", "text", "author", "work"])


def run_delta(source, log=None, backend=None, **settings):
    """Return Delta's tables for the whole texts. `log` gets the run's messages, less those of reading."""
    config = STUDY_SETTINGS.from_python({"analyses": "delta", "chunk_words": None, "delta": settings})
    corpus = Corpus(load_corpus(source).table, "Voices", language="en")
    tables = run_analyses(Workspace(corpus, config, backend or Backend(), Resources(log or Log()))).tables
    return {name: table for name, table in tables.items() if name != "groups"}


def square(table):
    return table.iloc[:, 1:].set_axis(list(table.iloc[:, 0]))
