from itertools import pairwise

import pytest

from stylescope.text.passages import cut, excerpt, first_words
from stylescope.text.words import word_count
from support.voices import write


@pytest.mark.parametrize("seed", range(5))
def test_passages_have_one_length_and_leave_no_gap(seed):
    words = write("Ann", 100 + 137 * seed, seed).split()
    passages = list(cut(" ".join(words), 100, 0.1))
    assert all(text.split() == words[start : start + 100] for start, text in passages)
    starts = [start for start, _ in passages]
    assert starts[0] == 0 and 0 <= len(words) - starts[-1] - 100 < 10
    assert all(0 < after - before <= 100 for before, after in pairwise(starts))
    assert all(words[start - 1][-1] in ".!?" for start in starts[1:-1])


def test_unspaced_scripts_are_cut_by_characters():
    assert first_words("春眠不覺曉，處處聞啼鳥。", 6) == "春眠不覺曉，處"


@pytest.mark.parametrize(
    ("text", "length", "middle"),
    [(" One,  two\n\nthree four. ", 4, "two\n\nthree"), ("東京、へ行く。", 5, "京、へ"), ("a b c", 3, "b c")],
)
def test_an_excerpt_keeps_its_words_as_they_were_written(text, length, middle):
    assert word_count(text) == length
    assert excerpt(text, 1, 2) == middle
    assert excerpt(text, 0, length) == text.strip()
