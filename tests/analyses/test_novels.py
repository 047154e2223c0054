"""Controls on real prose: paragraphs by Austen and Dickens."""

import numpy as np
import pandas as pd
import pytest

from support.studies import study_texts


@pytest.fixture(scope="module")
def paragraphs(data):
    """Sixty from each of four books by either author."""
    rows = pd.read_json(data / "austen-dickens" / "class1_human_paragraphs.json")
    rows = rows[["text", "author", "book"]].rename(columns={"book": "work"})
    books = rows.drop_duplicates("work").groupby("author").head(4)["work"]
    return rows[rows["work"].isin(books)].groupby("work").sample(60, random_state=0)


def test_shuffled_authors_give_chance_accuracy(paragraphs):
    corpus = paragraphs.drop(columns="work")
    shuffled = corpus.assign(author=np.random.default_rng(0).permutation(corpus["author"]))
    real, chance = (
        [*tables["attribution_summary"]["accuracy"], *tables["transfer"].query("author == 'all'")["accuracy"]]
        for labelled in (corpus, shuffled)
        for tables in [study_texts(labelled, analyses=["attribution", "transfer"]).tables]
    )
    assert min(real) > 0.7
    assert chance == pytest.approx([0.5] * 3, abs=0.07)


def test_a_book_of_the_authors_own_passes_for_an_imitation_and_anothers_does_not(paragraphs):
    austen, dickens = paragraphs.groupby("author")["work"].first()[["Jane Austen", "Charles Dickens"]]
    generator = paragraphs["work"].map({austen: "herself", dickens: "another"}).fillna("")
    corpus = paragraphs.assign(
        generator=generator, author=paragraphs["author"].mask(generator != "", "Jane Austen")
    )
    scorecard = study_texts(corpus, analyses=["delta"]).tables["scorecard"].set_index("generator")
    verdicts = scorecard["verdict"]
    assert scorecard["conclusive"].all()
    assert verdicts["herself"] == "within"
    assert verdicts["another"] in ("outside", "beyond")
