"""The wheel and a git URL, installed outside the checkout, hold all that a run needs."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
SHIPPED = {
    "engine/stylescope": "stylescope",
    "kernels/stylescope_kernels": "stylescope_kernels",
    "conf": "stylescope/conf",
}


def pip(command, *arguments):
    subprocess.run([sys.executable, "-m", "pip", command, "--quiet", "--no-deps", *arguments], check=True)


@pytest.fixture(scope="module", params=["wheel", pytest.param("git", marks=pytest.mark.slow)])
def site(request, tmp_path_factory):
    """A folder with stylescope alone installed in it."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        pip("wheel", "--wheel-dir", folder, ROOT)
        (source,) = folder.glob("*.whl")
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs a git checkout")
    pip("install", "--target", folder / "site", source)
    return folder / "site"


def test_data_files_are_shipped(site):
    wanted = {
        Path(inside, path.relative_to(ROOT / source))
        for source, inside in SHIPPED.items()
        for path in (ROOT / source).rglob("*.*")
        if path.suffix != ".py" and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    assert {".yaml", ".jsonl", ".cu", ".csv"} <= {path.suffix for path in wanted}
    assert any("report" in path.parts for path in wanted)
    assert [path for path in sorted(wanted) if not (site / path).is_file()] == []
    assert not (site / "kernels").exists(), "transformers imports a package of that name"


@pytest.mark.slow
def test_a_study_runs_outside_the_checkout(site, tmp_path):
    random = np.random.default_rng(0)
    ids = pd.Index([f"text{number}" for number in range(40)], name="id")
    vectors = random.normal(size=(40, 8)) + np.repeat([0, 20], 20)[:, None]
    corpus = {"text": [f"This is {name}." for name in ids], "author": ["A"] * 20 + ["B"] * 20}
    pd.DataFrame(corpus, ids).to_csv(tmp_path / "corpus.csv")
    pd.DataFrame(vectors, ids).add_prefix("d").to_csv(tmp_path / "vectors.csv")
    pd.DataFrame({"pace": random.normal(size=40)}, ids).to_csv(tmp_path / "features.csv")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}

    where = (
        "import json, stylescope as a, stylescope_kernels as b; print(json.dumps([a.__file__, b.__file__]))"
    )
    files = json.loads(subprocess.check_output([sys.executable, "-c", where], **outside))
    assert all(Path(file).is_relative_to(site) for file in files)

    arguments = "run corpus.csv --features features.csv --vectors toy=vectors.csv --out out"
    overrides = ["spaces=[full]", "cache=null"]
    subprocess.run([site / "bin" / "stylescope", *arguments.split(), *overrides], check=True, **outside)
    assert "toy" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    purity = pd.read_csv(tmp_path / "out" / "tables" / "purity.csv")
    assert purity.query("model == 'toy'")["purity"].tolist() == [1]


@pytest.mark.parametrize("with_rapids", [False, True])
def test_every_dependency_is_pinned_within_its_bounds(with_rapids):
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    if with_rapids:
        lines = [line.removeprefix("# rapids: ") for line in lines]
    else:
        del extras["rapids"]
    pairs = (line.split("==") for line in reversed(lines) if line and not line.startswith("#"))
    pins = {canonicalize_name(name): version for name, version in pairs}
    for group in (project["dependencies"], *extras.values()):
        for requirement in map(Requirement, group):
            if requirement.name != project["name"]:
                assert pins[canonicalize_name(requirement.name)] in requirement.specifier
