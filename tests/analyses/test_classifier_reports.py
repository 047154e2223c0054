"""The sections on the scorecard, transfer and attribution, read against the tables that they describe."""

import re
from dataclasses import replace

import pytest

from support.studies import page, study_texts, text_of
from support.writers import novels, table, taste, with_imitations, write


def said(results, **tables):
    return " ".join(replace(results, tables=results.tables | tables).findings)


@pytest.fixture(scope="module")
def report(imitated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    return folder, page(imitated, folder)


def test_the_opening_tells_the_twin_from_the_mimic(imitated):
    text = imitated.findings[0]
    assert text.startswith("Of 2 sets of imitations, 1 comes as near the author")
    assert re.search(r"times as far \(twin as Ann\) to [\d.]+ times \(mimic as Ann\)", text)
    assert "more semicolons" in text


def test_each_card_has_its_own_figures_and_habits(imitated, report):
    twin, mimic = (text_of(report[1], f"//*[@class='card'][h3='{llm} as Ann']") for llm in ("twin", "mimic"))
    ratios = imitated.tables["scorecard"].groupby("generator")["ratio"].median()
    assert f"lie {ratios['twin']:.2f} times as far" in twin
    assert f"lie {ratios['mimic']:.2f} times as far" in mimic
    assert "by all 2 measures" in twin
    assert "by none of 2 measures" in mimic
    assert "No single habit" in twin
    (habit,) = report[1].xpath("//*[@class='habit'][starts-with(h4, 'More semicolons')]")
    assert habit.xpath(".//rect/@width") == ["0.0%", "100.0%"]
    assert [set(line.xpath(".//mark/text()")) for line in habit.xpath(".//p")] == [set(), {";"}]


def test_the_answer_names_who_passes_or_else_comes_nearest(imitated):
    def answer(rows):
        results = replace(imitated, tables=imitated.tables | {"scorecard": rows})
        return results.answers.get("How close does each LLM come?")

    rows = imitated.tables["scorecard"]
    assert answer(rows).startswith("Of 2 sets of imitations, those by twin as Ann come as near")
    assert re.match(
        "No LLM comes as near .* the nearest, twin as Ann,", answer(rows.assign(verdict="outside"))
    )
    assert "too little text to tell" in answer(rows.assign(conclusive=False))
    assert answer(rows.assign(ratio=float("nan"))) is None


def test_the_texts_are_quoted_unless_that_is_turned_off(imitated, report):
    corpus = with_imitations()
    texts = dict(zip(corpus["id"], corpus["text"], strict=True)) | dict(
        corpus.groupby("work")["text"].first()
    )
    openings = imitated.tables["openings"].set_index("id")["opening"]
    assert set(imitated.tables["attribution_map"]["id"]) <= set(openings.index)
    assert all(texts[name].startswith(start.removesuffix("…")) for name, start in openings.items())
    assert "report.quotes=false" in text_of(report[1], "//footer")
    private = study_texts(with_imitations(), ["delta"], report={"quotes": False})
    assert len(private.tables["habits"]) and not {"openings", "habit_lines"} & private.tables.keys()


def test_a_pass_that_another_author_shares_is_not_counted(imitated):
    rows = imitated.tables["scorecard"].query("generator == 'twin'")
    assert "twin as Ann come as near" in said(imitated, scorecard=rows)
    assert "as near" not in said(imitated, scorecard=rows.assign(verdict="blind"))


def test_every_figure_is_saved(report):
    stems = "scorecard_distances scorecard_shares transfer transfer_confusion "
    stems += "attribution attribution_groups attribution_confusion attribution_maps"
    assert set(stems.split()) <= {path.stem for path in (report[0] / "figures").glob("*.png")}


def test_the_findings_quote_the_scores_by_work(imitated):
    summary, scores = imitated.tables["attribution_summary"], imitated.tables["transfer"]
    summary = summary.assign(balanced_accuracy=summary["folds"].map({"random": 0.99, "work": 0.616}))
    by_split = scores["split"].map({"held_out": 0.81, "held_out_random": 0.99, "transfer": 0.42})
    text = said(
        imitated,
        attribution_summary=summary,
        transfer=scores.assign(accuracy=by_split, balanced_accuracy=by_split),
    )
    assert "sorts texts into 4 groups with a balanced accuracy of 62% with whole works held out" in text
    assert "balanced accuracy of 81%" in text
    assert "42% of twin's imitations" in text
    assert "reliably better" not in text
    assert "No set is reliably better" in said(imitated, attribution_summary=summary.assign(balanced_low=0.2))


def test_a_lone_book_does_not_cost_the_others_their_fair_test(tmp_path):
    lone = write([taste(7)], 10, 5, author="Zed", work="only")
    results = study_texts(table([*novels(), lone]), analyses=["transfer", "attribution"])
    opening = text_of(page(results, tmp_path), "//*[@id='findings']")
    assert "with whole works held out" in opening
    assert "on works that it has not seen" in opening
    assert "leaves 1 group untested" in opening
    assert "leaves 1 author untested" in opening


def test_one_book_an_author_is_not_passed_off_as_a_fair_test(tmp_path):
    imitations = write([taste(1)], 10, 5, author="Ann", generator="<b>llm</b>", strategy="$x^$")
    results = study_texts(table([*novels(works=1), imitations]), analyses=["transfer", "attribution"])
    document = page(results, tmp_path)
    opening = text_of(document, "//*[@id='findings']")
    assert "cannot be set against their author's other works" in opening
    assert "gets no score on their own texts" in opening
    assert "no telling whether a random forest can tell the groups apart" in opening
    assert "A random forest sorts" not in opening
    assert "random" in set(results.tables["attribution_summary"]["folds"])
    assert "also seen LLM texts take" not in text_of(document, "//*[@class='card']")
    preset = replace(results, run=results.run | {"config": results.run["config"] | {"study": "mikros2025"}})
    assert "in the paper's random folds, with each book on both sides" in said(preset)
    assert document.xpath("//*[@class='card']/h3/text()") == ["<b>llm</b> [$x^$] as Ann"]
