"""A measure that does not fit a text's language or script is left empty. The texts are model-written."""

import pandas as pd
import pytest

from stylescope import load_corpus
from stylescope.features import FAMILIES
from stylescope.features.sets import lexicon_features, tcr_features
from stylescope.pipeline.config import STUDY_SETTINGS
from stylescope.runtime.resources import Resources
from stylescope.text.fitness import is_foreign, is_unsegmented
from stylescope.workspace import Workspace
from stylescope_kernels.backend import Backend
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


def empty_families(texts, language, names):
    corpus = load_corpus(pd.DataFrame({"text": texts, "author": "A"}))
    config = STUDY_SETTINGS.from_python({"language": language, "features": names})
    work = Workspace(corpus, config, Backend(), Resources())
    work.features.order_table()
    gaps = work.features.table[names].isna()
    return [list(gaps.columns[row]) for row in gaps.to_numpy()], " ".join(work.log.warnings)


def test_a_foreign_text_is_not_tagged(installed):
    installed("en")
    empty, warnings = empty_families([ENGLISH, FRENCH], "en", list(FAMILIES))
    assert empty == [[], ["TAG", "NER"]] and "another language than 'en'" in warnings


def test_a_foreign_text_gets_no_english_formula_or_lexicon(installed, log):
    installed("en")
    tcr = tcr_features([ENGLISH, FRENCH], ids=["a", "b"], language="en", resources=Resources(log))
    empath, _ = lexicon_features([ENGLISH, FRENCH], language="en", lexicon=None, log=log)
    for column in (tcr["pos_noun"], tcr["word_syllables_mean"], tcr["dale_chall"], empath["vehicle"]):
        assert column.isna().tolist() == [False, True]
    assert tcr["ttr"].notna().all()


def test_clauses_are_not_counted_as_words():
    empty, warnings = empty_families([THAI, SEGMENTED], "th", ["Structural", "Entropy", "Letters"])
    assert empty == [["Structural", "Entropy"], []] and "no spaces between words" in warnings


@pytest.mark.parametrize("analysis", ["profile", "delta"])
def test_unsegmented_texts_have_no_profile_and_no_delta(analysis):
    corpus = pd.DataFrame({"text": [THAI, THAI[5:], THAI[:-5], THAI[9:]], "author": list("AABB")})
    results = study_texts(corpus, analyses=[analysis, "attribution"])
    assert analysis not in results.tables
    assert any("no spaces between words" in warning for warning in results.run["warnings"])
