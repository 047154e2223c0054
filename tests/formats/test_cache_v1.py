"""`cache-v1.sqlite` was written by the first release. Never write it again: every release must read it."""

import shutil
import sqlite3
import struct
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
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


NUMBERS = np.random.default_rng(0).normal(size=384).astype("<f4").tobytes()


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("vectors", struct.pack("<qq", 300, 400) + NUMBERS),
        ("predictions", NUMBERS),
        ("parses", b'{"tagged_words": 5, "nouns": 0, "verbs": 1, "adjectives": 0}'),
        ("models", b'{"precision": "hosted", "revision": "mistral-embed-2312"}'),
        ("lemmas", "marcher lentement forêt rivière maison été hiver".encode()),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_its_entries_have_no_checksum_but_plain_damage_is_noticed(cache, kind, value):
    damaged = {
        "a hole": value[:20] + bytes(48) + value[68:],
        "a zeroed start": bytes(512) + value[512:],
        "noise": value[:20] + b"\xff" * 16 + value[36:],
    }
    with closing(sqlite3.connect(cache.folder / "cache-v1.sqlite")) as db, db:
        rows = [(kind, key, stored) for key, stored in ({"whole": value} | damaged).items()]
        db.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)
    assert cache.get(kind, ["whole", *damaged]) == {"whole": value}
    cache.put(kind, {"a hole": value})
    assert cache.get(kind, ["a hole"]) == {"a hole": value}
