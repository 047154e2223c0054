from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from scipy.stats import zscore
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer

from stylescope import InputError
from stylescope.runtime.log import Log
from support.backends import backend, emulated, real_gpu  # noqa: F401
from support.delta import run_delta, square, voices


def plain_scores(texts, words, culling=0):
    counts = pd.DataFrame([Counter(text.split()) for text in texts]).fillna(0)
    ranked = sorted(counts, key=lambda word: (-counts[word].sum(), word))
    kept = [word for word in ranked if (counts[word] > 0).mean() >= culling / 100][:words]
    return zscore(counts[kept].div(counts.sum(axis=1), axis=0).to_numpy(), ddof=1), kept


def at(tables, name, level="text"):
    return tables[name][tables[name]["level"] == level]


@pytest.mark.parametrize("scenario", ["scenario1", "scenario3"])
def test_stylo_s_tables_are_reproduced(data, scenario, backend):  # noqa: F811
    folder = data / "stylo-expected" / scenario
    tables = run_delta(folder / "corpus", backend=backend, words=500, sweep=[])
    for name, file in (
        ("delta", "distance_table_500mfw_0c.csv"),
        ("table_with_frequencies", "table_with_frequencies.txt"),
    ):
        expected = pd.read_csv(folder / file, sep=" ", keep_default_na=False)
        found = square(tables[name]).rename(lambda label: label.removeprefix("Sc1_"))
        found = found.rename(columns=lambda label: label.removeprefix("Sc1_"))
        assert list(found.index) == list(expected.index)
        assert_allclose(found[expected.columns], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("measure", ["cosine", "burrows", "eder", "quadratic"])
def test_pydelta_s_distances_are_met_within_one_percent(data, measure):
    expected = pd.read_csv(data / "pydelta-expected" / "expected.csv")
    row = expected[expected["measure"].str.removesuffix("_delta") == measure].iloc[0]
    settings = {"measure": measure, "words": int(row["mfw"]), "keep_case": True, "sweep": []}
    tables = run_delta(data / "pydelta-expected" / "corpus3", **settings)
    assert square(tables["delta"]).at[row["a"], row["b"]] == pytest.approx(row["distance"], rel=0.01)


@pytest.mark.parametrize("culling", [0, 50, 100])
def test_culling_comes_before_the_choice_of_words(culling):
    corpus = voices(words=150)
    scores, kept = plain_scores(corpus["text"], 70, culling)
    tables = run_delta(corpus, measure="burrows", words=70, culling=culling)
    assert list(at(tables, "delta_loadings")["word"]) == kept
    assert (len(kept) < 70) == (culling > 0)
    assert_allclose(square(tables["delta"]), squareform(pdist(scores, "cityblock")) / len(kept))


@pytest.mark.parametrize(("column", "name"), [("author", "delta_by_group"), ("work", "delta_by_work")])
def test_a_group_or_a_work_is_its_texts_joined(column, name):
    corpus = voices()
    joined = corpus.groupby(column)["text"].agg(" ".join)
    found = square(run_delta(corpus, words=40)[name])
    assert list(found.index) == list(found.columns) == list(joined.index)
    assert_allclose(found, squareform(pdist(plain_scores(joined, 40)[0], "cosine")), atol=1e-12)


@pytest.mark.parametrize("words", [8, 60])
def test_components_match_scikit_learn(words):
    corpus = voices()
    scores, _ = plain_scores(corpus["text"], words)
    tables, pca = run_delta(corpus, words=words), PCA(2).fit(scores)
    found = at(tables, "delta_pca")
    assert_allclose(found[["pc1", "pc2"]], pca.transform(scores), atol=1e-9)
    assert_allclose(found[["pc1_share", "pc2_share"]].iloc[0], pca.explained_variance_ratio_)
    correlations = np.corrcoef(scores.T, found[["pc1", "pc2"]].T)[:words, words:]
    assert_allclose(at(tables, "delta_loadings")[["pc1", "pc2"]], correlations, atol=1e-9)


def test_the_sweep_tells_real_groups_from_none():
    settings = {"words": 60, "sweep": [20, 40, 80]}
    real = at(run_delta(voices(chunks=8, contrast=1), **settings), "delta_sweep")
    assert real["words"].tolist() == [20, 40, 60, 80] and real["main"].tolist() == [False, False, True, False]
    assert (real[["ari_groups", "ari_main", "own_group"]] == 1).all(axis=None)
    assert_allclose(real["chance"], 8 / 40)
    none = at(run_delta(voices(chunks=20, contrast=0), **settings), "delta_sweep")
    assert none["ari_groups"].abs().max() < 0.1 and none["ari_main"].min() < 0.3
    assert abs(none["own_group"].mean() - 0.2) < 0.08


def test_a_step_of_the_sweep_is_a_run_at_that_word_count():
    corpus, scores = voices(contrast=0.15), ["ari_groups", "own_group"]
    step = at(run_delta(corpus, words=60, sweep=[25], measure="eder"), "delta_sweep").iloc[0]
    alone = at(run_delta(corpus, words=25, sweep=[], measure="eder"), "delta_sweep").iloc[0]
    assert step[scores].tolist() == alone[scores].tolist() and step["own_group"] < 1


def test_neighbours_and_means_pass_over_the_same_work_and_rewrites():
    corpus = voices().assign(source="")
    corpus.loc[6, ["text", "source"]] = corpus.at[0, "text"] + " ba", corpus.at[0, "id"]
    tables = run_delta(corpus)
    distances, works = square(tables["delta"]).to_numpy().copy(), corpus["work"].to_numpy()
    distances[works[:, None] == works] = distances[0, 6] = distances[6, 0] = np.nan
    assert list(at(tables, "delta_nearest")["nearest"]) == list(corpus["id"][np.nanargmin(distances, axis=1)])
    means = tables["delta_means"].set_index(["group", "other"])
    assert means.loc["A0", "A0"].tolist() == pytest.approx([np.nanmean(distances[:6, :6]), 9])
    assert means.loc["A0", "A1"].tolist() == pytest.approx([np.nanmean(distances[:6, 6:12]), 35])


def test_an_author_with_one_work_is_not_scored():
    tables = run_delta(voices().iloc[3:])
    assert at(tables, "delta_nearest")["scored"].tolist() == [False] * 3 + [True] * 12
    assert set(at(tables, "delta_sweep")["n"]) == {12}
    assert tables["delta_means"].iloc[0][["mean", "pairs"]].isna().tolist() == [True, False]


def test_the_order_of_the_texts_changes_no_distance():
    corpus = voices()
    first, second = (square(run_delta(rows)["delta"]) for rows in (corpus, corpus[::-1]))
    assert_allclose(second.loc[first.index, first.columns], first, atol=1e-12)


def test_past_the_limit_texts_are_sampled_and_groups_are_not():
    corpus, log = voices(), Log()
    tables = run_delta(corpus, log, max_texts=9)
    assert not {"delta", "table_with_frequencies"} & set(tables)
    assert "delta.csv is not written: 18 texts" in log.warnings[0]
    assert at(tables, "delta_pca")["group"].value_counts().tolist() == [3, 3, 3]
    pd.testing.assert_frame_equal(tables["delta_by_group"], run_delta(corpus)["delta_by_group"])


def test_a_text_without_words_is_left_out_by_name():
    corpus, log = voices(), Log()
    corpus.loc[4, "text"] = "1 2 3"
    found = run_delta(corpus, log)["delta"]
    assert "'A0_1_1'" in log.warnings[0]
    pd.testing.assert_frame_equal(found, run_delta(corpus.drop(4))["delta"])


@pytest.mark.parametrize(
    ("texts", "settings", "reason"),
    [
        (["a b", "b c"], {}, "needs three texts"),
        (["a b", "b c", "1 2"], {}, "needs 3 texts with words"),
        (["a b c", "a b c", "a a b b c c"], {}, "fewer than two words vary"),
        (["a b", "c d", "e f"], {"culling": 100}, "delta.culling=100"),
    ],
)
def test_too_little_to_compare_is_skipped_with_the_reason(texts, settings, reason):
    log = Log()
    assert run_delta(pd.DataFrame({"text": texts, "author": "A"}), log, **settings) == {}
    assert reason in log.warnings[-1]


def test_two_groups_get_means_but_no_pooled_matrix():
    tables = run_delta(voices(authors=2), log := Log())
    assert "delta_by_group" not in tables and len(tables["delta_means"]) == 4
    assert any("Delta by group was skipped" in note for note in log.notes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"measure": "burows"}, "Did you mean 'burrows'"),
        ({"linkage": "single"}, "delta.linkage"),
        ({"words": 1}, "delta.words=1"),
        ({"culling": float("nan")}, "delta.culling=nan"),
        ({"sweep": [100, 0]}, "delta.sweep=0"),
        ({"sweep": [100] * 101}, "at most 100"),
        ({"max_texts": 10**6}, "delta.max_texts"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        run_delta(voices(), **settings)


@pytest.mark.parametrize(("features", "analyzer", "ngram"), [("words", "word", 2), ("characters", "char", 3)])
def test_ngrams_are_scikit_learns_and_their_list_reads_back(features, analyzer, ngram, tmp_path):
    corpus, settings = voices(), {"features": features, "ngram": ngram, "words": 50, "sweep": []}
    tables = run_delta(corpus, **settings)
    listed = [term.replace("_", " ") for term in tables["wordlist"]["word"][:50]]
    counter = CountVectorizer(analyzer=analyzer, ngram_range=(ngram, ngram))
    counts = pd.DataFrame(
        counter.fit_transform(corpus["text"]).toarray(), columns=counter.get_feature_names_out()
    )
    assert list(counts[listed].sum()) == list(counts.sum().nlargest(50))
    expected = pdist(zscore(counts[listed].div(counts.sum(axis=1), axis=0).to_numpy(), ddof=1), "cosine")
    assert_allclose(square(tables["delta"]), squareform(expected), atol=1e-12)
    as_stylo = [" ".join(term) for term in listed] if features == "characters" else listed
    (path := tmp_path / "list.txt").write_text("\n".join(as_stylo))
    assert_allclose(
        square(run_delta(corpus, wordlist=str(path), **settings)["delta"]), square(tables["delta"])
    )


def test_a_mix_of_apostrophes_is_named_under_stylos_rule_and_harmless_under_ours():
    straight = voices().assign(text=lambda corpus: corpus["text"].str.replace("ba ", "ba't "))
    mixed, log = straight.copy(), Log()
    mixed.loc[0, "text"] = mixed.at[0, "text"].replace("'", "’")
    one, other = (run_delta(corpus, word_rule="joined", sweep=[])["delta"] for corpus in (straight, mixed))
    pd.testing.assert_frame_equal(one, other)
    run_delta(mixed, log, word_rule="stylo", sweep=[])
    assert "'A0_0_0', where apostrophes are curly" in log.alerts[0]
