import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import pearsonr

from stylescope.corpus.design import Design
from stylescope.methods.inference import Compared, Resampling, adjust, estimate, percentile_interval
from stylescope.methods.strata import find_ties
from stylescope_kernels.backend import Backend
from support.corpora import rewriting_table

TABLE = rewriting_table(n=40, authors=["Ann"], llms=["x", "y", "z"])


def estimates(table, series, features, generator, words=None):
    design = Design(table, "Ref")
    (comparison,) = [pair for pair in design.comparisons() if pair.generator == generator]
    words = np.full(len(table), np.nan) if words is None else words
    rows, split = design.rows("Ref", *comparison.groups), len(design.rows("Ref"))
    ties = find_ties(design.codes, np.full(len(table), -1), design.units, design.units)
    resampling = Resampling(399, 400, bootstrap=True)
    return estimate(series, features, Compared(rows, split, ties, words), resampling, Backend()).columns


def tied_noise(table, rng, rows):
    """Unit variance. A rewrite shares 80% of it with its source; groups differ in their means."""
    roots = pd.factorize(table["source"].mask(table["source"] == "", table["id"]))[0]
    groups = pd.factorize(table["group"])[0]
    shared, own, offsets = rng.normal(size=(3, rows, len(table)))
    return 0.8**0.5 * shared[:, roots] + 0.2**0.5 * own + 0.3 * offsets[:, groups]


def null_share(table, generator, tested_as=None):
    rng = np.random.default_rng(0)
    series, features = tied_noise(table, rng, 60), tied_noise(table, rng, 60)
    return np.mean(
        estimates(table if tested_as is None else tested_as, series, features, generator)["p"] < 0.05
    )


@pytest.mark.parametrize("generator", ["", "x", "all"])
def test_with_no_effect_one_p_in_twenty_is_under_five_percent(generator):
    assert 0.03 <= null_share(TABLE, generator) <= 0.07


def test_the_level_holds_when_some_rewrites_are_missing():
    table = TABLE.drop(TABLE[TABLE["generator"] != ""].sample(15, random_state=0).index).reset_index(
        drop=True
    )
    assert 0.03 <= null_share(table, "all") <= 0.07


def test_ignoring_the_ties_would_break_the_level():
    assert null_share(TABLE, "all", tested_as=TABLE.assign(source="")) > 0.12


def test_a_planted_effect_is_found_and_its_interval_covers_it():
    rng = np.random.default_rng(1)
    series = tied_noise(TABLE, rng, 100)
    found = estimates(TABLE, series, 0.5 * series + 0.75**0.5 * tied_noise(TABLE, rng, 100), "x")
    assert np.mean(found["p"].diagonal() < 0.05) > 0.9
    assert 0.85 < np.mean((found["ci_low"].diagonal() < 0.5) & (found["ci_high"].diagonal() > 0.5)) < 1


def test_the_papers_p_and_the_partial_r_match_the_explicit_pairs():
    rng = np.random.default_rng(2)
    words = rng.integers(20, 900, len(TABLE)).astype(float)
    series, features = 0.3 * np.log(words) + rng.normal(size=(2, 1, len(TABLE)))
    found = estimates(TABLE, series, features, "", words)
    d, f, length = (
        np.subtract.outer(x[:40], x[40:80]).ravel() for x in (series[0], features[0], np.log(words))
    )
    residuals = [x - np.polyval(np.polyfit(length, x, 1), length) for x in (d, f)]
    assert_allclose(found["p_pairs"], pearsonr(d, f).pvalue, rtol=1e-6)
    assert_allclose(found["r_partial"], pearsonr(*residuals).statistic, atol=1e-10)


def test_a_missing_value_drops_its_text_for_that_feature_only():
    series, features = np.random.default_rng(3).normal(size=(2, 3, len(TABLE)))
    features[1, 45], features[2, 2:] = np.nan, np.nan
    found = estimates(TABLE, series, features, "")
    without = estimates(TABLE.drop(45).reset_index(drop=True), *np.delete([series, features], 45, axis=2), "")
    assert found["n"][0].tolist() == [40, 39, 0]
    assert_allclose(found["r"][:, 1], without["r"][:, 1])
    assert np.isnan(found["r"][:, 2]).all()
    assert "fewer than 3" in found["note"][0, 2]


def test_a_group_without_dispersion_empties_that_series_in_its_own_comparisons_only():
    series, features = np.random.default_rng(3).normal(size=(2, 2, len(TABLE)))
    whole = estimates(TABLE, series, features, "x")
    series[0, TABLE["generator"] == "x"] = np.nan
    found = estimates(TABLE, series, features, "x")
    for name in ("r", "ci_low", "p", "p_pairs"):
        assert np.isnan(found[name][0]).all()
        assert_allclose(found[name][1], whole[name][1])
    assert "unconnected" in found["note"][0, 0]
    assert np.isfinite(estimates(TABLE, series, features, "y")["r"]).all()


def test_corrections_match_a_worked_example():
    p = np.array([0.01, np.nan, 0.04, 0.03, 0.005, 0.6])
    assert_allclose(adjust(p, "holm"), [0.04, np.nan, 0.09, 0.09, 0.025, 0.6])
    assert_allclose(adjust(p, "bonferroni"), [0.05, np.nan, 0.2, 0.15, 0.025, 1])


def test_a_pooled_row_is_not_significant_for_a_link_of_the_other_sign():
    noise = np.random.default_rng(4).normal(size=(1, len(TABLE)))
    means = TABLE["generator"].map({"x": -5, "z": 5}).fillna(0).to_numpy()
    opposed, alike = (estimates(TABLE, means + noise, means + sign * noise, "all") for sign in (-1, 1))
    assert opposed["r"].item() > 0.5
    assert opposed["p"].item() > 0.5
    assert alike["p"].item() < 0.01


def test_intervals_are_numpys_percentiles_of_the_defined_draws():
    draws = np.random.default_rng(0).normal(size=(200, 2, 2))
    draws[::3, 0, 1], draws[:, 1, 1] = np.nan, np.nan
    found = percentile_interval(draws.copy()).reshape(2, 4)
    assert_allclose(found[:, :3], np.nanquantile(draws.reshape(200, 4)[:, :3], [0.025, 0.975], axis=0))
    assert np.isnan(found[:, 3]).all()


@pytest.mark.parametrize("count", [1, 3, 4, 39, 40, 41, 81, 2000, 2001])
@pytest.mark.parametrize("order", ["C", "F"])
def test_intervals_of_draws_that_are_all_defined_are_numpys_too(count, order):
    draws = np.random.default_rng(count).normal(size=(count, 3, 2))
    assert_allclose(percentile_interval(draws.copy(order)), np.quantile(draws, [0.025, 0.975], axis=0))
