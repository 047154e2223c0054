"""What a run shows before it ends."""

import time
from pathlib import Path

import numpy as np
import pytest

from stylescope import InputError, load_results
from stylescope.cli import terminal
from stylescope.report.kept_figures import KeptFigures
from support import voices

TEXTS = voices.library(["Ann", "Bo"], works=3, words=100)
WORDS = ["run", "texts.csv", "language=en", "cache=null", "spaces=full", "--out", "out"]
FINISHES = ["analyses=[delta,purity]", "--vectors", "mine=vectors.npz"]
FAILS = ["analyses=[delta,purity]", "models=voyage-2"]  # for want of a key, once Delta is done
INTERIM = Path("out/unfinished.html")


@pytest.fixture
def run(command, monkeypatch):
    monkeypatch.delenv("VOYAGE_API_KEY", raising=False)
    TEXTS.to_csv("texts.csv", index=False)
    np.savez("vectors.npz", ids=list(TEXTS["id"]), vectors=np.random.default_rng(0).normal(size=(6, 4)))
    return lambda words: command(*WORDS, *words)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_findings_and_a_marked_page_outlast_a_failing_model_and_give_way_to_the_results(run, monkeypatch):
    status, _, told = run(FAILS)
    assert status == 2 and told.index("Finding: ") < told.index(str(INTERIM)) < told.index("Error: ")
    assert list(contents("out")) == [Path(INTERIM.name)]
    page = INTERIM.read_text(encoding="utf-8")
    assert "<title>UNFINISHED" in page and "Unfinished results." in page and "Delta" in page
    with pytest.raises(InputError):
        load_results("out")

    def add_and_list(kept, new, lasting, add=KeptFigures.add):
        with Path("drawn.txt").open("a") as drawn:  # A file, since the page is written by another process.
            print(*new, file=drawn)
        add(kept, new, lasting)

    monkeypatch.setattr(KeptFigures, "add", add_and_list)
    assert run(FINISHES)[0] == 0 and not INTERIM.exists()
    assert sorted(Path("drawn.txt").read_text().split()) == sorted(load_results("out").figures)
    assert "nfinished" not in Path("out/report.html").read_text(encoding="utf-8")

    finished = contents("out")
    assert run(FAILS)[0] == 2
    assert contents("out") == finished | {Path(INTERIM.name): INTERIM.read_bytes()}


def test_someone_elses_page_of_that_name_is_left_alone(run):
    INTERIM.parent.mkdir()
    INTERIM.write_text("mine")
    status, _, told = run(FINISHES)
    assert (status, INTERIM.read_text()) == (0, "mine") and INTERIM.name not in told


@pytest.mark.parametrize("forking", [True, False])
def test_a_page_that_cannot_be_made_does_not_cost_the_results(run, monkeypatch, forking):
    if not forking:
        monkeypatch.setattr("stylescope.runtime.forking.spare_cores", lambda: 0)
    monkeypatch.setattr("stylescope.pipeline.interim.notices", lambda run: 1 / 0)
    status, _, told = run(FINISHES)
    assert status == 0 and INTERIM.name not in told and "purity" in load_results("out").tables


def test_piped_output_has_a_few_plain_lines_with_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "FIRST_LINE_SECONDS", 0.02)
    with terminal.TerminalLog().stage("Counting", 1000) as advance:
        advance(250)
        time.sleep(0.2)
    *lines, last = capsys.readouterr().err.splitlines()
    assert 1 <= len(lines) < 10 and lines[0].startswith("Counting: 25%, about ") and last.endswith(" s")
