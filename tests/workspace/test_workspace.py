"""What a run shares between its analyses, keeps from them, and lets go of."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stylescope import load_corpus, run_study
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.pipeline.run import run_analyses
from stylescope.runtime.resources import Resources
from stylescope.text import counts
from stylescope.workspace import Workspace
from stylescope_kernels.backend import Backend
from support.studies import QUICK, study_texts
from support.writers import novels, table, taste, write

TEXTS = table([*novels(works=2, texts=5), write([taste(1)], 6, seed=7, author="Ann", generator="llm")])
# With these, and the vectors and features of `supplied`, every analysis runs.
SETTINGS = QUICK | {
    "spaces": ["full", "umap2"],
    "seeds": 1,
    "delta": {"sweep": []},
    "attribution": {"sets": ["amnp", "embeddings", "features"], "trees": 3, "folds": 2, "map_texts": 0},
    "transfer": {"folds": 2},
    "inference": {"bootstraps": 100},
}


def supplied(texts):
    numbers = np.random.default_rng(0).normal(size=(len(texts), 7))
    features = pd.DataFrame({"id": texts["id"], "pace": numbers[:, 0]})
    return load_corpus(texts, vectors={"m": numbers[:, 1:]}, features=features)


def test_words_are_counted_once_for_delta_the_classifiers_and_the_scorecard(monkeypatch):
    def count_pieces(letters, ends, exact=counts.count_pieces):
        scanned.append(len(ends))
        return exact(letters, ends)

    scanned = []
    monkeypatch.setattr(counts, "count_pieces", count_pieces)
    # The validators take only some of the texts, since an author needs two.
    corpus = table([TEXTS, write([taste(3)], 1, seed=3, author="Cy")])
    tables = study_texts(corpus, attribution={"trees": 3}).tables
    assert {"delta", "transfer", "attribution", "scorecard", "habits"} <= set(tables)
    assert scanned == [len(corpus)]


def test_the_users_columns_change_no_table_whatever_their_names():
    own = {"words": range(len(TEXTS)), "unit": 1, "role": "reference", "model": "all"}
    plain, extended = (
        run_study(supplied(texts), **SETTINGS).tables for texts in (TEXTS, TEXTS.assign(**own))
    )
    assert {"profile", "delta", "scorecard", "purity", "sensitivity", "map"} <= set(plain)
    assert extended.keys() - plain.keys() == {"texts"}
    for name, expected in plain.items():
        assert_frame_equal(extended[name], expected, check_exact=True)
    columns = ["id", *own]
    assert extended["texts"][columns].to_dict("list") == TEXTS.assign(**own)[columns].to_dict("list")


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_collector")
def test_the_workspace_and_its_arrays_are_freed_as_soon_as_it_is_dropped():
    work = Workspace(supplied(TEXTS), STUDY_SETTINGS.from_python(SETTINGS), Backend(), Resources())
    results = run_analyses(work)
    watched = {
        "workspace": weakref.ref(work),
        "view": weakref.ref(work.texts),
        "counts": weakref.ref(work.texts.counts.matrix),
        "features": weakref.ref(work.features.table),
        "vectors": weakref.ref(work.vectors.matrices["m"]),
    }
    del work
    assert [name for name, found in watched.items() if found() is not None] == []
    assert "sensitivity" in results.tables


@pytest.mark.usefixtures("no_collector")
def test_results_do_not_keep_the_corpus_alive():
    corpus = supplied(TEXTS)
    vectors = weakref.ref(corpus.vectors["m"])
    results = run_study(corpus, **SETTINGS)
    del corpus
    assert vectors() is None
    assert "sensitivity" in results.tables
