import pandas as pd

from stylescope import chunk_corpus, load_corpus
from stylescope.corpus.design import Design
from stylescope.corpus.ties import work_units
from support.writers import table, taste, write


def test_works_rewrites_and_copies_are_tied():
    rows = [
        ("a", "one", "Ann", "Poems", ""),
        ("b", "two", "Ann", "Poems", ""),
        ("c", "three", "Bob", "Poems", ""),
        ("d", "four", "Bob", "", "a"),
        ("e", "three", "Bob", "", ""),
        ("f", "", "Bob", "", "absent"),
        ("g", "", "Ann", "", "absent"),
        ("h", "", "Ann", "", ""),
    ]
    texts = pd.DataFrame(rows, columns=["id", "text", "author", "work", "source"]).assign(
        generator="", group=lambda texts: texts["author"]
    )
    assert list(texts["id"].groupby(work_units(texts)).sum()) == ["abd", "ce", "fg", "h"]


def test_stories_on_one_theme_are_tied_whomever_they_imitate():
    rows = [
        ("a", "Ann", "x", "war"),
        ("b", "Bob", "x", "war"),
        ("c", "", "y", "war"),
        ("d", "Ann", "x", "sea"),
    ]
    texts = pd.DataFrame([*rows, ("e", "Cy", "", "war")], columns=["id", "author", "generator", "work"])
    assert list(texts["id"].groupby(work_units(texts.assign(text="", source="", group=""))).sum()) == [
        "abc",
        "d",
        "e",
    ]


def test_an_absent_source_ties_its_rewrites_through_chunking_and_sampling():
    sources = [f"lost{number}" for number in range(30)]
    styles = [
        write([taste(seed)], 30, seed, author=author, generator="llm", source=sources)
        for seed, author in enumerate(["Ann", "Bob"])
    ]
    corpus = load_corpus(table(styles))
    assert len(set(Design(corpus.table).units)) == len(set(work_units(corpus.table))) == 30
    drawn = chunk_corpus(corpus, 60, {"sample": 8}).table
    assert drawn["group"].groupby(Design(drawn).units).nunique().tolist() == [2] * 8
    assert len(set(work_units(drawn))) == 8
