from dataclasses import replace

import numpy as np
import pytest

from stylescope import run_study
from support.corpora import planted_corpus, rewriting_table
from support.studies import page, section_findings, study_vectors


@pytest.fixture(scope="module")
def base():
    return study_vectors(generators=["gpt", "mistral"], reference="Ref")


def said(results, significant=(), **tables):
    """The findings, once only these (space, group, feature, r, p_adjusted, r_partial) stand out."""
    rows = results.tables["sensitivity_own"].assign(r_within=0.02, p=1e-4, p_adjusted=1.0, r_partial=0.02)
    for space, group, feature, *values in significant:
        chosen = (rows["space"] == space) & (rows["group"] == group) & (rows["feature"] == feature)
        rows.loc[chosen & (rows["model"] == "all"), ["r_within", "p_adjusted", "r_partial"]] = values
    tables = {"sensitivity_own": rows} | tables
    return " ".join(section_findings(replace(results, tables=results.tables | tables), "sensitivity"))


def test_a_planted_link_is_reported_and_noise_is_not():
    text = " ".join(study_vectors(generators=["gpt"], reference="Ref", spaces=["full"]).findings)
    assert "In the full space, dispersion follows planted" in text
    assert "farther from the centre" in text
    assert "5 of 5 tests of a group alone" in text  # the two pooled rows repeat the one LLM's
    assert "No link with noise is significant" in text
    assert "1 of 2 models in the full space rises above the level that noise reaches: keen" in text
    assert "most sensitive" not in text
    assert "joint design" in text


@pytest.mark.parametrize(("p_adjusted", "claimed"), [(0.0499, True), (0.05, False), (np.nan, False)])
def test_only_the_corrected_p_supports_a_claim(base, p_adjusted, claimed):
    text = said(base, [("umap2", "Ann", "noise", -0.62, p_adjusted, -0.6)])
    assert ("follows noise: texts that score higher tend to lie nearer" in text) == claimed
    assert ("in Ann (r = −0.62). The link is significant in 1 of 9 tests" in text) == claimed
    assert ("no link between dispersion and a style feature is significant" in text) != claimed
    assert ("for Ann (gap in r" in text) == claimed


def test_alpha_comes_from_the_run(base):
    strict = replace(base, run=base.run | {"inference": base.run["inference"] | {"alpha": 0.01}})
    assert "follows noise" not in said(strict, [("umap2", "Ann", "noise", 0.4, 0.02, 0.4)])


def test_too_few_permutations_are_not_passed_off_as_no_effect(base):
    few = replace(base, run=base.run | {"inference": base.run["inference"] | {"permutations": 99}})
    assert "too few permutations" in said(few)
    assert "too few permutations" not in said(base)


def test_opposite_signs_are_not_given_one_direction(base):
    text = said(base, [("umap2", "Ann", "noise", 0.2, 0.01, 0.2), ("umap2", "Bo", "noise", -0.4, 0.01, -0.4)])
    assert "farther from the centre of their group in Ann (r = 0.20), but nearer in Bo (r = −0.40)" in text
    assert "weak to moderate" in text


@pytest.mark.parametrize(
    ("r_partial", "words"),
    [
        (0.1, "length carries much of the link with noise"),
        (-0.4, "from 0.40 to −0.40"),
        (0.3, "keeps at least half"),
        (np.nan, "could not be checked"),
    ],
)
@pytest.mark.parametrize("space", ["umap2", "full"])
def test_the_part_of_length_is_told(base, space, r_partial, words):
    assert words in said(base, [(space, "Ann", "noise", 0.4, 0.01, r_partial)])


@pytest.mark.parametrize(
    ("feature", "r", "p", "differs"),
    [
        ("noise", 0.4, 0.01, False),
        ("noise", -0.4, 0.01, True),
        ("planted", 0.4, 0.01, True),
        ("noise", 0.4, 1, True),
    ],
)
def test_the_full_space_is_compared_with_the_headline(base, feature, r, p, differs):
    text = said(base, [("umap2", "Ann", "noise", 0.4, 0.01, 0.4), ("full", "Bo", feature, r, p, r)])
    assert ("tells a different story" in text) == differs


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"share_first": 0.95}, "lead is firm: it comes first in 95%"),
        ({"share_first": 0.9499}, "likely but not firm: it comes first in 94%"),
        ({"share_first": 0.5}, "lead is uncertain"),
        ({"noise_level": 1.0}, "none of 2 models in the 2-D UMAP space rises above"),
        ({"rank": 1}, "tie for the largest"),
    ],
)
def test_the_leading_model_is_no_firmer_than_the_table(base, columns, words):
    assert words in said(base, ranking=base.tables["ranking"].assign(**{"noise_level": 0.0} | columns))


def test_the_nearest_llm_is_named_for_each_author(base):
    rows = base.tables["fidelity"].query("generator != 'all'")
    ann = rows["author"] == "Ann"
    wins = (rows["generator"] == "gpt") == (ann | (rows["space"] == "full"))
    shares = np.select([ann & wins, ann, wins], [0.99, 0.01, 0.4], 0.6)
    rows = rows.assign(rank=2 - wins, distance=0.2 - 0.15 * wins, share_nearest=shares)
    assert "the texts of Bo show no significant correlation" in said(base, fidelity=rows)
    text = said(base, [("umap2", "Bo", "noise", 0.4, 0.01, 0.4)], fidelity=rows)
    assert "gpt for Ann (gap in r 0.05; nearest in 99% of resamples) and mistral for Bo" in text
    assert "nearest in 40% of resamples, but gpt in 60%" in text
    assert "1 of these 2 leads is firm" in text
    assert "another LLM is nearest for Bo." in text


def test_a_model_that_cannot_measure_a_group_is_not_ranked_beside_the_others(tmp_path):
    corpus = planted_corpus(rewriting_table(n=40, authors=["Ann"]))
    apart = corpus.vectors["dull"].copy()
    apart[-20:] += 1000  # Half of one LLM's texts have no neighbour outside that half.
    corpus = replace(corpus, vectors=corpus.vectors | {"split": apart})
    inference = {"permutations": 999, "bootstraps": 100}
    results = run_study(corpus, analyses="sensitivity", inference=inference, seeds=1, cache=None)
    ranking = results.tables["ranking"].query("model == 'split'").set_index("space")
    assert ranking["mean_abs_r"].isna().to_dict() == {"full": False, "umap2": True}
    assert results.tables["fidelity"].query("model == 'split' and space == 'umap2'")["rank"].isna().all()
    assert "split: it lacks correlations" in page(results, tmp_path).text_content()


def test_pooled_correlations_name_no_author_and_no_llm(base):
    pooled = replace(base, run=base.run | {"inference": base.run["inference"] | {"fidelity": "pooled"}})
    text = said(pooled, sensitivity=base.tables["sensitivity"].assign(p_adjusted=0.001))
    assert "Pooling each group with Ref" in text
    assert "nearest" not in text
    assert not any(name in text.partition("Pooling")[2] for name in ("Ann", "Bo", "gpt", "mistral"))


def test_a_model_that_read_little_is_named(base):
    models = {
        name: base.run["models"][name] | {"token_share": share}
        for name, share in (("keen", 0.22), ("deaf", 1))
    }
    text = " ".join(replace(base, run=base.run | {"models": models}).findings)
    assert "keen read 22%" in text
    assert "deaf read" not in text
