"""The tutorial's commands give what it shows, and the notebook runs."""

import html
import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from stylescope import cli

ROOT = Path(__file__).parents[2]
# A command, then perhaps what it prints, or a quotation from its report before the next heading.
STEP = re.compile(r"```sh\nstylescope (?P<command>[^\n]*)\n```\n(?P<rest>.*?)(?=\n## )", re.DOTALL)
STEPS = STEP.findall((ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"))
SMALL_STUDY = ["analyses=style", "language=la"]  # Latin needs no spaCy pipeline.


@pytest.fixture(autouse=True)
def examples(in_a_folder_of_its_own):
    shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("stylescope-*"))


def on_one_line(text):
    return " ".join(text.split())


def test_every_command_of_the_tutorial_is_a_step():
    commands = re.findall(r"^stylescope (.*)", (ROOT / "docs" / "tutorial.md").read_text("utf-8"), re.M)
    assert commands == [command for command, _ in STEPS] != []


@pytest.mark.parametrize(("command", "rest"), STEPS, ids=[command for command, _ in STEPS])
def test_a_step_gives_what_the_tutorial_shows(command, rest, embedded, monkeypatch, capsys):
    small = SMALL_STUDY if command == "run" else []
    monkeypatch.setattr(sys, "argv", ["stylescope", *shlex.split(command), *small])
    with pytest.raises(SystemExit) as end:
        cli.main()
    printed, errors = capsys.readouterr()
    assert end.value.code == 0, errors
    for shown in re.findall(r"```text\n(.*?)```", rest, re.DOTALL):
        assert on_one_line(shown) in on_one_line(printed)
    for named in re.findall(r"`([\w-]+/report\.html)`", rest):
        assert Path(named).is_file()
    for quoted in re.findall(r"^> (.*)", rest, re.M):
        page = Path("stylescope-results/report.html").read_text(encoding="utf-8")
        assert quoted in on_one_line(html.unescape(page))


def test_the_notebook_runs_and_is_kept_without_outputs(monkeypatch):
    monkeypatch.chdir("examples")
    cells = json.loads(Path("first_study.ipynb").read_text(encoding="utf-8"))["cells"]
    names = {}
    for cell in cells:
        if cell["cell_type"] == "code":
            assert cell["outputs"] == [] and cell["execution_count"] is None
            exec("".join(cell["source"]), names)
    nearest = names["found"].tables["detection"].set_index("id")["nearest"]
    assert nearest.to_dict() == {"diary": "Laconic", "letter": "Ornate", "note": "Chatty"}
    assert Path("stylescope-results/report.html").is_file()
