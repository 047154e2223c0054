"""A measure that does not fit a text's language or script is left empty. The texts are model-written."""

import pandas as pd
import pytest

from stylescope import load_corpus
from stylescope.features import FAMILIES
from stylescope.features.sets import lexicon_features, tcr_features
from stylescope.runtime.resources import Resources
from stylescope.text.fitness import is_foreign, is_unsegmented
from support.delta import voices
from support.studies import study_texts

ENGLISH = "The train was late, and the man on the platform looked at his watch before he sat down again. " * 6
FRENCH = "Le train était en retard, et sur le quai l'homme regarda sa montre avant de se rasseoir. " * 6
THAI = "วันนี้รถไฟมาช้ากว่ากำหนดเกือบหนึ่งชั่วโมง ชายคนนั้นมองนาฬิกาสองครั้งแล้วนั่งลงอีก"
SEGMENTED = "วันนี้ รถไฟ มา ช้า ชาย คน นั้น มอง นาฬิกา"


def test_only_clear_cases_are_singled_out():
    assert is_foreign(FRENCH, "en") and is_foreign(ENGLISH, "fr") and is_unsegmented(THAI)
    native = [*load_corpus().table["text"], *voices()["text"], ENGLISH * 3 + FRENCH + ENGLISH * 3, "Oui.", ""]
    assert not any(is_foreign(text, "en") or is_unsegmented(text) for text in native)
    assert not is_unsegmented(SEGMENTED) and not is_unsegmented("東京" * 50)


def test_a_foreign_text_is_not_tagged(features, installed, log):
    installed("en")
    table = features([ENGLISH, FRENCH], "en", FAMILIES)[list(FAMILIES)]
    assert [list(row.index[row.isna()]) for _, row in table.iterrows()] == [[], ["TAG", "NER"]]
    assert "another language than 'en'" in log.warnings[0]


def test_a_foreign_text_gets_no_english_formula_or_lexicon(installed, log):
    installed("en")
    tcr = tcr_features([ENGLISH, FRENCH], ids=["a", "b"], language="en", resources=Resources(log))
    empath, _ = lexicon_features([ENGLISH, FRENCH], language="en", lexicon=None, log=log)
    for column in (tcr["pos_noun"], tcr["word_syllables_mean"], tcr["dale_chall"], empath["vehicle"]):
        assert column.isna().tolist() == [False, True]
    assert tcr["ttr"].notna().all()


def test_clauses_are_not_counted_as_words(features, log):
    table = features([THAI, SEGMENTED], "th", ["Structural", "Entropy", "Letters"])
    assert table[["Structural", "Entropy", "Letters"]].notna().to_numpy().tolist() == [
        [False, False, True],
        [True, True, True],
    ]
    assert "no spaces between words" in log.warnings[0]


@pytest.mark.parametrize("analysis", ["profile", "delta"])
def test_unsegmented_texts_have_no_profile_and_no_delta(analysis):
    corpus = pd.DataFrame({"text": [THAI, THAI[5:], THAI[:-5], THAI[9:]], "author": list("AABB")})
    results = study_texts(corpus, analyses=[analysis, "attribution"])
    assert analysis not in results.tables
    assert any("no spaces between words" in warning for warning in results.run["warnings"])
