from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from stylescope.features.sets.diversity import measure_diversity
from stylescope.features.sets.meanings import VOCABULARY
from stylescope.features.sets.prose import Unfit, read_prose
from stylescope.text.normalising import normalise
from stylescope.text.words import split_tokens


def measure(words):
    return measure_diversity(read_prose(" ".join(words), "en"))


def check_against_peer(words):
    peer = pytest.importorskip("lexicalrichness").LexicalRichness(words, preprocessor=None, tokenizer=None)
    expected = {
        "ttr": peer.ttr,
        "log_ttr": peer.Herdan,
        "root_ttr": peer.rttr,
        "maas_ttr": peer.Maas,
        # The peer drops the last segment even if it is whole, so it gets one more word.
        "msttr": type(peer)([*words, "x"], preprocessor=None, tokenizer=None).msttr(segment_window=50),
        "mattr": peer.mattr(window_size=50),
        "mtld": peer.mtld(threshold=0.72),
        "hdd": peer.hdd(draws=42),
    }
    found = measure(words)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_prose_agrees_with_lexicalrichness(sample):
    for text in sample:
        check_against_peer(split_tokens(normalise(text).lower(), "en")[0])


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(0, 45), min_size=50, max_size=220))
def test_any_words_agree_with_lexicalrichness(numbers):
    check_against_peer([f"w{number}" for number in numbers])


def test_entropies_agree_with_scipy(sample):
    words = split_tokens(normalise(sample[0]).lower(), "en")[0]
    whole = entropy(list(Counter(words).values()), base=2)
    starts = range(0, len(words) - 49, 50)
    parts = np.array([entropy(list(Counter(words[at : at + 50]).values()), base=2) for at in starts])
    expected = {
        "word_entropy": whole,
        "word_perplexity": 2**whole,
        "segment_entropy_mean": parts.mean(),
        "segment_entropy_sd": parts.std(),
        "segment_perplexity_mean": (2**parts).mean(),
        "segment_perplexity_sd": (2**parts).std(),
    }
    found = measure(words)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_legomena_are_per_word_and_ignore_case():
    found = measure(["once", "single", "alone", "Twice", "twice", *["often"] * 45])
    assert (found["hapax_legomena"], found["dis_legomena"]) == (3 / 50, 1 / 50)


def test_what_a_text_is_too_short_or_too_varied_for():
    def unfit(n):
        return {
            name for name, cell in measure([f"w{i}" for i in range(n)]).items() if isinstance(cell, Unfit)
        }

    assert unfit(49) == set(VOCABULARY)
    assert unfit(50) == unfit(99) == {"mtld", "segment_entropy_sd", "segment_perplexity_sd"}
    assert unfit(100) == {"mtld"}
