import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, precision_recall_fscore_support

from stylescope.analyses.attribution.forests import AttributionOptions, attribution_tables
from stylescope.methods.feature_sets import Measured
from stylescope.runtime.cache import Cache
from stylescope.runtime.resources import Resources
from stylescope_kernels.backend import Backend
from support.studies import study_texts
from support.writers import novels, table, taste, write


def accuracy(results):
    return results.tables["attribution_summary"].set_index("folds")["accuracy"]


def test_scores_match_scikit_learn_on_the_predictions(imitated):
    fixed = "feature_set folds group precision recall f1 n"
    assert list(imitated.tables["attribution"])[:7] == fixed.split()
    for folds, found in imitated.tables["attribution"].groupby("folds"):
        texts = imitated.tables["attribution_texts"].set_index("folds").loc[folds]
        expected = precision_recall_fscore_support(
            texts["group"], texts["predicted"], labels=list(found["group"]), zero_division=np.nan
        )
        assert len(texts) == 120
        np.testing.assert_allclose(found[["precision", "recall", "f1", "n"]].T, expected)


def test_shuffled_labels_give_chance_accuracy():
    corpus = table(novels(texts=30)).drop(columns="work")
    shuffled = corpus.assign(author=np.random.default_rng(0).permutation(corpus["author"]))
    for labelled, expected in ((corpus, 1.0), (shuffled, 0.5)):
        results = study_texts(labelled, analyses=["attribution", "transfer"])
        validators = results.tables["transfer"].query("author == 'all'")["accuracy"]
        assert [*accuracy(results), *validators] == pytest.approx([expected] * 3, abs=0.1)


def test_folds_by_work_are_not_fooled_by_books():
    results = study_texts(
        table(novels(works=10, author_strength=0, work_strength=1)), analyses=["attribution", "transfer"]
    )
    held_out = results.tables["transfer"].query("author == 'all' and validator == 'char_ngrams'")
    held_out = held_out.set_index("split")["accuracy"]
    assert min(accuracy(results)["random"], held_out["held_out_random"]) > 0.9
    assert max(accuracy(results)["work"], held_out["held_out"]) < 0.7


def test_a_group_with_one_work_gets_no_score_by_work():
    results = study_texts(
        table([*novels(), write([taste(3)], 10, 3, author="Cy", work="Only")]), analyses=["attribution"]
    )
    scores = results.tables["attribution"].set_index(["group", "folds"])
    assert scores.loc[("Cy", "work"), ["precision", "recall", "f1"]].isna().all()
    assert list(scores["n"]) == [40, 40, 10, 40, 40, 0]
    assert any("no scores for 'Cy'" in warning for warning in results.run["warnings"])


def test_the_planted_feature_decides_whatever_the_thread_count():
    groups = np.repeat(["low", "high"], 200)
    measures = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=list("abcd"))
    measures["c"] += 2 * (groups == "high")
    texts = pd.DataFrame({"id": np.arange(400), "group": groups, "unit": np.arange(400)})
    options = AttributionOptions(trees=10, map_texts=30)
    one, three = (
        attribution_tables({"features": Measured(measures)}, texts, options, Backend(threads=n), Resources())
        for n in (1, 3)
    )
    assert list(one["attribution_features"].iloc[0][["feature", "highest_in"]]) == ["c", "high"]
    assert list(one["attribution_map"]["group"].value_counts()) == [15, 15]
    for name, found in one.items():
        pd.testing.assert_frame_equal(found, three[name], check_exact=True)


def test_a_rerun_reads_its_forests_and_maps_back_unless_anything_changed(tmp_path):
    def entries():
        return [cache.usage()[kind][0] for kind in ("forests", "maps")]

    def tables(values, groups, cache, **changes):
        texts = pd.DataFrame({"id": range(20), "group": groups, "unit": range(20)})
        options = AttributionOptions(**{"trees": 5, "folds": 2} | changes)
        sets = {"features": Measured(pd.DataFrame(values, columns=list("abc")))}
        return attribution_tables(sets, texts, options, Backend(), Resources(cache=cache))

    cache, groups = Cache(tmp_path), np.repeat(["Ann", "Bo"], 10)
    values = np.random.default_rng(0).normal(size=(20, 3))
    cases = [
        (values, groups, {}, [2, 1]),
        (values, groups, {}, [2, 1]),
        (values, groups, {"trees": 6}, [4, 1]),
        (values, np.roll(groups, 1), {}, [6, 1]),
        (values**3, groups, {}, [8, 2]),
        (values, groups, {"seed": 1}, [10, 3]),
    ]
    for numbers, labels, changes, stored in cases:
        found, fresh = (tables(numbers, labels, where, **changes) for where in (cache, None))
        assert entries() == stored
        for name, expected in fresh.items():
            pd.testing.assert_frame_equal(found[name], expected, check_exact=True)


def test_the_default_lexicon_not_fitting_is_a_warning_only_when_named():
    results = study_texts(
        table(novels(works=2)), analyses=["attribution"], attribution={"sets": ["lexicon"]}, language="fr"
    )
    assert "attribution" not in results.tables
    assert any("Empath" in warning for warning in results.run["warnings"])


def test_a_large_group_does_not_flatter_the_finding():
    corpus = table([write([taste(1)], 90, 1, author="Many"), write([taste(1)], 10, 2, author="Few")])
    results = study_texts(corpus, analyses=["attribution"])
    score, texts = results.tables["attribution_summary"].iloc[0], results.tables["attribution_texts"]
    expected = balanced_accuracy_score(texts["group"], texts["predicted"])
    assert score["accuracy"] > 0.8
    assert score["balanced_low"] < score["chance"] == 0.5 < score["balanced_high"]
    assert score["balanced_accuracy"] == pytest.approx(expected)
    assert f"balanced accuracy of {expected:.0%}, using AMNP. Guessing would give 50%." in results.findings[0]
