from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from stylescope import load_corpus
from stylescope.analyses.transfer.classifiers import ridge_fits
from support.studies import section_findings, study_texts
from support.writers import novels, table, taste, write

PAPERS = {"classifier": "svm"}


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
    study_texts(corpus, analyses=["transfer"], transfer=PAPERS)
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
    results = study_texts(table([human, halfway]), analyses=["transfer"], transfer=PAPERS)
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


@pytest.mark.parametrize("terms", [5, 40])
def test_the_closed_form_matches_ridge_fitted_without_each_text(terms):
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.3, 3, 15)
    values, targets = (
        drawn - np.average(drawn, 0, weights) for drawn in (rng.normal(size=(15, n)) for n in (terms, 3))
    )
    ((coefficients, left_out),) = ridge_fits(values, targets, weights, (0.7,))
    assert_allclose(coefficients.T, Ridge(0.7).fit(values, targets, weights).coef_)
    for text, others in enumerate(~np.eye(15, dtype=bool)):
        refitted = Ridge(0.7).fit(values[others], targets[others], weights[others])
        assert_allclose(left_out[text], refitted.predict(values[[text]])[0])


def held_out(corpus):
    results = study_texts(corpus, analyses=["transfer"])
    return results, results.tables["transfer"].query("split == 'held_out'").set_index(["author", "validator"])


def test_madison_is_recognised_though_hamilton_wrote_most(data):
    papers = load_corpus(data / "federalist" / "known").table.drop(columns="group")
    results, scores = held_out(papers)
    assert scores.loc["Madison", "n"].tolist() == [14, 14]
    assert scores.loc["Madison", "accuracy"].min() >= 11 / 14
    assert scores.loc["all", "balanced_accuracy"].min() >= 0.85
    verdicts = results.tables["transfer_texts"].query("split == 'held_out' and validator == 'char_ngrams'")
    expected = balanced_accuracy_score(verdicts["group"], verdicts["predicted"])
    assert scores.loc[("all", "char_ngrams"), "balanced_accuracy"] == pytest.approx(expected)
    assert f"balanced accuracy of {expected:.0%} (95% interval" in results.findings[0]
    assert "where chance is 33%" in results.findings[0]


def test_unequal_authors_of_one_style_score_chance():
    authors = np.repeat(["Ann", "Bob", "Cy"], [150, 45, 25])
    results, scores = held_out(table([write([taste(1)], 220, 0, author=authors)]))
    assert scores.loc["all", "balanced_accuracy"].tolist() == pytest.approx([1 / 3] * 2, abs=0.1)
    assert "not reliably better than chance" in results.findings[0]


def imitations(results):
    scores = results.tables["transfer"].query("validator == 'char_ngrams' and split == 'transfer'")
    return scores.set_index(["generator", "author"]).sort_index()


def test_a_share_that_the_llms_other_imitations_reach_too_is_not_praised():
    stuck = write([taste(1)], 40, 5, author=["Ann", "Bob"] * 20, generator="stuck")
    apt = [write([taste(n)], 20, 5 + n, author=name, generator="apt") for n, name in ((1, "Ann"), (2, "Bob"))]
    results = study_texts(table([*novels(), stuck, *apt]), analyses=["transfer"])
    scores = imitations(results)[["accuracy", "control", "lead"]]
    assert scores.loc[("stuck", "Ann")].tolist() == [1, 1, 0]
    assert scores.loc[("apt", "Ann")].tolist() == [1, 0, 1]
    assert scores.loc[("all", "Ann")].tolist() == [1, 0.5, 0.5]
    finding = section_findings(results, "transfer")[0]
    assert "Of 4 sets of imitations, it gives 2 to the imitated author reliably more often" in finding


def test_one_imitated_author_has_no_control_without_unstyled_texts():
    parts = [*novels(), write([taste(1)], 20, 5, author="Ann", generator="llm")]
    alone = study_texts(table(parts), analyses=["transfer"])
    assert imitations(alone)[["control", "balanced_accuracy"]].isna().all(axis=None)
    assert "cannot show that the imitation worked" in section_findings(alone, "transfer")[0]


def test_unstyled_texts_are_the_control_if_more_of_them_go_to_the_author():
    styles = [(1, "Ann"), (2, "Bob"), (1, "")]
    texts = [
        write([taste(n)], 20, seed, author=name, generator="llm") for seed, (n, name) in enumerate(styles)
    ]
    finding = section_findings(study_texts(table([*novels(), *texts]), analyses=["transfer"]), "transfer")[0]
    assert "Of 2 sets of imitations, it gives 1 " in finding
    assert "100% of llm's imitations of Ann to Ann, against 100% of its unstyled texts" in finding


def test_one_work_an_author_gives_no_score_to_it_or_to_its_rewrites():
    human = table(novels(works=1))
    rewrites = human.assign(text=human["text"] + " So.", generator="llm", work="", source=human["id"])
    results = study_texts(table([human, rewrites]), analyses=["transfer"])
    assert set(results.tables["transfer_texts"]["split"]) == {"held_out_random"}
    finding = section_findings(results, "transfer")[0]
    assert "%" not in finding
    assert "gets no score" in finding and "does not judge 20 LLM texts" in finding


def test_results_saved_without_the_new_columns_give_the_same_balanced_accuracy_and_no_praise():
    parts = [*novels(author_strength=0.1), write([taste(7)], 10, 5, author="Zed", work="only")]
    results = study_texts(
        table([*parts, write([taste(1)], 9, 6, author="Ann", generator="llm")]), ["transfer"]
    )
    scores = results.tables["transfer"]
    old = replace(results, tables=results.tables | {"transfer": scores.loc[:, :"chance"]})
    own, finding = scores.iloc[0], section_findings(old, "transfer")[0]
    assert f"balanced accuracy of {own['balanced_accuracy']:.0%} on works" in finding
    assert f"chance is {own['balanced_chance']:.0%}" in finding
    assert "imitations" not in finding
