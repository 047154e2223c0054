"""Matrices on disk hold what those in memory do."""

import errno
import io
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from stylescope import InputError, run_study
from stylescope.embedding import embed_texts, store
from stylescope.features import compute_features
from stylescope.runtime import scratch
from stylescope.runtime.cache import Cache
from stylescope.runtime.resources import Resources
from support import standin
from support.writers import novels, table

CORPUS = table(novels(texts=5))


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "stylescope.embedding.local", standin.as_module())
    return standin.make_model(tmp_path / "letters")


@pytest.fixture
def go_large(monkeypatch):
    """From this call on, every matrix is mapped and every block is short."""

    def patch():
        monkeypatch.setattr(scratch, "LARGE_BYTES", 0)
        monkeypatch.setattr(scratch, "BLOCK_BYTES", 100)
        monkeypatch.setattr(store, "TEXTS_PER_LOOKUP", 7)

    return patch


def test_mapped_vectors_equal_those_in_memory_whether_cached_or_new(model, go_large, tmp_path):
    texts, found = [*CORPUS["text"], " " + CORPUS["text"][3]], []
    for cache in (Cache(tmp_path / "small"), Cache(tmp_path / "large")):
        embed_texts(texts[::3], [model], Resources(cache=cache))
        found.append(embed_texts(texts, [model], Resources(cache=cache))["letters"])
        go_large()
    small, large = found
    assert isinstance(large.vectors, np.memmap) and not isinstance(small.vectors, np.memmap)
    assert_array_equal(large.vectors, small.vectors)
    assert_array_equal(large.vectors[-1], large.vectors[3])
    assert large.info == small.info and (large.info["cached"], large.info["embedded"]) == (14, 26)
    assert_array_equal(scratch.take(large.vectors, np.arange(40, 0, -3)), small.vectors[40:0:-3])


def test_features_do_not_depend_on_blocks_and_can_be_changed(go_large):
    texts = ["...", "", "?", *CORPUS["text"][:5], "*"]
    job = {"ids": texts, "language": "en", "names": ["Letters", "word_length"], "resources": Resources()}
    whole = compute_features(texts, **job)
    go_large()
    in_blocks = compute_features(texts, **job)
    assert_frame_equal(in_blocks, whole, check_exact=True)
    assert list(whole["Letters"].isna()) == [True] * 3 + [False] * 5 + [True]
    in_blocks.loc[0, "Letters"] = 1


def test_a_study_on_mapped_matrices_gives_the_same_tables(model, go_large):
    job = {"models": model, "language": "en", "features": "Entropy", "seeds": 2, "cache": None}
    job |= {"analyses": ["purity", "sensitivity"], "inference": {"bootstraps": 100}}
    small = run_study(CORPUS, **job).tables
    go_large()
    for name, found in run_study(CORPUS, **job).tables.items():
        assert_frame_equal(found, small[name], check_exact=True)


def test_a_full_temporary_folder_is_explained(model, go_large, monkeypatch):
    class Full(io.BytesIO):
        def write(self, content):
            raise OSError(errno.ENOSPC, "No space left on device")

    go_large()
    monkeypatch.setattr(scratch.tempfile, "TemporaryFile", lambda **options: Full())
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        embed_texts(["a"], [model], Resources())
