"""Sections that are made while the run goes on are those that its finished results give."""

import multiprocessing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stylescope import load_results, save_results
from stylescope.analyses import Analysis, style
from stylescope.report.kept_figures import KeptFigures
from stylescope.runtime.forking import spare_cores

pytestmark = pytest.mark.skipif(not spare_cores(), reason="needs Linux and two cores")
WORDS = ["run", "texts.csv", "--vectors", "a.npz", "--vectors", "b.npz", "--features", "features.csv"]
WORDS += ["cache=null", "seeds=2", "--out", "out"]


@pytest.fixture(autouse=True)
def corpus(command, monkeypatch):
    """Twenty sources, each rewritten in two styles, with their texts withheld."""
    monkeypatch.setattr("stylescope.pipeline.drawing_ahead.spare_cores", lambda: 1)
    rows = [(f"s{number}", "Source", "", "") for number in range(20)]
    rows += [(f"{author}{number}", author, "", "") for author in "AB" for number in range(20)]
    rows += [(f"as {author}{number}", author, "llm", f"s{number}") for author in "AB" for number in range(20)]
    table = pd.DataFrame(rows, columns=["id", "author", "generator", "source"]).assign(text="")
    table.to_csv("texts.csv", index=False)
    random = np.random.default_rng(0)
    table[["id"]].assign(words=100, feature=random.normal(size=100)).to_csv("features.csv", index=False)
    for model in "ab":
        np.savez(f"{model}.npz", ids=list(table["id"]), vectors=random.normal(size=(100, 8)))


def report_files(folder):
    return {path.name: path.read_bytes() for path in [folder / "report.html", *folder.glob("figures/*")]}


def note(*words):
    with Path("made.txt").open("a") as file:  # A file, since other processes write too.
        print(*words, file=file)


def test_the_report_is_the_same_and_nothing_in_it_is_made_twice(command, monkeypatch):
    begun_elsewhere = multiprocessing.Event()

    def sections(analysis, study, make=Analysis.sections):
        if multiprocessing.current_process().daemon:
            begun_elsewhere.set()
        note(f"{analysis.name}/{'late' if 'style' in study.tables else 'early'}")
        return make(analysis, study)

    def probe_features(*arguments, probe=style.probe_features):
        assert begun_elsewhere.wait(60)
        return probe(*arguments)

    def add(kept, drawn, lasting, add=KeptFigures.add):
        note(*drawn)
        add(kept, drawn, lasting)

    with monkeypatch.context() as patch:
        patch.setattr(Analysis, "sections", sections)
        patch.setattr(style, "probe_features", probe_features)
        patch.setattr(KeptFigures, "add", add)
        assert command(*WORDS)[0] == 0
    made, results = Path("made.txt").read_text().split(), load_results("out")
    assert len(made) == len(set(made))
    assert {"ranking", "map_models"} <= results.figures.keys() <= set(made)
    assert {"maps/early", "sensitivity/early", "style/late"} <= set(made)
    assert not {"maps/late", "sensitivity/late"} & set(made)

    save_results(results, "again")
    assert report_files(Path("out")) == report_files(Path("again"))


def test_a_failure_ahead_costs_only_time(command, monkeypatch):
    monkeypatch.setattr("stylescope.pipeline.drawing_ahead.Study", lambda tables, run: None)
    assert command(*WORDS)[0] == 0
    assert {"map.png", "purity.png", "style.png"} <= report_files(Path("out")).keys()
