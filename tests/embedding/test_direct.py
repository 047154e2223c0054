"""The models that are read without sentence-transformers, against that library."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.direct import KNOWN, DirectEncoder, can_load_directly
from stylescope.embedding.library import PROBE, load_with_library
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.pieces import ModelError
from stylescope.embedding.revision import find_revision
from stylescope.runtime.log import Log

FLOAT32 = EmbeddingOptions(precision="float32")
SMALLEST, *OTHERS = KNOWN
TEXTS = [
    *PROBE,
    "  ÉCOLE naïve İstanbul ﬁn e\u0301te\u0301\u00a0!\t\r\n\n“Don’t”—ok… 3,5 東京に行く Привет 😀\u200b\x07 ",
    "It says [SEP], [MASK], <mask> and </s>.",
    " ".join(PROBE * 7),
]


def fetched(model_id, layers=None):
    entry = Entry(model_id, revision=KNOWN[model_id].revision, layers=layers)
    try:
        find_revision(entry)
    except ModelError:
        pytest.skip(f"{model_id} cannot be fetched")
    return entry


def encode(encoder):
    found = {place: own for batch in encoder.encode(TEXTS, True) for place, own in batch.items()}
    found = [found[place] for place in range(len(TEXTS))]
    return np.array([own.vector for own in found]), [(own.seen, own.total) for own in found]


@pytest.mark.parametrize("layers", [None, 0])
@pytest.mark.parametrize(
    "model_id", [SMALLEST, *(pytest.param(own, marks=pytest.mark.slow) for own in OTHERS)]
)
def test_vectors_and_tokens_are_the_librarys(model_id, layers):
    entry = fetched(model_id, layers)
    direct, library = DirectEncoder(entry, FLOAT32), load_with_library(entry, FLOAT32, "cpu", Log(), None)
    (vectors, tokens), (expected, expected_tokens) = encode(direct), encode(library)
    assert tokens == expected_tokens
    assert tokens[-1][0] > direct.details["max_tokens"]
    assert_allclose(vectors, expected, atol=1e-6)
    assert direct.details == library.details


@pytest.mark.parametrize(
    "change", [{"revision": "0" * 40}, {"prompt": "query: "}, {"max_tokens": 64}, {"layers": 2}]
)
def test_any_other_form_of_a_model_is_left_to_the_library(change):
    entry = Entry(SMALLEST, revision=KNOWN[SMALLEST].revision)
    assert can_load_directly(entry, FLOAT32)
    assert not can_load_directly(replace(entry, **change), FLOAT32)
    assert not can_load_directly(entry, EmbeddingOptions(precision="bfloat16"))


def test_loading_imports_no_transformers():
    program = "import sys, stylescope.embedding.local; sys.exit('transformers' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
