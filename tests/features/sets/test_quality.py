from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.features.sets.prose import read_prose
from stylescope.features.sets.quality import measure_quality
from stylescope.text.normalising import normalise


def measure(text):
    return measure_quality(read_prose(normalise(text), "en"))


def test_layout_worked_by_hand():
    paragraphs = ["## Part 1", "- A list", "• Of things", "“Well…”", "Again.", "Again."]
    found = measure("\n\n".join(paragraphs))
    expected = {
        "alphabetic_tokens": 8 / 18,  # Besides: the figure, # # - • " ... " and two full stops.
        "hash_signs": 2 / 9,
        "bullet_paragraphs": 2 / 6,
        "ellipsis_paragraphs": 1 / 6,
        "repeated_paragraphs": 6 / (9 + 8 + 11 + 9 + 6 + 6),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["a", "bb", "cccc"]), min_size=20, max_size=120))
def test_repeated_phrases_match_a_plain_loop(words):
    found = measure(" ".join(words))
    for n in range(2, 11):
        phrases = [tuple(words[at : at + n]) for at in range(len(words) - n + 1)]
        counts = Counter(phrases).most_common(1 if n < 5 else None)
        repeated = {phrase for phrase, count in counts if count > 1}
        covered = {at + i for at, phrase in enumerate(phrases) if phrase in repeated for i in range(n)}
        share = sum(len(words[at]) for at in covered) / len("".join(words))
        assert found[f"top_{n}gram" if n < 5 else f"repeated_{n}grams"] == pytest.approx(share)
