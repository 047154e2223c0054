"""A new analysis takes one folder and one line in the registry. `toy/` is added so to a copy of the code."""

import json
import os
import shutil
import subprocess
import sys
from difflib import ndiff
from pathlib import Path

import pandas as pd
import pytest
import yaml
from lxml import html

from support.studies import text_of

ROOT = Path(__file__).parents[2]
REGISTRY, TOY = "engine/stylescope/pipeline/registry.py", "engine/stylescope/analyses/toy"
CORPUS = pd.DataFrame(
    {
        "text": ["The old harbour slept.", "We saw it go.", "Nothing remains, nothing at all."],
        "author": ["Ann", "Ann", "Bo"],
    }
)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    for folder in ("engine", "conf"):
        shutil.copytree(ROOT / folder, root / folder)
    shutil.copytree(Path(__file__).with_name("toy"), root / TOY)
    registry = (root / REGISTRY).read_text(encoding="utf-8")
    (root / REGISTRY).write_text(
        registry.replace('"profile",\n', '"profile",\n    "toy",\n'), encoding="utf-8"
    )
    CORPUS.to_csv(root / "corpus.csv", index=False)
    return root


def run_command(root, *words):
    """Return the ended process of `stylescope run`, with the copied engine in place of the installed one."""
    environment = os.environ | {"PYTHONPATH": f"{root / 'engine'}{os.pathsep}{ROOT / 'kernels'}"}
    command = [sys.executable, "-c", "from stylescope.cli import main; main()", "run", "corpus.csv"]
    command += ["analyses=[toy]", "backend=cpu", "cache=null", *words]
    return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def out(copy):
    """The results for words of 5 letters, in `0`, and for words of 20, of which there are none, in `1`."""
    ended = run_command(copy, "--multirun", "toy.letters=5,20", "--out", "out")
    assert ended.returncode == 0, ended.stderr
    return copy / "out"


def sources(root):
    paths = (path for folder in ("engine", "conf") for path in (root / folder).rglob("*"))
    files = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in files}


def test_it_takes_one_folder_and_one_line(copy):
    before, after = sources(ROOT), sources(copy)
    assert after.keys() - before.keys() == {
        f"{TOY}/{name}" for name in ("__init__.py", "report.py", "toy.html")
    }
    assert [name for name in before if after[name] != before[name]] == [REGISTRY]
    lines = ndiff(before[REGISTRY].splitlines(), after[REGISTRY].splitlines())
    assert [line.split() for line in lines if not line.startswith(" ")] == [["+", '"toy",']]


def test_its_table_is_saved_and_its_run_recorded(out):
    assert pd.read_csv(out / "0/tables/toy.csv").to_dict("list") == {
        "group": ["Ann", "Bo"],
        "words": [8, 5],
        "long_words": [2, 3],
        "share": [0.25, 0.6],
    }
    run = json.loads((out / "0/run.json").read_text())
    assert (run["analyses"], run["config"]["toy"]) == (["toy"], {"letters": 5})


def test_the_page_has_its_section_finding_figure_and_method(out):
    page = html.parse(out / "0/report.html").getroot()
    assert text_of(page, "//*[@id='toy']/h2") == text_of(page, "//nav//a[@href='#toy']") == "Long words"
    assert text_of(page, "//*[@id='findings']//li") == "Long words are most common in Bo (60% of the words)."
    assert page.xpath("//*[@id='toy']//img/@alt") == ["The share of long words in each group"]
    assert {path.name for path in (out / "0/figures").iterdir()} == {
        f"toy_shares.{kind}" for kind in ("svg", "png", "pdf")
    }
    assert "Words of 5 letters or more were counted as long." in text_of(page, "//*[@id='methods']")


def test_its_check_skips_it_with_the_reason(out):
    run = json.loads((out / "1/run.json").read_text())
    assert run["analyses"] == []
    assert run["warnings"] == ["Toy was skipped: no word has 20 letters. Lower toy.letters."]
    assert not (out / "1/tables/toy.csv").exists()
    assert not html.parse(out / "1/report.html").xpath("//*[@id='toy']")


def test_its_option_is_among_the_settings(copy):
    assert yaml.safe_load(run_command(copy, "--cfg", "job").stdout)["toy"] == {"letters": 7}


def test_a_value_beyond_its_limit_is_refused(copy):
    ended = run_command(copy, "toy.letters=1")
    assert ended.returncode == 2
    assert ended.stderr.startswith("Error: toy.letters=1")
