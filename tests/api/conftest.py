import sys
import types

import numpy as np
import pytest

from stylescope.embedding import embed
from stylescope.embedding.pieces import TextVector


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")


@pytest.fixture
def embedded(monkeypatch):
    """Makes every local model count letters. This lists each (model's id, text) that was embedded."""
    calls = []

    class Encoder:
        def __init__(self, entry, *_):
            self.id = entry.id + "-input" * (entry.layers == 0)
            self.details = {"precision": "float32"}

        def encode(self, texts, window):
            for place, text in enumerate(texts):
                calls.append((self.id, text))
                counts = np.array([text.count(letter) for letter in "aeioudlmnrst"], np.float32)
                yield {place: TextVector(counts, 1, 1)}

    monkeypatch.setitem(
        sys.modules, "stylescope.embedding.local", types.SimpleNamespace(load_encoder=Encoder)
    )
    monkeypatch.setattr(embed, "find_revision", lambda entry: "abc123")
    return calls
