import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylescope.corpus import CorpusOptions, chunk_corpus, load_corpus, summary
from stylescope.runtime.errors import InputError


def prose(words):
    return "Mr. Brown walked down to the sea. " * (words // 7)


def corpus_of(*rows):
    return load_corpus(
        pd.DataFrame(rows, columns=["id", "text", "author", "generator", "source"][: len(rows[0])])
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.sampled_from(["a ", "Il ", "fin. ", "non\u00a0! » ", "\n\n", "x" * 90 + " "]), max_size=150),
    st.integers(10, 40),
)
def test_chunks_hold_every_word_once_and_in_order(pieces, size):
    whole = " Début " + "".join(pieces)
    chunks = chunk_corpus(corpus_of(("t", whole, "A")), size).table["text"]
    assert " ".join(chunks).split() == whole.split()
    assert len(chunks) == max(1, int(len(whole.split()) / size + 0.5))
    assert all(chunks)


@pytest.mark.parametrize(
    "sentence", ["Mr. Brown met Dr. Grey at noon.", "« Où vas-tu\u00a0? » dit-il. « Là\u00a0! »"]
)
def test_chunks_end_with_a_sentence_and_remember_their_work(sentence):
    table = chunk_corpus(corpus_of(("book", f"{sentence} " * 200, "A")), 53).table
    assert all(chunk.endswith(("noon.", "dit-il.", "!\u00a0»", "! »")) for chunk in table["text"])
    assert list(table["id"]) == [f"book#{n + 1}" for n in range(len(table))]
    assert set(table["work"]) == {"book"}


def test_auto_leaves_short_texts_whole_even_beside_one_long_one():
    corpus = corpus_of(*((f"t{n}", prose(900), "A") for n in range(9)), ("long", prose(4000), "A"))
    assert chunk_corpus(corpus, "auto").table.equals(corpus.table)


def test_auto_cuts_novels_to_the_length_of_their_imitations():
    imitations = [(f"i{n}", prose(200), "A", "gpt") for n in range(12)]
    chunked = chunk_corpus(corpus_of(("novel", prose(7000), "A", ""), *imitations), "auto")
    assert summary(chunked)["texts"].tolist() == [35, 12]
    assert "about 200 words" in chunked.notes[-1]


def test_sources_of_chunks_follow_the_text():
    corpus = corpus_of(
        ("s", prose(406), "A", "", ""), ("r", prose(203), "B", "gpt", "s"), ("w", prose(70), "C", "gpt", "s")
    )
    sources = chunk_corpus(corpus, 100).table.set_index("id")["source"]
    assert sources[sources != ""].to_dict() == {"r#1": "s#2", "r#2": "s#4", "w": "s#3"}


def test_texts_with_vectors_are_never_cut_but_can_be_sampled():
    corpus = corpus_of(*((str(n), prose(4000), "A") for n in range(6)))
    corpus = replace(corpus, vectors={"m": np.arange(6.0)[:, None]}, features=pd.DataFrame({"x": range(6)}))
    sampled = chunk_corpus(corpus, 100, CorpusOptions(sample=3))
    ids = sampled.table["id"].astype(int).tolist()
    assert len(ids) == 3
    assert sampled.vectors["m"].ravel().tolist() == sampled.features["x"].tolist() == ids
    assert "chunk_words=100 is ignored" in sampled.warnings[-1]


def test_sampling_is_balanced_seeded_and_announced():
    corpus = corpus_of(("a1", prose(7000), "A"), ("a2", prose(1400), "A"), ("b", prose(300), "B"))

    def draw(seed):
        return chunk_corpus(corpus, 100, CorpusOptions(sample=10, seed=seed))

    assert draw(0).table["work"].value_counts().to_dict() == {"a1": 5, "a2": 5, "b": 3}
    assert draw(0).table.equals(draw(0).table)
    assert not draw(0).table.equals(draw(1).table)
    assert "'B' had fewer" in draw(0).notes[-1]
    assert "corpus.sample=null" in draw(0).notes[-1]


def test_sampling_keeps_rewrites_with_their_sources():
    sources = [(f"s{n}", f"a {n}", "A", "", "") for n in range(30)]
    rewrites = [(f"{llm}{n}", f"{llm} {n}", "B", llm, f"s{n}") for llm in "xy" for n in range(15)]
    table = chunk_corpus(corpus_of(*sources, *rewrites), None, CorpusOptions(sample=5)).table
    kept = set(table["id"][table["group"] == "A"])
    assert len(kept) == 5
    assert [set(table["source"][table["generator"] == llm]) for llm in "xy"] == [kept, kept]


def test_a_very_long_novel_is_cut_whole_in_bounded_memory():
    novel = prose(1_000_000)
    corpus = corpus_of(("novel", novel, "A"))
    tracemalloc.start()
    chunks = chunk_corpus(corpus, "auto", CorpusOptions(sample=None)).table["text"]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert " ".join(chunks) == novel.strip()
    assert peak < 5 * len(novel)  # A list of its words alone takes twelve times its length.


@pytest.mark.parametrize(
    ("size", "sample"), [(0, None), ("big", None), (True, None), (None, 0), (None, "all")]
)
def test_bad_settings_name_their_key(size, sample):
    with pytest.raises(InputError, match="chunk_words=" if sample is None else "corpus.sample="):
        chunk_corpus(corpus_of(("t", "a b", "A")), size, CorpusOptions(sample=sample))


def test_british_fiction_comes_down_to_a_balanced_sample(data):
    chunked = chunk_corpus(load_corpus(data / "british-fiction"), "auto")
    groups = summary(chunked)
    assert (len(groups), groups["works"].sum(), groups["texts"].nunique()) == (11, 26, 1)
    assert groups["words"].sum() == pytest.approx(300_000, rel=0.03)
    assert chunked.table["text"].map(lambda chunk: len(chunk.split())).between(330, 670).all()
