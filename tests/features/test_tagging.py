import subprocess
import sys
from collections import Counter
from importlib.metadata import version

import pytest
from pandas.testing import assert_frame_equal

from stylescope.features import FAMILIES, parsing, tagging
from stylescope.runtime.cache import Cache, digest

TEXTS = {
    "en": "Mary Smith had a red car. She has driven it from London to Paris for Microsoft. I can't stop her.",
    "fr": "Marcel Proust aimait la vieille église. Il a quitté Paris pour l'Italie avec la SNCF. C'est loin.",
}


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


def test_counts_from_before_the_rule_for_sentences_serve_only_texts_that_were_not_cut(
    features, installed, tmp_path
):
    cache, texts = Cache(tmp_path / "cache"), ["Mary left.", "Mary left. " * 500]
    keys = [digest(2, version("spacy"), installed("en").name, text.strip()) for text in texts]
    cache.put("parses", {f"{key}-NER": b'{"persons": 0, "places": 7, "organisations": 0}' for key in keys})
    assert features(texts, names=["NER"], cache=cache)["places"].tolist() == [7, 0]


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
from stylescope.runtime.cache import Cache, digest
from stylescope.features import FAMILIES, compute_features
from stylescope.text.language import detect_language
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
    monkeypatch.setattr(parsing, "PIECE_CHARACTERS", 60)
    monkeypatch.setattr(parsing, "BATCH_CHARACTERS", 80)
    texts, cache = ["Mary Smith lives in London.", TEXTS["en"]], Cache(tmp_path / "cache")
    count_batch = parsing.count_batch

    def interrupt(batch, *rest):
        if "stop her" in batch[-1][1]:
            raise KeyboardInterrupt
        return count_batch(batch, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(parsing, "count_batch", interrupt)
        features(texts, names=["NER"], cache=cache)
    assert cache.usage()["parses"][0] == 1
    assert (features(texts, names=["NER"], cache=cache)["NER"] * [1, 3]).tolist() == pytest.approx([2, 4])


def test_counts_come_back_in_order_across_lookups(features, installed, monkeypatch):
    installed("en")
    texts = [TEXTS["en"], "Rain.", TEXTS["en"], "Mary Smith left."]
    at_once = features(texts, names=["NER"])
    monkeypatch.setattr(tagging, "TEXTS_PER_LOOKUP", 1)
    assert_frame_equal(features(texts, names=["NER"]), at_once)
