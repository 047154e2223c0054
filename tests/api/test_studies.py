"""Plain values in place of files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stylescope import InputError, detect_imitations, load_corpus, run_study
from support import voices

FRAME = voices.library(["Ann", "Bo", "Cy"], works=6, words=120)
VECTORS = {"mine": np.random.default_rng(0).normal(size=(len(FRAME), 4))}
SCORES = FRAME[["id"]].assign(first=VECTORS["mine"][:, 0], second=VECTORS["mine"][:, 1])
SENSITIVITY = {
    "analyses": "sensitivity",
    "spaces": "full",
    "inference": {"bootstraps": 100},
    "language": "la",
}


def delta(**options):
    return run_study(FRAME, analyses="delta", delta={"sweep": [], **options})


@pytest.mark.parametrize(
    ("features", "tested"),
    [
        (SCORES, {"first", "second"}),
        (SCORES.set_index("id")["second"], {"second"}),
        (VECTORS["mine"][:, :1], {"feature_1"}),
        (VECTORS["mine"][:, :1].tolist(), {"feature_1"}),
        ("scores.csv", {"first", "second"}),
        (Path("scores.csv"), {"first", "second"}),
        ("Entropy", {"Entropy"}),
        (pd.Index(["Entropy", "word_length"]), {"Entropy", "word_length"}),
    ],
)
def test_features_are_data_or_names(features, tested):
    SCORES.to_csv("scores.csv", index=False)
    Path("Entropy").touch()
    labels = FRAME[["id", "author"]]
    results = run_study(
        FRAME[["id", "text"]], metadata=labels, vectors=VECTORS, features=features, **SENSITIVITY
    )
    assert set(results.tables["sensitivity"]["feature"]) == tested
    assert list(results.run["models"]) == ["mine"]


def test_a_mistyped_file_of_features_is_not_taken_for_a_name():
    with pytest.raises(InputError, match=r"no file or folder 'scors\.csv'"):
        run_study(FRAME, features="scors.csv", analyses="profile")


@pytest.mark.parametrize("given", [{"metadata": FRAME}, {"features": SCORES}, {"vectors": VECTORS}])
def test_nothing_is_added_to_a_loaded_corpus_in_silence(given):
    with pytest.raises(InputError, match=f"{next(iter(given))}= cannot be added"):
        run_study(load_corpus(FRAME), **given)


def test_a_lexicon_can_be_a_dict():
    Path("own.dic").write_text("%\n1\tsea\n2\thome\n%\nship\t1\nsa*\t1\ndoor\t1\t2\n")
    settings = {"analyses": "attribution", "attribution": {"sets": "lexicon", "trees": 2, "map_texts": 0}}
    given = run_study(FRAME, lexicon={"sea": ["ship", "sa*", "door"], "home": {"door"}}, **settings)
    assert_frame_equal(
        given.tables["lexicon"], run_study(FRAME, lexicon="own.dic", **settings).tables["lexicon"]
    )
    assert given.tables["lexicon"]["sea"].any()
    assert set(given.tables["attribution"]["feature_set"]) == {"lexicon:custom"}
    recorded = given.run["config"]["lexicon"]
    assert (recorded, type(recorded)) == ("<dict>", str)


def test_a_wordlist_can_be_a_list():
    results = delta(wordlist=["of", "the", "zebra", "and"])
    assert list(results.tables["wordlist"]["word"]) == ["of", "the", "and"]
    assert any("'zebra' of '<list>'" in warning for warning in results.run["warnings"])
    assert_frame_equal(delta(wordlist=results.tables["wordlist"]).tables["delta"], results.tables["delta"])


def test_frequencies_can_be_a_dataframe_either_way_round():
    counted = delta(words=20).tables
    table = counted["table_with_frequencies"]
    for given in (table, table.set_index("word"), table.set_index("word").T):
        results = delta(words=20, frequencies=given)
        assert_frame_equal(results.tables["delta"], counted["delta"])
    assert json.loads(json.dumps(results.run))["config"]["delta"]["frequencies"] == "<DataFrame>"


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"corpus": FRAME}, "Give the corpus first"),
        ({"lexicon": ["glad"]}, "dict of named categories"),
        ({"lexicon": {"joy": "glad"}}, "list of words"),
        ({"lexicon": 3}, "lexicon=3"),
        ({"delta": {"wordlist": {"the", "of"}}}, "order"),
        ({"delta": {"wordlist": ["the", 1]}}, "list of words"),
        ({"delta": {"frequencies": np.ones((3, 3))}}, "DataFrame"),
        ({"delta": {"frequencies": SCORES.assign(first=np.nan)}}, "'<DataFrame>' .* missing frequency"),
        ({"delta": {"word": 5}}, "delta.words"),
        ({"delta": 5}, "dict"),
        ({"vectors": VECTORS["mine"]}, "dict"),
        ({"features": {"first": [1]}}, "features="),
    ],
)
def test_wrong_values_are_refused(settings, told):
    with pytest.raises(InputError, match=told):
        run_study(FRAME, analyses="delta", **settings)


def test_detection_takes_a_string_and_metadata():
    known, text = voices.library(words=1200), voices.write("llm", 200)
    labels = known[["id", "author", "work"]]
    settings = voices.QUICK | {"false_accusations": 0.1, "author": "Ann", "language": "en"}
    results = detect_imitations(known[["id", "text"]], text, metadata=labels, **settings)
    assert results.tables["detection"]["verdict"].tolist() == ["imitation"]
    with pytest.raises(InputError, match="loaded already"):
        detect_imitations(load_corpus(known), text, metadata=labels)
