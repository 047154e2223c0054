"""`cache-v1.sqlite` was written by the first release. Never write it again: every release must read it."""

import shutil
import sys
from pathlib import Path

import pytest

from stylescope.embedding import embed, embed_texts
from stylescope.features import tagging
from stylescope.runtime.cache import Cache
from stylescope.runtime.resources import Resources

TEXT = "Anna walked slowly to Paris."


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """The stored cache, in the surroundings that it was written in. A miss fails the test."""
    monkeypatch.setattr(embed, "find_revision", lambda entry: "abc123")
    monkeypatch.setattr(tagging, "pipeline_folder", lambda *_: Path("en_core_web_sm-3.8.0"))
    monkeypatch.setattr(tagging, "version", lambda package: "3.8.21")
    for module in ("local", "hosted"):  # No model can be loaded.
        monkeypatch.setitem(sys.modules, f"stylescope.embedding.{module}", None)
    monkeypatch.setattr(tagging, "parse", lambda *_: pytest.fail("the parse was not found"))
    shutil.copy(Path(__file__).with_name("cache-v1.sqlite"), tmp_path)
    return Cache(tmp_path)


@pytest.mark.parametrize(
    ("model", "vector", "precision"),
    [("e5-base-v2", [1.0, -2.0, 0.5], "bfloat16"), ("mistral-embed", [0.25, 4.0], "hosted")],
)
def test_its_vectors_are_found(cache, model, vector, precision):
    found = embed_texts([TEXT], [model], Resources(cache=cache))[model]
    assert found.vectors.tolist() == [vector]
    assert (found.info["precision"], found.info["token_share"]) == (precision, 0.75)


def test_its_parses_are_found(cache):
    (counts,) = tagging.count_tags([TEXT], ["TAG", "NER"], "en", Resources(cache=cache))
    assert (counts["tagged_words"], counts["verbs"], counts["nouns"], counts["places"]) == (5, 1, 0, 1)
