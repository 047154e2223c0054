from itertools import pairwise

import pytest

from stylescope.text.passages import cut, first_words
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
