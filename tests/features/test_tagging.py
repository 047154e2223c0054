import os
import subprocess
import sys
from collections import Counter

import pytest
from pandas.testing import assert_frame_equal

from stylescope.features import FAMILIES, tagging
from stylescope.runtime.cache import Cache

TEXTS = {
    "en": "Mary Smith had a red car. She has driven it from London to Paris for Microsoft. I can't stop her.",
    "fr": "Marcel Proust aimait la vieille église. Il a quitté Paris pour l'Italie avec la SNCF. C'est loin.",
}


@pytest.fixture
def batches(monkeypatch):
    """What reaches spaCy: the pieces and the families of each batch."""
    seen = []
    count_batch = tagging._count_batch

    def spy(batch, families, pipeline):
        seen.append(([piece for _, piece in batch], families))
        return count_batch(batch, families, pipeline)

    monkeypatch.setattr(tagging, "_count_batch", spy)
    return seen


@pytest.mark.parametrize("language", TEXTS)
def test_counts_match_the_whole_pipeline(features, installed, language):
    import spacy

    doc = spacy.load(installed(language))(TEXTS[language])
    tags = Counter(token.pos_ for token in doc if not token.is_punct)
    row = features([TEXTS[language]], language, FAMILIES).iloc[0]
    for column, tag in {"nouns": "NOUN", "verbs": "VERB", "adjectives": "ADJ"}.items():
        assert row[column] == pytest.approx(tags[tag] / tags.total())
    assert row["TAG"] == pytest.approx((tags["NOUN"] + tags["VERB"] + tags["ADJ"]) / tags.total())
    assert (row[["persons", "places", "organisations", "NER"]] * 3).tolist() == pytest.approx([1, 2, 1, 4])


def test_curly_apostrophes_tag_alike_in_english(features, installed):
    installed("en")
    table = features([TEXTS["en"], TEXTS["en"].replace("'", "’")], names=FAMILIES)
    assert table.iloc[0].to_dict() == table.iloc[1].to_dict()


def test_only_the_needed_components_are_loaded(installed):
    assert tagging._load(installed("en"), ("NER",)).component_names == ["ner"]
    assert tagging._load(installed("fr"), ("TAG",)).component_names == [
        *("tok2vec", "morphologizer", "attribute_ruler")
    ]


def test_only_what_is_new_is_parsed(features, installed, batches, tmp_path):
    installed("en")
    cache = Cache(tmp_path / "cache")
    old, new = TEXTS["en"], "Mary Smith lives in London."
    features([old, old], names=["NER"], cache=cache)
    features([old], names=FAMILIES, cache=cache)
    table = features([new, old], names=FAMILIES, cache=cache)
    features([old, new], names=FAMILIES, cache=cache)
    assert batches == [([old], ("NER",)), ([old], ("TAG", "syntax")), ([new], ("TAG", "NER", "syntax"))]
    assert_frame_equal(table, features([new, old], names=FAMILIES))


def test_the_cache_tells_languages_apart(features, installed, tmp_path):
    installed("en"), installed("fr")
    cache = Cache(tmp_path / "cache")
    english, french = (features([TEXTS["fr"]], language, ["TAG"], cache) for language in ("en", "fr"))
    assert english["TAG"][0] != french["TAG"][0]


def test_a_repeated_run_does_not_import_spacy(features, installed, tmp_path):
    installed("en")
    first = features([TEXTS["en"]], names=FAMILIES, cache=Cache(tmp_path))
    again = """
import sys
from pathlib import Path
from stylescope.runtime.cache import Cache
from stylescope.features import FAMILIES, compute_features, detect_language
from stylescope.runtime.resources import Resources
folder, texts = Path(sys.argv[1]), sys.argv[2:]
table = compute_features(
    texts, FAMILIES, ids=["a"], language=detect_language(texts), resources=Resources(cache=Cache(folder))
)
print(table["TAG"][0], "spacy" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", again, tmp_path, TEXTS["en"]], text=True)
    assert printed.split() == [str(first["TAG"][0]), "False"]


def test_an_interrupted_run_keeps_whole_texts_only(features, installed, monkeypatch, tmp_path):
    installed("en")
    monkeypatch.setattr(tagging, "_PIECE_CHARACTERS", 60)
    monkeypatch.setattr(tagging, "_BATCH_CHARACTERS", 80)
    texts, cache = ["Mary Smith lives in London.", TEXTS["en"]], Cache(tmp_path / "cache")
    count_batch = tagging._count_batch

    def interrupt(batch, *rest):
        if "stop her" in batch[-1][1]:
            raise KeyboardInterrupt
        return count_batch(batch, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tagging, "_count_batch", interrupt)
        features(texts, names=["NER"], cache=cache)
    assert cache.usage()["parses"][0] == 1
    assert (features(texts, names=["NER"], cache=cache)["NER"] * [1, 3]).tolist() == pytest.approx([2, 4])


@pytest.mark.parametrize(
    "unit", ["Mary Smith lives in London. ", "word ", "x"], ids=["prose", "no stops", "no spaces"]
)
def test_batches_are_bounded_and_lose_nothing(unit):
    text = (unit * (1_100_000 // len(unit))).strip()
    batches = ["".join(piece for _, piece in batch) for batch in tagging._batches([text])]
    assert max(map(len, batches)) <= tagging._BATCH_CHARACTERS
    assert "".join(batches).replace(" ", "") == text.replace(" ", "")


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_a_text_over_a_million_characters_is_analysed_whole_by_several_processes(features, installed):
    installed("en")
    # Long words make the length at little cost in tokens.
    filler = f"It was {'very' * 100} far. "
    text = "Mary Smith left. " + filler * 2500 + "She came to London."
    assert len(text) > 1_000_000
    row = features([text], names=["NER"]).iloc[0]
    assert row["words"] == 3 + 4 * 2500 + 4
    assert (row[["persons", "places"]] * 2502).tolist() == pytest.approx([1, 1])


def test_a_pipeline_that_knows_too_many_words_is_dropped(features, installed, monkeypatch):
    installed("en")
    before = features([TEXTS["en"]], names=["NER"])
    monkeypatch.setattr(tagging, "_MOST_STRINGS", 0)
    monkeypatch.setattr(tagging, "_TEXTS_PER_LOOKUP", 1)
    assert_frame_equal(features([TEXTS["en"], "Rain.", TEXTS["en"]], names=["NER"])[2:], before.set_axis([2]))
    assert tagging._load.cache_info().currsize == 0
