"""Sections that are made while the run goes on are those that its finished results give."""

from pathlib import Path

import numpy as np
import pytest

from stylescope import load_results, save_results
from stylescope.analyses import Analysis
from stylescope.report.kept_figures import KeptFigures
from stylescope.runtime.forking import spare_cores
from support import voices

pytestmark = pytest.mark.skipif(not spare_cores(), reason="needs Linux and two cores")
TEXTS = voices.library(["Ann", "Bo"], works=24, words=60)
WORDS = ["run", "texts.csv", "--vectors", "mine.npz", "language=en", "cache=null", "seeds=2", "--out", "out"]
WORDS += ["analyses=[purity,sensitivity,style]", "features=[Letters,Entropy]"]


@pytest.fixture(autouse=True)
def corpus(command):
    TEXTS.to_csv("texts.csv", index=False)
    np.savez("mine.npz", ids=list(TEXTS["id"]), vectors=np.random.default_rng(0).normal(size=(48, 8)))


def report_files(folder):
    return {path.name: path.read_bytes() for path in [folder / "report.html", *folder.glob("figures/*")]}


def note(*words):
    with Path("made.txt").open("a") as file:  # A file, since other processes write too.
        print(*words, file=file)


def test_the_report_is_the_same_and_nothing_in_it_is_made_twice(command, monkeypatch):
    def sections(analysis, study, make=Analysis.sections):
        note(f"{analysis.name}/{'late' if 'style' in study.tables else 'early'}")
        return make(analysis, study)

    def add(kept, drawn, lasting, add=KeptFigures.add):
        note(*drawn)
        add(kept, drawn, lasting)

    with monkeypatch.context() as patch:
        patch.setattr(Analysis, "sections", sections)
        patch.setattr(KeptFigures, "add", add)
        assert command(*WORDS)[0] == 0
    made, results = Path("made.txt").read_text().split(), load_results("out")
    assert len(made) == len(set(made))
    assert {"maps/early", "sensitivity/early", "style/late", *results.figures} <= set(made)
    assert not {"maps/late", "sensitivity/late"} & set(made)

    save_results(results, "again")
    assert report_files(Path("out")) == report_files(Path("again"))


def test_a_failure_ahead_costs_only_time(command, monkeypatch):
    monkeypatch.setattr("stylescope.pipeline.drawing_ahead.Study", lambda tables, run: None)
    assert command(*WORDS)[0] == 0
    assert {"map.png", "purity.png", "style.png"} <= report_files(Path("out")).keys()
