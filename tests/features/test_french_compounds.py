"""The shortened pattern keeps whole just what spaCy's own does."""

import random
import re
import subprocess
import sys

import pytest

from stylescope.features.french_compounds import compiling_shortened, shortened


@pytest.fixture
def original(installed):
    import srsly

    return srsly.read_msgpack(installed("fr") / "tokenizer")["token_match"]


def test_both_patterns_match_the_same_strings(original):
    short = shortened(original)
    assert len(short) < len(original) / 20

    # Each choice less its alphabets and options is near a string that it matches.
    plain = re.sub(r"\[[^]]{1000,}]", "é", original)
    plain = re.sub(r"\[(.)[^]]*]", r"\1", plain)
    choices = [re.sub(r"\|\w+|[(?:^$)*+]", "", choice) for choice in plain[5:].split("$)|")]
    draw = random.Random(0)
    strings = [*choices, *map(str.upper, choices), "", "-", "autobus", "saut-de-l'ange", "viens-tu"]
    for choice in choices * 20:
        place = draw.randrange(len(choice) + 1)
        other = draw.choice(["", *"-–—‐‑'’ aÉœ1.\n語"])
        strings.append(choice[:place] + other + choice[place + draw.randrange(2) :])

    expected, found = (list(map(bool, map(re.compile(own).match, strings))) for own in (original, short))
    assert found == expected
    assert sum(expected[: len(choices)]) > 260 and sum(expected) < 0.8 * len(expected)


def test_only_that_pattern_is_changed_and_only_within_the_block(original):
    usual = re.compile
    assert shortened(f"{original}|x") == f"{original}|x"
    with compiling_shortened():
        assert re.compile(original).pattern == shortened(original)
        assert re.compile(b"a", flags=re.IGNORECASE).match(b"A")
    assert re.compile is usual


def test_a_new_process_never_compiles_the_long_pattern(installed, original):
    code = f"""
from pathlib import Path
from stylescope.features.pipelines import load_pipeline
nlp = load_pipeline(Path({str(installed("fr"))!r}), [])
from spacy.lang.fr.tokenizer_exceptions import TOKEN_MATCH
print(len(TOKEN_MATCH.__self__.pattern), len(nlp.tokenizer.token_match.__self__.pattern))
"""
    lengths = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert lengths == [str(len(shortened(original)))] * 2
