import pandas as pd

from stylescope.corpus import load_corpus
from stylescope.text.language import detect_language


def test_the_sample_has_every_telling_in_every_voice():
    table = load_corpus().table
    assert table.groupby(["author", "generator"]).size().tolist() == [16] * 7
    assert table["text"].is_unique
    assert detect_language(table["text"].tolist()) == "en"
    tellings = set(table.query("author == 'Anecdote'")["id"])
    assert table.query("generator == 'llm'").groupby("author")["source"].agg(set).tolist() == [tellings] * 3


def test_the_samples_voices_differ_and_survive_rewriting(features):
    table = load_corpus().table
    lengths = pd.concat([table, features(table["text"].tolist())], axis="columns").pivot_table(
        "sentence_length", index="author", columns="generator"
    )
    assert (lengths.loc["Ornate"] > 2 * lengths.loc["Chatty"]).all()
    assert (lengths.loc["Chatty"] > 1.5 * lengths.loc["Laconic"]).all()
