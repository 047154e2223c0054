"""`embed` and `project`."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from stylescope import InputError, embed, load_corpus, project, run_study
from stylescope.api import vectors as api
from stylescope.runtime import scratch
from stylescope_kernels.gpu import DeviceError
from support import voices
from support.corpora import planted_corpus

MODEL = "e5-small-v2"
TEXTS = ["The rain came down on the road.", "She went home and read a letter."]
POINTS = np.random.default_rng(0).normal(size=(30, 6))


@pytest.mark.parametrize(
    "texts",
    [
        tuple(TEXTS),
        iter(TEXTS),
        np.array(TEXTS),
        pd.Series(TEXTS, [7, 3]),
        pd.Series(TEXTS, dtype="category"),
        pd.DataFrame({"text": TEXTS, "year": 1818}, ["b", "a"]),
        load_corpus(dict(zip("AB", TEXTS, strict=True))),
    ],
    ids=lambda texts: type(texts).__name__,
)
def test_texts_in_any_form_give_a_row_each(embedded, texts):
    vectors = embed(texts, model=MODEL, cache=None)
    assert (type(vectors), vectors.dtype, vectors.flags.writeable) == (np.ndarray, np.float32, True)
    assert vectors[:, 0].tolist() == [text.count("a") for text in TEXTS]


def test_one_string_is_one_row_by_the_default_model_of_its_language(embedded):
    assert embed(TEXTS[0]).shape == (1, 12)
    embed(TEXTS[0], language="fr")
    assert [Path(model).name for model, _ in embedded] == [
        "all-MiniLM-L6-v2",
        "paraphrase-multilingual-MiniLM-L12-v2",
    ]


def test_a_study_finds_the_vectors_in_the_cache(embedded):
    frame = voices.library(works=4, words=50)
    frame["text"] += "\r\nCe\u0301line "
    embed(frame, model=MODEL)
    results = run_study(frame, models=MODEL, analyses="purity", spaces="full", language="la")
    assert (len(embedded), results.run["models"][MODEL]["cached"]) == (8, 8)
    embed(frame, model=MODEL, long_texts="truncate")
    assert len(embedded) == 16


def test_only_huge_vectors_stay_on_disk(embedded, monkeypatch):
    monkeypatch.setattr(scratch, "LARGE_BYTES", 10)
    assert embed(TEXTS, MODEL).flags.writeable
    monkeypatch.setattr(api, "MOST_BYTES_IN_MEMORY", 10)
    assert isinstance(embed(TEXTS, MODEL), np.memmap)


@pytest.mark.parametrize(
    ("texts", "settings", "told"),
    [
        ([], {}, "no texts"),
        (None, {}, "not NoneType"),
        (__file__, {}, "is a path"),
        (b"bytes", {}, "not bytes"),
        (set(TEXTS), {}, "not set"),
        (pd.Series(["a", None]), {}, "position 1"),
        ([TEXTS], {}, "position 0"),
        (pd.DataFrame({"body": TEXTS}), {}, "'body'"),
        (planted_corpus(), {}, "withheld"),
        (TEXTS, {"model": [MODEL]}, "one model"),
        (TEXTS, {"model": "e5-smal-v2"}, MODEL),
        (TEXTS, {"seeds": 3}, "no argument 'seeds'"),
        (TEXTS, {"long_texts": "cut"}, "truncate"),
    ],
)
def test_embed_refuses(embedded, texts, settings, told):
    with pytest.raises(InputError, match=told):
        embed(texts, **settings)


def test_warnings_reach_a_script_through_logging(embedded, caplog, capsys):
    embed(["", "100% rain"], MODEL)
    project(np.concatenate([POINTS, POINTS + 1000]), seeds=1)
    first, second = (record.message for record in caplog.records if record.levelno == logging.WARNING)
    assert "empty" in first and "no neighbours in common" in second
    assert capsys.readouterr().out == ""


def test_the_first_seed_is_the_studys_map():
    corpus = planted_corpus()
    table = run_study(corpus, seeds=2, models="keen", analyses="purity", umap={"neighbors": 9}).tables["map"]
    layouts = project(corpus.vectors["keen"], seeds=3, neighbors=9)
    assert layouts.shape == (3, len(table), 2)
    assert_array_equal(layouts[0], table[["x", "y"]])
    assert_array_equal(project(corpus.vectors["keen"], seeds=[2, 1], neighbors=9), layouts[:0:-1])


def test_vectors_in_any_form_give_the_same_layout_and_are_not_changed():
    points = POINTS.copy()
    expected = project(points, np.int64(3), 1)
    assert expected.shape == (1, 30, 3)
    frame = pd.DataFrame(points)
    for given in (
        points.tolist(),
        np.asfortranarray(points),
        frame.assign(id=range(30)),
        frame.astype("Float64"),
        pd.Series(list(points)),
    ):
        assert_array_equal(project(given, 3, range(1)), expected)
    assert_array_equal(points, POINTS)


@pytest.mark.parametrize(
    ("vectors", "settings", "told"),
    [
        (POINTS[:15], {}, "at least 16 texts"),
        (POINTS, {"dims": 29}, "at least 31 texts"),
        (np.where(POINTS[4, 2] == POINTS, np.nan, POINTS), {}, "row 4"),
        (np.where(POINTS[4, 2] == POINTS, np.inf, POINTS), {}, "row 4"),
        (POINTS[0], {}, "shape"),
        (POINTS[None], {}, "shape"),
        ([[1, 2], [3]], {}, "not an array"),
        (TEXTS, {}, "array of numbers"),
        (pd.DataFrame(POINTS).assign(author="Ann"), {}, "'author'"),
        *((POINTS, {"dims": dims}, "dims=") for dims in (0, 101, 2.0, True, [2])),
        *((POINTS, {"seeds": seeds}, "seeds") for seeds in (0, [1, 1], [-1], "3", None)),
        (POINTS, {"neighbors": 1}, "neighbors=1"),
        (POINTS, {"backend": "gpu"}, "backend=gpu"),
    ],
)
def test_project_refuses(vectors, settings, told):
    with pytest.raises(InputError, match=told):
        project(vectors, **settings)


def test_a_failing_gpu_is_replaced_only_under_auto(monkeypatch, caplog):
    fit_umap, faults = api.fit_umap, []

    def fit_or_fail(*arguments):
        if faults:
            raise faults.pop()
        return fit_umap(*arguments)

    monkeypatch.setattr(api, "fit_umap", fit_or_fail)
    faults.append(DeviceError("out of memory"))
    assert project(POINTS, seeds=1).shape == (1, 30, 2)
    assert "the CPU did the work again" in caplog.text
    faults.append(DeviceError("out of memory"))
    with pytest.raises(InputError, match="The GPU failed"):
        project(POINTS, seeds=1, backend="cpu")
