"""The folder that `generate` writes: a corpus, with the history of each text."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

from stylescope.corpus import chunk_corpus, load_corpus

# Written by `generate` in format 1. Never rewrite it: every later version must open and finish it.
VERSION_1 = Path(__file__).parent / "version_1"


def test_the_folder_is_a_corpus_with_the_human_texts(generate, api):
    generate("prompt=[imitate,plain]")
    corpus, books = load_corpus("out"), load_corpus("books").table
    assert (corpus.language, corpus.warnings) == ("en", ())
    human, written = (part for _, part in corpus.table.groupby(corpus.table["generator"] != ""))
    labels = ["text", "author", "work", "group"]
    assert human[labels].to_numpy().tolist() == books[labels].to_numpy().tolist()
    assert sorted(written["text"]) == sorted(map(api.story, api.prompts))
    assert set(written[["author", "strategy", "group"]].itertuples(index=False, name=None)) == {
        ("Ann", "imitate", "Ann_served_imitate"),
        ("Bo", "imitate", "Bo_served_imitate"),
        ("", "plain", "served_plain"),
    }


def test_each_text_has_its_history(generate, api, records):
    api.script = [api.says(raw := "Sure! Here is the story:\n\nIt rained.")]
    generate("generator.temperature=0.7")
    record = records()[0]
    assert (record["reply"], record["prompt"]) == (raw, api.prompts[0])
    assert Path(f"out/{record['id']}.txt").read_text() == "It rained."
    row = pd.read_csv("out/metadata.csv", index_col="id").loc[record["id"]]
    assert list(row[["theme", "model_asked", "model_answered"]]) == ["war", "served", "served-0612"]
    assert json.loads(row["parameters"])["temperature"] == 0.7
    assert abs(datetime.now(UTC) - datetime.fromisoformat(row["date"])).total_seconds() < 600


def test_any_id_or_name_stays_as_typed_and_inside_the_folder(generate):
    ids = ["../../up", "/root", "a/README", ".hidden", "con", "1e3", "é" * 300, "a.b", "x#1"]
    authors = ["NA", "007", "=A/B", "..", *["None"] * 5]
    texts = [f"It rained for {days} days." for days in range(len(ids))]
    pd.DataFrame({"id": ids, "author": authors, "text": texts}).to_json("odd.json", orient="records")
    before = set(Path().iterdir())
    assert generate(corpus="odd.json").status == 0
    table = load_corpus("out").table
    assert set(Path().iterdir()) - before == {Path("out")}
    assert set(zip(authors, texts, strict=True)) < set(zip(table["author"], table["text"], strict=True))
    assert (len(table), set(table["author"])) == (len(ids) + 10, set(authors))


def test_several_generators_share_a_folder(generate):
    assert generate("-m", "generator.model=one,two").status == 0
    assert dict(load_corpus("out").table["generator"].value_counts()) == {"": 3, "one": 4, "two": 4}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["generator.temperature=1"], "generator.temperature was null and is now 1"),
        (["generator.model=other", "generator.name=served", "prompt=plain"], "was served and is now other"),
        (["language=fr"], "language=en"),
        (["chunk_words=100"], "cut otherwise"),
    ],
)
def test_a_group_never_mixes_settings(generate, api, contents, words, message):
    generate()
    before = contents()
    done = generate(*words)
    assert (done.status, message in done.err, len(api.requests), contents()) == (2, True, 4, before)


def test_a_folder_with_other_texts_is_left_alone(generate, contents):
    shutil.copytree("books", "out")
    before = contents()
    assert (generate().status, contents()) == (2, before)


def test_edits_survive_the_next_run(generate, records):
    generate()
    text, labels = Path(f"out/{records()[0]['id']}.txt"), Path("out/metadata.csv")
    text.write_text("My own correction.")
    labels.write_bytes(edited := labels.read_bytes().replace(b"Short", b"Brief"))
    done = generate("repeats=2")
    assert (text.read_text(), Path("out/metadata.earlier-1.csv").read_bytes()) == (
        "My own correction.",
        edited,
    )
    assert done.err.count("edited") >= 2
    assert len(load_corpus("out").table) == 3 + 8


def test_chunks_of_novels_match_the_imitations_in_length(generate):
    Path("books/Bo_Only.txt").write_text(" ".join(f"It was hour {n} of the trip." for n in range(600)))
    generate("authors=Bo")
    corpus = load_corpus("out")
    assert "about 100 words" in chunk_corpus(corpus, "auto").notes[-1]


def test_format_1_opens():
    corpus = load_corpus(VERSION_1 / "out")
    assert corpus.language == "en"
    assert corpus.table[["group", "work", "source"]].to_numpy().tolist() == [
        ["Bo_served_imitate", "war", ""],
        ["Bo_served_rewrite", "Walk", "original/Ann_Walk"],
        ["Ann", "Walk", ""],
        ["Bo", "Rain", ""],
    ]
    assert corpus.table["text"][0] == "The guns had stopped. We ate."
    assert ["unfinished" in warning for warning in corpus.warnings] == [True]


def test_format_1_is_finished_without_repeating_a_call(generate, api):
    shutil.copytree(VERSION_1, "1")
    Path("1/out").rename("out")
    Path("themes.txt").write_text("war\nlove\nthe sea\n")
    done = generate("prompt=[imitate,rewrite]", "reference=Ann", "--config-dir", "1", corpus="1/books")
    assert (done.status, "Warning: 1 call" in done.err, "edited" in done.err) == (0, True, False)
    assert api.prompts == ["Write as Bo on the sea."]


@pytest.mark.parametrize(
    ("manifest", "message"), [('{"format_version": 2, "new": 1}', "Upgrade"), ("[", "damaged")]
)
def test_a_newer_or_damaged_folder_is_refused(generate, stylescope, manifest, message):
    generate()
    Path("out/records/generation.json").write_text(manifest)
    for done in (generate(), stylescope("inspect", "out")):
        assert (done.status, message in done.err) == (2, True)
