"""Small corpora for Delta, and the way from one to its tables."""

import numpy as np
import pandas as pd

from stylescope import Corpus, load_corpus
from stylescope.analyses.delta.options import DeltaOptions
from stylescope.pipeline.config import Config
from stylescope.pipeline.run import run_analyses
from stylescope.runtime.log import Log
from stylescope.runtime.options import check_settings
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


def study_whole(source, log=None, backend=None, **settings):
    """Return the results for the whole texts. The settings are not composed by Hydra, which is slow."""
    config = Config(chunk_words=None, cache=None, **settings)
    check_settings(config)
    corpus = Corpus(load_corpus(source).table, "Voices", language="en")
    return run_analyses(Workspace(corpus, config, backend or Backend(), Resources(log or Log())))


def run_delta(source, log=None, backend=None, **settings):
    """Return Delta's tables for the whole texts. `log` gets the run's messages, less those of reading."""
    tables = study_whole(source, log, backend, analyses=["delta"], delta=DeltaOptions(**settings)).tables
    return {name: table for name, table in tables.items() if name != "groups"}


def square(table):
    return table.iloc[:, 1:].set_axis(list(table.iloc[:, 0]))
