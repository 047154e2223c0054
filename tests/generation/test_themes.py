from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stylescope.features.pipelines import installed_folder
from stylescope.generation.lemmas import content_words
from stylescope.generation.themes import read_themes
from stylescope.generation.topics import match_topics
from stylescope.runtime.cache import Cache
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources

TOPICS = {
    "sea": "ship sail wave harbour anchor sailor storm island",
    "war": "soldier rifle battle trench cannon army wound enemy",
    "farm": "cow barn plough harvest field sheep wheat farmer",
    "music": "piano violin song concert melody choir drum singer",
    "law": "judge court lawyer trial witness prison jury verdict",
}
# Indonesian has no pipeline, so words are taken as written.
QUICK = ["language=id", "topics=3", "words=8", "chunk_words=30", "cache=null"]


@pytest.fixture
def planted(stylescope):
    """Two authors who share the sea and the war, and each have a third topic."""
    rng = np.random.default_rng(0)
    Path("planted").mkdir()
    for author, own in {"Ann": ["sea", "war", "farm"], "Bo": ["music", "sea", "war"]}.items():
        passages = (" ".join(rng.choice(TOPICS[topic].split(), 29)) for topic in own * 10)
        Path(f"planted/{author}_Book.txt").write_text(" ".join(f"Zorba {words}." for words in passages))
    return "planted"


def test_planted_topics_are_found_and_only_shared_ones_are_themes(stylescope, planted):
    assert stylescope("themes", planted, *QUICK, "themes=2").status == 0
    themes, topics = (pd.read_csv(f"stylescope-themes/{name}.csv") for name in ("themes", "topics"))
    names = {frozenset(words.split()): name for name, words in TOPICS.items()}

    def named(table):
        return sorted(names.get(frozenset(words.split(", ")), words) for words in table["keywords"])

    assert named(themes) == ["sea", "war"]
    assert named(topics[topics["author"] == "Ann"]) == ["farm", "sea", "war"]
    assert named(topics[topics["author"] == "Bo"]) == ["music", "sea", "war"]
    assert themes["similarity"].min() > 0.95


def test_themes_repeat_and_an_edited_file_is_kept_and_used(stylescope, generate, planted, records):
    stylescope("themes", planted, *QUICK, "themes=2", "--out", "found")
    first = (path := Path("found/themes.csv")).read_bytes()
    pd.read_csv(path).assign(theme=["-the sea", "la guerre d’été"]).to_csv(path, sep=";", index=False)
    stylescope("themes", planted, *QUICK, "themes=2", "--out", "found")
    assert path.read_bytes() == first
    generate("prompt=plain", "--themes", "found/themes.earlier-1.csv")
    assert [record["theme"] for record in records()] == ["-the sea", "la guerre d’été"]


def test_generate_finds_and_keeps_its_own_themes(generate, planted, api, records):
    settings = ["prompt=plain", "themes=null", "language=id", "cache=null"]
    generate(*settings, "--dry-run", corpus=planted)
    assert not Path("out").exists()
    generate(*settings, corpus=planted)
    assert [record["theme"] for record in records()] == list(pd.read_csv("out/themes.csv")["theme"])
    Path("out/themes.csv").write_text("theme\nlove\n")
    generate(*settings, corpus=planted)
    assert "love" in api.prompts[-1]


def test_authors_with_no_word_in_common_have_no_themes(stylescope):
    for author, topic in (("Ann", "law"), ("Bo", "farm")):
        Path(f"apart/{author}").mkdir(parents=True)
        Path(f"apart/{author}/book.txt").write_text(TOPICS[topic])
    done = stylescope("themes", "apart", *QUICK)
    assert (done.status, "no word in common" in done.err) == (2, True)


def test_two_authors_topics_are_matched_as_well_as_can_be():
    first, second = profiles = np.random.default_rng(0).random((2, 5, 12))
    best = max(permutations(range(5)), key=lambda order: (first * second[list(order)]).sum())
    assert sorted(match_topics(profiles).tolist()) == [list(pair) for pair in enumerate(best)]


def test_shuffled_topics_of_many_authors_are_put_back_together():
    rng = np.random.default_rng(0)
    orders = np.array([rng.permutation(6) for _ in range(4)])
    members = match_topics(np.eye(6)[orders] + 0.4 * rng.random((4, 6, 6)))
    assert [len(set(orders[range(4), row])) for row in members] == [1] * 6


@pytest.mark.parametrize(
    ("pipeline", "text", "lemmas"),
    [
        ("en_core_web_sm", "The old soldiers were carrying rifles to Milan.", "old soldier carry rifle"),
        (
            "fr_core_news_sm",
            "Les soldats ont quitté l’armée et les chevaux.",
            "soldat quitter armée cheval",
        ),
    ],
)
def test_content_words_are_lemmas_and_are_cached(tmp_path, pipeline, text, lemmas):
    if not installed_folder(pipeline):
        pytest.skip(f"needs spaCy's {pipeline} (docs/development.md)")
    for cached in (False, True):
        log = Log()
        found = content_words([text], pipeline[:2], Resources(log, Cache(tmp_path)))
        assert (found, not log.seconds) == ([lemmas.split()], cached)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "war, loss\r\n\r\nl’été\r\n".encode("utf-16")),
        ("a.md", "# Mine\n---\n1. war, loss\n- l’été\n- l’été".encode()),
        ("a.txt", "Theme\tshare\nwar, loss\t1\nl’été\t2\n".encode("utf-16")),
        ("a.csv", "My themes\n\nTHEME ;share\nwar, loss;0,5\n;\nl’été\n".encode("cp1252")),
        ("a.csv", 'theme\n"war, loss"\nl’été\n'.encode("utf-8-sig")),
        ("a.csv", "theme\nwar, loss\nl’été\n".encode()),
        ("a.csv", 'theme,similarity,format_version\n"war, loss",0.4,1\nl’été,,\n'.encode()),
    ],
)
def test_themes_are_read_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_themes(tmp_path / name, Log()) == ["war, loss", "l’été"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n", "no theme"),
        ("a.csv", "war\nlove\n", "one column called 'theme'"),
        ("a.csv", "theme,format_version\nwar,2\n", "newer"),
    ],
)
def test_a_faulty_themes_file_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_themes(tmp_path / name, Log())
