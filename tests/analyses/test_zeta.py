import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control, hypergeom

from stylescope import InputError, run_study
from stylescope.analyses.zeta.options import ZetaOptions
from support.delta import study_whole, voices
from support.studies import QUICK, page, section_findings, text_of


def study(corpus, **zeta):
    return study_whole(corpus, analyses=["zeta"], zeta=ZetaOptions(**zeta))


def planted(corpus, rows, word="zut"):
    """Return the corpus with a word after every "ba" of some texts."""
    return corpus.assign(text=corpus["text"].mask(rows, corpus["text"].str.replace("ba ", f"ba {word} ")))


def pairs(results):
    return results.tables["zeta_sides"][["primary", "secondary"]].drop_duplicates().to_numpy().tolist()


def test_scores_follow_the_definition():
    corpus, size = voices(authors=2, works=3, growth=37), 60
    found = study(corpus, slice_words=size).tables["zeta"].set_index("word")
    rows = [
        {"author": text.author, "work": text.work} | dict.fromkeys(words[start : start + size], 1)
        for text in corpus.itertuples()
        for words in [text.text.split()]
        for start in range(0, len(words) - size + 1, size)
    ]
    slices = pd.DataFrame(rows).set_index(["author", "work"]).fillna(0)

    def zeta(kept):
        return kept.loc["A0"].mean() - kept.loc["A1"].mean()

    expected = zeta(slices)[lambda scores: scores.abs() > 0.1]
    assert set(found.index) == set(expected.index) and found["zeta"].is_monotonic_decreasing
    assert_allclose(found["zeta"], expected[found.index])
    without = pd.DataFrame({work: zeta(slices.drop(work, level="work")) for work in corpus["work"].unique()})
    assert_allclose(
        found["zeta_without"] / found["zeta"], without.div(expected, axis=0).min(axis=1)[found.index]
    )
    held, n = slices.groupby("author").sum()[found.index].to_numpy(), slices.groupby("author").size()
    chances = hypergeom(n.sum(), held.sum(axis=0), n["A0"])
    p = np.ones(slices.shape[1])
    p[: len(found)] = 2 * np.minimum(chances.cdf(held[0]), chances.sf(held[0] - 1))
    assert_allclose(found["p_adjusted"], false_discovery_control(p.clip(max=1))[: len(found)])


def test_length_alone_prefers_no_word():
    corpus = voices(authors=2, works=4, chunks=5, words=1500, contrast=0)
    corpus["text"] = corpus["text"].mask(corpus["author"] == "A1", corpus["text"].str[:500])
    results = study(corpus)
    assert (results.tables["zeta"]["doubt"] == "chance").all()
    assert section_findings(results, "zeta")[0].startswith("No word tells A0 from A1 by more than chance")


def test_a_writers_word_is_told_from_a_books(tmp_path):
    corpus = voices(authors=2, works=3, chunks=6, contrast=0)
    corpus = planted(planted(corpus, corpus["author"] == "A0", "don’t"), corpus["work"] == "Book 11", "emma")
    results = study(corpus, slice_words=100)
    found = results.tables["zeta"].set_index("word")
    assert found.loc["emma", ["doubt", "without", "zeta_without"]].tolist() == ["one work", "Book 11", 0]
    assert section_findings(results, "zeta")[0].startswith("Set against A1, the texts of A0 use “don't” more")
    assert "emma" not in section_findings(results, "zeta")[0]
    assert "one work: Book 11" in text_of(page(results, tmp_path), "//*[@id='zeta']")


@pytest.mark.parametrize(
    ("first", "second", "rule", "word"),
    [
        ("don’t", "don't", "stylo", "don"),
        ("très bien", "très-bien", "joined", "très"),
        ("aus.\n1. Kapitel\nErstes Kapitel\n", "", "joined", "kapitel"),
    ],
)
def test_an_editions_word_is_not_the_writers(first, second, rule, word):
    corpus = voices(authors=2, works=3, chunks=6, contrast=0)
    own = corpus["author"] == "A0"
    results = study(planted(planted(corpus, own, f"zut {first}"), ~own, second), word_rule=rule)
    found = results.tables["zeta"].set_index("word")
    assert found.loc[[word, "zut"], "doubt"].tolist() == ["edition", ""]
    assert word not in section_findings(results, "zeta")[0]


def test_slices_that_leave_most_words_out_give_no_negative_finding():
    results = study(voices(authors=2, works=2, contrast=0), slice_words=420)
    assert section_findings(results, "zeta")[0].startswith("Too little was read to tell A0 from A1")


def test_a_word_that_rewrites_take_over_is_not_the_imitators():
    corpus = voices(authors=3, works=3, contrast=0).assign(generator="", source="", work="")
    corpus = planted(planted(corpus, corpus["author"] != "A0", "bus"), corpus["author"] == "A2", "delve")
    corpus.loc[18:, ["author", "generator"]] = "A0", "llm"
    corpus.loc[18:, "source"] = list(corpus["id"][9:18])
    found = study(corpus).tables["zeta"].set_index("word")
    assert found.loc[["bus", "delve"], "doubt"].tolist() == ["source", ""]


def test_a_side_of_one_work_is_named_as_one():
    corpus = voices(authors=2, works=2, contrast=0)[:9]
    results = study(planted(corpus, corpus["author"] == "A0"))
    assert (results.tables["zeta"]["doubt"] != "").all()
    assert "“zut” more. There is only one work of A1" in section_findings(results, "zeta")[0]


def test_the_sides_by_default_and_by_name():
    corpus = voices(authors=4).assign(generator="")
    assert pairs(study(corpus))[0] == ["A0", "the other groups"]
    sides = {"primary": ["A3", "A1"], "secondary": "A0", "slice_words": 100}
    assert pairs(run_study(corpus, study="stylo", zeta=sides, **QUICK)) == [["A3 and A1", "A0"]]
    assert pairs(study(corpus, secondary=["A0", "A1", "A2"])) == [["A3", "A0, A1 and A2"]]
    corpus.loc[12:, "generator"] = ["x"] * 6 + ["y"] * 3 + ["z"] * 3
    corpus = corpus.replace({"author": {"A2": "A0", "A3": "A1"}})
    assert pairs(study(corpus)) == [["A0", "A0_x"], ["A1", "the imitations of A1"]]


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ({"primary": ["a0"]}, "Did you mean 'A0'"),
        ({"primary": ["A0"], "secondary": ["A0", "A1"]}, "'A0' is in both"),
        ({"primary": ["A0", "A1"]}, "names every group"),
    ],
)
def test_bad_sides_are_refused(sides, message):
    with pytest.raises(InputError, match=message):
        study(voices(authors=2), **sides)


@pytest.mark.parametrize(
    ("corpus", "settings", "reason"),
    [
        (voices(authors=1), {}, "needs two groups"),
        (voices(authors=2, words=5, growth=0), {}, "too short or too few"),
        (voices(authors=2), {"slice_words": 3000}, "Set zeta.slice_words=100"),
    ],
)
def test_what_cannot_be_done_is_said(corpus, settings, reason):
    results = study(corpus, **settings)
    assert "zeta" not in results.tables and reason in results.run["warnings"][-1]
