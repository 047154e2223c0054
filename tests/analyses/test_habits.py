"""What counts as a habit, and the lines that show it."""

import numpy as np
import pandas as pd
import pytest

from stylescope.analyses.scorecard.habit_lines import lines_table
from stylescope.analyses.scorecard.habit_vocabulary import Vocabulary
from stylescope.analyses.scorecard.habits import habit_pattern, habits_table
from support.writers import WORDS, table, taste, write

NOT, LONG = "don't ", " ".join(WORDS[15:45])


def candidates(text, language):
    return set(Vocabulary([text], language).rates([np.array([0])]).columns)


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        (
            "en",
            "I don't know. Alas, I'm late, said Mr. Darcy to Darcy's aunt.",
            "i don't know alas i'm late said to aunt",
        ),
        ("en", "Then it 's well-known that Will saw Will in 1812.", "then it well-known that saw in"),
        ("en", "Who goes\nAnd comes\nAnd stays", "who goes and comes stays"),
        ("fr", "Il dit qu'Emma l'aime, peut-être.", "il dit qu' l' aime peut-être"),
        ("ru", "Он видел Наташу и ушёл.", "он видел и ушёл"),
        ("en", "and then darcy saw the lake", "and then the"),
        ("he", "אבל רחל לא ראתה את יעקב", "אבל לא את"),
    ],
)
def test_words_are_whole_and_no_names(language, text, words):
    assert candidates(text, language) == set(words.split())


def test_only_whole_words_are_marked():
    assert habit_pattern("word", "don").findall("Don the don't undone don-like don.") == ["Don", "don"]
    assert habit_pattern("function_word", "l'").findall("L'eau qu'il l'aime") == ["L'", "l'"]


def corpus(sources):
    """The imitations say "don't" and "lemon", and end in one long sentence."""
    own, told = write([taste(1)], 12, seed=1, author="Ann"), write([taste(2)], 12, seed=2, author="Told")
    told["text"] += " A lemon and a lemon."
    imitations = write([taste(1)], 12, seed=3, author="Ann", generator="llm", source="")
    imitations["text"] += [
        f" So {'ate a lemon, ' * (1 + n % 3)}and we {NOT * (1 + n // 4)}cut it down as we {LONG}."
        for n in range(12)
    ]
    if sources:
        imitations["source"] = [f"t{12 + number}" for number in range(12)]
    return table([own, told, imitations]).assign(strategy="", unit=range(36))


@pytest.mark.parametrize("sources", [False, True])
def test_a_subject_that_was_given_to_rewrite_is_no_habit(sources):
    texts = corpus(sources)
    texts["text"] = texts["text"].str.replace(r"So |ate a |and we|cut it.*", " ", regex=True)
    found = set(habits_table(Vocabulary(list(texts["text"]), "en"), {}, texts)["feature"])
    assert "don't" in found and not found & {"don", "t"}
    assert ("lemon" in found) != sources


def test_the_lines_come_from_their_side_and_show_the_habit():
    texts = corpus(sources=False)
    lengths = pd.DataFrame(
        {"sentence_words_mean": 120 / texts["text"].str.count(r"\.") + texts["generator"].str.len()}
    )
    habits = pd.DataFrame({"kind": ["function_word", "measure"], "feature": ["don't", "sentence_words_mean"]})
    habits = habits.assign(author="Ann", generator="llm", strategy="", effect=2.0)
    lines = lines_table(habits, texts, Vocabulary(list(texts["text"]), "en"), {"measure": lengths})
    assert len(lines) == 4
    for row in lines.merge(texts, on="id", suffixes=("", "_of_text")).itertuples():
        assert row.line in row.text and row.author_of_text == "Ann"
        assert (row.side == "imitation") == (row.generator_of_text == "llm") == ("don't cut" in row.line)
