import math
import unicodedata

import numpy as np
import pytest
from scipy.stats import entropy

from stylescope.features import FAMILIES, MEASURES
from stylescope.text.language import detect_language

FRENCH = "Céline dit : « L'autobus s'arrête à Paris ! » Puis elle\npartit...\n\nC'était l'été."


def test_families_follow_their_formulas(features):
    row = features(["The cat saw the cat. Go, Ann!"]).iloc[0]
    assert row["words"] == 7
    assert row["word_length"] == pytest.approx(20 / 7)
    assert row["sentence_length"] == 5
    assert row["Structural"] == pytest.approx((20 / 7 + 5) / 2)
    assert row["Entropy"] == pytest.approx(entropy([1, 2, 1, 1, 1, 1], base=2))
    assert row["letter_t"] == pytest.approx(4 / 29)
    assert row["capitals"] == pytest.approx(3 / 29)
    assert row["Letters"] == pytest.approx((20 + 3) / 29 / 27)


def test_no_letter_is_dropped(features):
    table = features(["Ψυχή душа cœur Été", "Soul soul soul Sea"])
    mixed = table.iloc[0]
    assert mixed["words"] == 4
    assert mixed["letter_other"] == pytest.approx(9 / 18)
    assert mixed["letter_e"] == pytest.approx(2 / 18)
    for family in ("Structural", "Letters"):
        assert mixed[family] == pytest.approx(table[family][1])


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + FRENCH,
        FRENCH.replace("\n", "\r\n") + "\r\n",
        FRENCH.replace("\n", "\r"),
        unicodedata.normalize("NFD", FRENCH),
        FRENCH.replace("'", "’", 2).replace("...", "…"),
        FRENCH.replace(" !", "\u202f!").replace("« ", "«\u00a0").replace(" »", "\u00a0»"),
        FRENCH.replace("autobus", "auto\u00adbus").replace(" Puis", "  Puis"),
    ],
    ids=["BOM", "CRLF", "CR", "NFD", "curly", "no-break spaces", "soft hyphen"],
)
@pytest.mark.parametrize(
    "names", [("Structural", "Entropy", "Letters"), ("TAG", "NER")], ids=["rule", "spaCy"]
)
def test_the_way_a_text_is_saved_changes_nothing(features, installed, saved, names):
    if "TAG" in names:
        installed("fr")
    table = features([FRENCH, saved], "fr", names)
    assert table.iloc[0].to_dict() == table.iloc[1].to_dict()


def test_french_dialogue_counts_each_sentence_once(features):
    row = features(["«\u00a0Viens\u202f!\u00a0» dit-il. «\u00a0Où\u00a0?\u00a0»"], "fr").iloc[0]
    assert row["sentence_length"] == (6 + 4) / 2


def test_texts_without_words_are_named_and_one_word_is_enough(features, log):
    table = features(["", "Yes", " * * * "])
    assert table["words"].tolist() == [0, 1, 0]
    assert table.drop(columns="words").iloc[[0, 2]].isna().all(axis=None)
    assert np.isfinite(table.iloc[1]).all()
    assert math.copysign(1, table["Entropy"][1]) == 1
    assert len(log.warnings) == 1
    assert "'text0', 'text2'" in log.warnings[0]


def test_columns_are_those_asked_for(features):
    assert list(features(["A text."], names=[])) == ["words"]
    assert list(features(["A text."], names=["capitals", "Structural"])) == [
        *("words", "Structural", "word_length", "sentence_length", "capitals")
    ]


def test_every_column_has_a_meaning(features, installed):
    installed("en")
    assert list(features(["A text.", ""], names=FAMILIES)) == list(MEASURES)


def test_a_corpus_without_letters_counts_as_english():
    assert detect_language(["", "12"]) == "en"
