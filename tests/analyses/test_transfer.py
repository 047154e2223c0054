import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from support.studies import study_texts
from support.writers import novels, table, taste, write


def papers_vectorizer():
    return TfidfVectorizer(analyzer="char", ngram_range=(3, 5), min_df=2)


def transferred(results):
    rows = results.tables["transfer_texts"].query("validator == 'char_ngrams' and split == 'transfer'")
    return rows["predicted"]


def test_weights_match_a_vectorizer_fitted_on_the_training_texts(monkeypatch):
    def predict(model, weights, exact=LinearSVC.predict):
        judged.append(weights)
        return exact(model, weights)

    judged = []
    monkeypatch.setattr(LinearSVC, "predict", predict)
    corpus = table([*novels(works=1), write([taste(3)], 8, 5, author="Ann", generator="llm")])
    study_texts(corpus, analyses=["transfer"])
    expected = papers_vectorizer().fit(corpus["text"][:20]).transform(corpus["text"])
    # Only the validator that judges the imitations has learnt from all the human texts.
    (found,) = [weights for weights in judged if weights.shape == expected.shape]
    assert_allclose((found @ found.T).toarray(), (expected @ expected.T).toarray(), atol=1e-12)


def test_imitations_get_the_verdicts_of_the_papers_recipe():
    halfway = write([taste(1, 0.4), taste(2, 0.4)], 40, 5, author="Ann", generator="llm")
    human = pd.concat(novels())
    expected = (
        make_pipeline(papers_vectorizer(), LinearSVC())
        .fit(human["text"], human["author"])
        .predict(halfway["text"])
    )
    results = study_texts(table([human, halfway]), analyses=["transfer"])
    assert len(set(expected)) == 2
    assert list(transferred(results)) == list(expected)
    score = results.tables["transfer"].set_index(["validator", "split", "author", "generator"]).sort_index()
    score = score.loc[("char_ngrams", "transfer", "Ann", "llm")]
    assert (score["accuracy"], score["n"], score["chance"]) == (np.mean(expected == "Ann"), 40, 0.5)


def test_validators_never_learn_from_imitations():
    in_bobs_style = write([taste(2)], 200, 5, author="Ann", generator="llm")
    assert set(transferred(study_texts(table([*novels(), in_bobs_style]), analyses=["transfer"]))) == {"Bob"}


def test_a_rewrite_is_judged_without_its_source():
    human = table(novels(works=10, author_strength=0, work_strength=1))
    rewrites = human.assign(text=human["text"] + " So.", generator="llm", work="", source=human["id"])
    scores = study_texts(table([human, rewrites]), analyses=["transfer"]).tables["transfer"]
    assert scores.query("split == 'transfer' and author == 'all'")["accuracy"].max() < 0.7


def test_a_reference_that_nobody_imitates_is_no_candidate():
    reference = write([taste(3)], 5, 3, author="Plain")
    rewrites = write([taste(1)], 5, 4, author="Ann", generator="llm", source=[f"t{row}" for row in range(5)])
    scores = study_texts(table([reference, *novels(), rewrites]), analyses=["transfer"]).tables["transfer"]
    assert set(scores["author"]) == {"all", "Ann", "Bob"}
