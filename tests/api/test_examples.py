"""The manual's Python examples run, and so do those of the first release's manual."""

import re
from functools import partial
from pathlib import Path

import pytest

import stylescope
from support import voices

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"
FIRST_RELEASE = r"""
import stylescope

corpus = stylescope.load_corpus("novels/")  # or a table, a DataFrame, "stylogen"; nothing for the sample
results = stylescope.run_study(corpus, seeds=10, spaces=["full", "umap3"], umap={"neighbors": 20})
results.tables["sensitivity"]  # a DataFrame for each file of tables/
results.run["warnings"]  # what goes in run.json
stylescope.save_results(results, "results/")

from stylescope.corpus import chunk_corpus, load_corpus, summary

corpus = chunk_corpus(load_corpus("my-corpus"), "auto")  # load_corpus also takes a DataFrame
print(summary(corpus), *corpus.notes, *corpus.warnings, sep="\n")

results = stylescope.detect_imitations("novels/", "letter.txt", author="Shelley")
results.tables["detection"]
stylescope.save_results(results, "found")
"""


@pytest.fixture(autouse=True)
def surroundings(embedded, monkeypatch):
    """The files that the examples name, and defaults that need neither a real model nor much time."""
    for folder in ("novels", "my-corpus"):
        Path(folder).mkdir()
        for author, voice in [("Shelley", "Ann"), ("Austen", "Bo")]:
            for work in range(2):
                Path(folder, f"{author}_{work}.txt").write_text(voices.write(voice, 3200, work))
    Path("letter.txt").write_text(voices.write("Ann", 200, 9))
    quick = {"language": "la", "analyses": "sensitivity", "inference": {"bootstraps": 100}}
    monkeypatch.setattr(stylescope, "run_study", partial(stylescope.run_study, **quick))
    monkeypatch.setattr(
        stylescope, "detect_imitations", partial(stylescope.detect_imitations, **voices.QUICK)
    )


def test_the_manuals_examples_run():
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)), names)
    assert Path("map.pdf").is_file() and Path("results/report.html").is_file()
    assert names["layouts"].shape == (30, 24, 2)
    assert set(names["results"].tables["sensitivity"]["feature"]) == {"commas"}
    assert len(names["verdicts"].tables["detection"]) == 1


def test_the_first_releases_examples_run(capsys):
    exec(FIRST_RELEASE, {})
    assert Path("results/tables/sensitivity.csv").is_file() and Path("found/tables/detection.csv").is_file()
    assert "Shelley" in capsys.readouterr().out
