"""The command as users run it, and its report."""

import json
import sys
from pathlib import Path

import pandas as pd
import pytest
from lxml import html

from stylescope import cli
from support.voices import library, write

QUICK = ["weights.predictability=0", "weights.embedding=0", "language=en", "cache=null"]


@pytest.fixture
def detect(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    library().to_csv("corpus.csv", index=False)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["stylescope", "detect", *words, *QUICK, "--out", "out"])
        with pytest.raises(SystemExit) as end:
            cli.main()
        return end.value.code, *capsys.readouterr()

    return run


def written():
    return pd.read_csv("out/tables/detection.csv", index_col="id"), html.parse("out/report.html").getroot()


def test_a_folder_of_files_gives_tables_figures_and_a_report(detect):
    Path("asked").mkdir()
    Path("asked/Ann_letter.txt").write_text(write("llm", 900))
    Path("asked/mystery.txt").write_text(write("Bo", 200), encoding="utf-16")
    status, out, err = detect("corpus.csv", "asked")
    assert status == 0 and "1 reads as an LLM" in out and "no genuine text by" not in err
    table, page = written()
    assert table["author"].tolist() == ["Ann", "Bo"] and table.at["Ann_letter", "verdict"] == "imitation"
    record = json.loads(Path("out/run.json").read_text())
    assert all(Path("out", name).stat().st_size for name in record["files"])
    assert {f"figures/detection_{name}.png" for name in ("candidates", "scores", "features", "rolling")} < {
        *record["files"]
    }
    assert "evidence, not proof" in page.get_element_by_id("findings").text_content()
    assert "Word length" in page.get_element_by_id("signs").text_content()
    assert "known to fail" in page.get_element_by_id("limits").text_content()


def test_hundreds_of_texts_without_authors_make_a_small_page_and_stay_text(detect):
    texts = [write("llm" if n % 3 else "Ann", 100, n) for n in range(220)]
    pd.DataFrame({"id": [f"=<script>$x${n}" for n in range(220)], "text": texts}).to_csv(
        "asked.csv", index=False
    )
    assert detect("corpus.csv", "asked.csv", "author=Ann")[0] == 0
    table, page = written()
    assert len(table) == 220 and table.index[0] == "'=<script>$x$0"
    assert not page.xpath("//script") and Path("out/report.html").stat().st_size < 500_000


def test_one_short_file_is_undecided(detect):
    Path("note.txt").write_text("Too short to tell.")
    status, out, _ = detect("corpus.csv", "note.txt")
    assert status == 0 and "shorter than 50 words" in " ".join(out.split())
    assert written()[0]["verdict"].tolist() == ["undecided"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["corpus.csv"], "Give two paths"),
        (["corpus.csv", "missing.txt"], "no file or folder 'missing.txt'"),
        (["corpus.csv", "odd.csv"], "questioned.columns.text"),
        (["corpus.csv", "corpus.csv", "false_accusation=0.1"], "Did you mean 'false_accusations'"),
    ],
)
def test_bad_input_ends_with_status_2(detect, words, message):
    Path("odd.csv").write_text("id,body\n1,some words\n")
    status, _, err = detect(*words)
    assert status == 2 and message in err and not Path("out").exists()
