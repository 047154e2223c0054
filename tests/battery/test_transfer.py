import numpy as np
import pandas as pd
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from stylescope.analyses.transfer.validators import tf_idf
from stylescope.text.counts import count_ngrams
from support.writers import novels, table, taste, write


def papers_vectorizer():
    return TfidfVectorizer(analyzer="char", ngram_range=(3, 5), min_df=2)


def transferred(results):
    rows = results.tables["transfer_texts"].query("validator == 'char_ngrams' and split == 'transfer'")
    return rows["predicted"]


def test_weights_match_a_vectorizer_fitted_on_the_training_texts():
    texts = list(table(novels(works=1))["text"])
    counts = hstack([found.matrix for found in count_ngrams(texts, (3, 4, 5)).values()], format="csr")
    found, expected = tf_idf(counts, np.arange(12)), papers_vectorizer().fit(texts[:12]).transform(texts)
    assert found.shape == expected.shape
    np.testing.assert_allclose((found @ found.T).toarray(), (expected @ expected.T).toarray(), atol=1e-12)


def test_imitations_get_the_verdicts_of_the_papers_recipe(study):
    halfway = write([taste(1, 0.4), taste(2, 0.4)], 40, 5, author="Ann", generator="llm")
    human = pd.concat(novels())
    expected = (
        make_pipeline(papers_vectorizer(), LinearSVC())
        .fit(human["text"], human["author"])
        .predict(halfway["text"])
    )
    results = study(table([human, halfway]), analyses=["transfer"])
    assert len(set(expected)) == 2
    assert list(transferred(results)) == list(expected)
    score = results.tables["transfer"].set_index(["validator", "split", "author", "generator"]).sort_index()
    score = score.loc[("char_ngrams", "transfer", "Ann", "llm")]
    assert (score["accuracy"], score["n"], score["chance"]) == (np.mean(expected == "Ann"), 40, 0.5)


def test_validators_never_learn_from_imitations(study):
    in_bobs_style = write([taste(2)], 200, 5, author="Ann", generator="llm")
    assert set(transferred(study(table([*novels(), in_bobs_style]), analyses=["transfer"]))) == {"Bob"}


def test_a_rewrite_is_judged_without_its_source(study):
    human = table(novels(works=10, author_strength=0, work_strength=1))
    rewrites = human.assign(text=human["text"] + " So.", generator="llm", work="", source=human["id"])
    scores = study(table([human, rewrites]), analyses=["transfer"]).tables["transfer"]
    assert scores.query("split == 'transfer' and author == 'all'")["accuracy"].max() < 0.7


def test_a_reference_that_nobody_imitates_is_no_candidate(study):
    reference = write([taste(3)], 5, 3, author="Plain")
    rewrites = write([taste(1)], 5, 4, author="Ann", generator="llm", source=[f"t{row}" for row in range(5)])
    scores = study(table([reference, *novels(), rewrites]), analyses=["transfer"]).tables["transfer"]
    assert set(scores["author"]) == {"all", "Ann", "Bob"}
