"""Editions, excerpts and reprints are tied, and what many texts have in common ties nothing."""

import numpy as np
import pandas as pd
import pytest

from stylescope import chunk_corpus, detect_imitations, load_corpus
from stylescope.corpus.ties import find_overlaps, work_units
from support.studies import section_findings, study_texts
from support.voices import QUICK, asked
from support.writers import taste, write


def prose(words, seed):
    return write([taste(1), taste(seed, 0.5)], 1, seed, words)["text"].item()


def second_edition(text, changed=0.03):
    """With a preface, other words here and there, and other typography."""
    words = np.array(text.split())
    words[np.random.default_rng(0).random(len(words)) < changed] = "so"
    return prose(70, len(text)) + " ".join(words).upper().replace(". ", " !\n« ").replace("E", "É")


def books(**texts):
    """A name such as `Ann_1` is the id, and starts with the author."""
    return pd.DataFrame({"id": list(texts), "text": list(texts.values()), "author": [n[:3] for n in texts]})


def tied(corpus):
    table = load_corpus(corpus).table
    return [list(ids) for _, ids in table["id"].groupby(work_units(table)) if len(ids) > 1]


def test_editions_excerpts_and_reprints_are_tied():
    novel, story = prose(5000, 1), prose(1000, 2)
    corpus = books(
        Ann_novel=novel,
        Ann_revised=second_edition(novel),
        Bob_pirated=second_edition(novel, changed=0.08),
        Ann_excerpt=novel[7000:7600],
        Ann_story=story,
        Ann_tales=prose(9000, 3) + story,
        Ann_more=second_edition(story) + prose(9000, 4),
        Ann_other=prose(5000, 5),
    )
    assert tied(corpus) == [
        ["Ann_novel", "Ann_revised", "Bob_pirated", "Ann_excerpt"],
        ["Ann_story", "Ann_tales", "Ann_more"],
    ]


def test_scripts_without_spaces_are_tied_too():
    first, other = (
        "".join(map(chr, row)) for row in np.random.default_rng(0).integers(19968, 23000, (2, 900))
    )
    assert tied(books(Ann_1=first, Ann_2=f"「{first[200:]}」", Ann_3=other)) == [["Ann_1", "Ann_2"]]


@pytest.mark.parametrize(
    ("authors", "texts", "shared", "own"),
    [(2, 4, 1000, 1000), (1, 4, 500, 2000), (1, 40, 200, 100), (2, 2, 60, 1000), (1, 2, 20, 40)],
)
def test_a_shared_licence_or_epigraph_ties_nothing(authors, texts, shared, own):
    corpus = books(**{f"A{n % authors}__{n}": prose(shared, 0) + prose(own, n + 1) for n in range(texts)})
    assert tied(corpus) == []


def test_equal_headings_do_not_tie_their_works():
    rows = [(work, text) for work in range(3) for text in ("Chapter I", prose(60, 9), prose(900, work))]
    assert find_overlaps(
        load_corpus(pd.DataFrame(rows, columns=["work", "text"]).assign(author="A")).table
    ).empty


@pytest.mark.parametrize("name", ["federalist/known", "novels-fr", "stylogen"])
def test_real_corpora_have_no_false_ties(data, name):
    assert find_overlaps(load_corpus(data / name).table).empty


@pytest.fixture(scope="module")
def editions():
    """One writer under two names, each with one book in two editions."""
    first, second = prose(6000, 1), prose(6000, 2)
    return books(Ann_1=first, Ann_2=second_edition(first), Bob_1=second, Bob_2=second_edition(second))


def test_editions_are_tied_even_if_the_sample_has_no_passage_twice(editions):
    sample = chunk_corpus(load_corpus(editions), 100, {"sample": 2})
    assert find_overlaps(sample.table).empty
    assert len(set(work_units(sample.table, sample.overlaps))) == 2


def test_two_editions_of_one_book_give_no_score(editions):
    results = study_texts(chunk_corpus(load_corpus(editions), 300, {"sample": 12}))
    assert "'Ann_1 (Ann)', 'Ann_2 (Ann)'; 'Bob_1 (Bob)'" in " ".join(results.run["notes"])
    assert set(results.tables["transfer"]["split"]) == {"held_out_random"}
    assert "%" not in section_findings(results, "transfer")[0]
    assert results.tables["attribution_summary"].query("folds == 'work' and n > 0").empty
    assert set(results.tables["delta_nearest"]["level"]) == {"text", "work"}
    assert not results.tables["delta_nearest"]["scored"].any()


def test_a_second_edition_does_not_narrow_an_authors_range_in_detection(editions):
    questioned = asked(text=prose(300, 7))
    once, twice = (
        detect_imitations(corpus, questioned, **QUICK).tables["detection_ranges"]
        for corpus in (editions[::2], editions)
    )
    assert twice["held_out"].item() == once["held_out"].item() == "parts"
    assert twice["passages"].item() == pytest.approx(once["passages"].item(), abs=3)
