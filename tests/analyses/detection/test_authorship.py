"""This author, or another person? On made-up writers, whose habits and books differ by known amounts."""

import numpy as np
import pandas as pd
import pytest
from lxml import html
from sklearn.metrics import roc_auc_score

from stylescope import InputError, detect_imitations, load_results, save_results
from support.voices import QUICK

SYLLABLES = [consonant + vowel for consonant in "bdklmnprst" for vowel in "aeiou"]
WORDS = np.array([first + second for first in SYLLABLES[:8] for second in SYLLABLES])
NAMES = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo"]


def write(author, work, words, seed=0, habits=0.45, people=()):
    """Zipf's law, bent by the author and a little by the work. `people` are named throughout."""
    bends = habits * np.random.default_rng(author).normal(size=len(WORDS))
    bends += 0.25 * np.random.default_rng([author, work]).normal(size=len(WORDS))
    chances = np.exp(bends) / np.arange(5, len(WORDS) + 5)
    random = np.random.default_rng([author, work, seed, 1])
    drawn = random.choice(WORDS, words, p=chances / chances.sum()).astype(object)
    if people:
        drawn[5::40] = random.choice(people, len(drawn[5::40]))
    return " ".join(" ".join(drawn[at : at + 12]) + "." for at in range(0, words, 12))


def library(authors=10, works=3, words=2400, **style):
    rows = [
        (
            f"{NAMES[author]}/{work}",
            write(author, work, words, **style),
            NAMES[author],
            f"book {chr(65 + work)}",
        )
        for author in range(authors)
        for work in range(works)
    ]
    return pd.DataFrame(rows, columns=["id", "text", "author", "work"])


def trials(words=400, authors=10, **style):
    """Unseen works of each author and of as many strangers, all claimed for the authors."""
    rows = [
        (kind, write(writer, work, words, **style), NAMES[author])
        for author in range(authors)
        for work in range(10, 18)
        for kind, writer in (("genuine", author), ("stranger", 100 + 10 * author + work))
    ]
    return pd.DataFrame(rows, columns=["kind", "text", "author"])


def judge(corpus, texts, **settings):
    return detect_imitations(corpus, texts, **QUICK | settings)


def share(table, kind, verdict):
    return (table.loc[table["kind"] == kind, "verdict"] == verdict).mean()


def cllr(table):
    ratios = 10 ** table["log10_lr"]
    genuine = table["kind"] == "genuine"
    return (np.log2(1 + 1 / ratios[genuine]).mean() + np.log2(1 + ratios[~genuine]).mean()) / 2


@pytest.fixture(scope="module")
def planted():
    return judge(library(), trials())


def test_authors_are_upheld_and_strangers_are_not(planted):
    table = planted.tables["detection"]
    assert share(table, "genuine", "author") > 0.8 and share(table, "genuine", "other") <= 0.05
    assert share(table, "stranger", "author") <= 0.05 and share(table, "stranger", "other") > 0.5
    assert cllr(table) < 0.3


def test_the_self_test_foretells_how_new_texts_fare(planted):
    table, (test,) = planted.tables["detection"], planted.tables["detection_self_test"].to_dict("records")
    assert (test["calibrated_words"], test["held_out"], test["authors"]) == (400, "works", 10)
    assert test["cllr"] == pytest.approx(cllr(table), abs=0.15)
    assert test["genuine_author"] == pytest.approx(share(table, "genuine", "author"), abs=0.2)
    assert f"Cllr {test['cllr']:.2f}" in " ".join(planted.findings)


def test_writers_who_do_not_differ_get_no_evidence():
    results = judge(library(habits=0), trials(habits=0))
    table = results.tables["detection"]
    assert table["log10_lr"].abs().max() < 1 and 0.95 < cllr(table) < 1.05
    assert (table["verdict"] == "author").mean() <= 0.05 and not (table["verdict"] == "other").any()
    assert results.tables["detection_self_test"]["nearest_right"].item() < 0.25


def test_without_a_claim_the_candidates_are_ranked_and_a_strangers_nearest_is_not_upheld(planted):
    results = judge(library(), trials().drop(columns="author"))
    table, claimed = results.tables["detection"], planted.tables["detection"]
    genuine = table["kind"] == "genuine"
    assert (table["author"] == claimed["author"])[genuine].mean() > 0.9
    assert share(table, "stranger", "author") <= 0.05 < 0.25 < share(table, "genuine", "author")
    ranks = results.tables["detection_candidates"].pivot(index="id", columns="rank").loc[table["id"]]
    assert (
        ranks["candidate"][[1, 2]].to_numpy().tolist() == table[["nearest", "runner_up"]].to_numpy().tolist()
    )
    assert table["margin"].to_numpy() == pytest.approx(ranks["log10_lr"][1] - ranks["log10_lr"][2])


def test_a_ratio_does_not_depend_on_the_other_questioned_texts(planted):
    alone = judge(library(), trials()[:1]).tables["detection"]
    assert alone.at[0, "log10_lr"] == pytest.approx(planted.tables["detection"].at[0, "log10_lr"], abs=1e-4)


@pytest.mark.parametrize(
    ("titles", "people"),
    [
        (["Emma vol. 1", "Emma vol. 2", "Emma vol. 3"], False),
        (["EmmaTomeI", "EmmaTomeII", "EmmaTomeIII"], False),
        (["first", "second", "third"], True),
    ],
)
def test_volumes_of_one_book_are_one_work(titles, people):
    cast = [[f"{name}{ending}" for ending in ("ella", "bert", "son", "mund")] for name in NAMES]
    rows = [
        (write(author, 0, 1200, seed, people=cast[author] if people else ()), NAMES[author], title)
        for author in range(4)
        for seed, title in enumerate(titles)
    ]
    results = judge(pd.DataFrame(rows, columns=["text", "author", "work"]), trials(authors=4))
    assert results.tables["detection_self_test"]["held_out"].tolist() == ["parts"]
    assert share(results.tables["detection"], "genuine", "other") <= 0.05
    assert any("count as one work" in note for note in results.run["notes"])


def test_hundreds_of_authors_with_one_short_text_each():
    corpus = pd.DataFrame(
        {"text": [write(n, 0, 150, habits=0.8) for n in range(200)], "author": map(str, range(200))}
    )
    writers = {"genuine": range(100), "stranger": range(300, 400)}
    rows = [(kind, write(n, 1, 150, habits=0.8), str(n % 100)) for kind in writers for n in writers[kind]]
    table = judge(corpus, pd.DataFrame(rows, columns=["kind", "text", "author"])).tables["detection"]
    assert roc_auc_score(table["kind"] == "genuine", table["log10_lr"]) > 0.9 and cllr(table) < 0.8
    assert share(table, "stranger", "author") <= 0.05 and share(table, "genuine", "other") <= 0.05


def test_an_author_with_little_text_is_not_passed_over():
    corpus = pd.concat([library(1, 3, 8000), library(2, 2, 200)[2:]])
    table = judge(corpus, [write(author, work, 400) for author in (0, 1) for work in range(10, 20)])
    assert (table.tables["detection"]["nearest"] == np.repeat(["Ann", "Bo"], 10)).mean() >= 0.9


def test_one_author_alone_is_never_upheld():
    (text,) = judge(library(1), write(0, 9, 400)).tables["detection"].to_dict("records")
    assert (
        text["verdict"] == "undecided"
        and np.isnan(text["log10_lr"])
        and "add other writers" in text["reason"]
    )


def test_a_text_of_the_corpus_does_not_vouch_for_itself():
    intruder = write(50, 0, 2400)
    corpus = library().assign(text=lambda table: table["text"].mask(table["id"] == "Ann/0", intruder))
    only = pd.DataFrame({"id": ["only"], "text": write(60, 0, 2400), "author": "Kit", "work": "only"})
    texts = pd.DataFrame({"text": [intruder[:4000], only["text"][0][:4000]], "author": ["Ann", "Kit"]})
    table = judge(pd.concat([corpus, only]), texts).tables["detection"]
    assert table["in_corpus"].min() > 0.95 and table.at[0, "log10_lr"] < 0
    assert table.at[1, "verdict"] == "undecided" and "the one that holds this text" in table.at[1, "reason"]


def test_a_claim_for_someone_outside_the_corpus_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"claimed for 'Anne'.*Did you mean 'Ann'"):
        judge(library(2), pd.DataFrame({"text": [write(0, 9, 100)], "author": "Anne"}))
    (tmp_path / "disputed_1.txt").write_text(write(0, 9, 100))
    assert judge(library(2), tmp_path).tables["detection"]["claim"].tolist() == ["nearest"]


def test_the_page_names_the_author_marks_the_words_and_shows_a_change_of_hand(tmp_path):
    corpus = library(6)
    corpus.loc[corpus["author"] == "Ann", "text"] = corpus["text"].str.replace(" baba ", " whilst ")
    text = write(0, 9, 3000).replace(" baba ", " whilst ") + " " + write(1, 9, 1500)
    results = judge(corpus, {"joint": text}, author="Ann")
    assert "is undecided" in results.findings[0] and "a stretch is like Bo" in results.findings[0]
    assert "“joint” is nearest to Ann" in results.findings[1]
    (change,) = [finding for finding in results.findings if "like Bo rather than Ann" in finding]
    first, last = (int(word.replace(",", "")) for word in change.split() if word[0].isdigit())
    assert abs(first - 3000) < 500 and last == 4500

    words = results.tables["detection_words"].set_index("word")
    assert words["weight"].idxmax() == "whilst" and words.at["whilst", "others_rate"] == 0
    assert words.at["whilst", "text_rate"] == pytest.approx(1000 * text.count("whilst") / 4500)
    save_results(results, tmp_path)
    page = html.parse(tmp_path / "report.html").getroot()
    assert "whilst" in page.xpath("//p[@class='excerpt']/mark[@class='pro']/text()")
    assert page.xpath("//figure/@id")[0] == "figure-detection_candidates"
    assert load_results(tmp_path).findings == results.findings


def test_an_author_whose_only_work_holds_the_text_is_said_to_be_left_out():
    corpus = library(3, 1, 600)
    results = judge(corpus, {"text": corpus["text"][0]})
    assert "Ann was not weighed" in results.tables["detection"]["reason"].item()
    assert "the works that hold it" in results.findings[0]


def test_works_that_share_no_word_can_be_compared():
    corpus = pd.DataFrame({"author": ["Ann", "Bo"], "text": [" ".join(WORDS[:70]), " ".join(WORDS[70:140])]})
    table = judge(corpus, {"text": " ".join(WORDS[69::-1])}).tables["detection"]
    assert table["nearest"].item() == "Ann"
