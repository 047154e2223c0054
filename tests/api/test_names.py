"""The top-level names, their help, and calls that do not fit."""

import ast
import pickle
import pydoc
import subprocess
import sys
from dataclasses import is_dataclass
from importlib.metadata import version
from pathlib import Path

import pytest

import stylescope
from stylescope import InputError
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.pipeline.config import Config
from stylescope.runtime.options import each_setting

FUNCTIONS = [name for name in stylescope.__all__ if name.islower()]


def test_importing_and_completing_load_nothing():
    code = (
        "import sys, stylescope; dir(stylescope); stylescope.__version__; "
        "print([name for name in sys.modules if name.startswith(('numpy', 'pandas', 'stylescope.'))])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_dir_help_and_editors_see_the_same_names():
    imports = ast.walk(ast.parse(Path(stylescope.__file__).read_text()))
    for_editors = {node.asname for node in imports if isinstance(node, ast.alias) and node.asname}
    assert {name for name in dir(stylescope) if not name.startswith("_")} == for_editors
    assert {"chunk_corpus", "summary", "load_results", "embed", "project"} <= for_editors
    assert stylescope.__version__ == version("stylescope")
    page = pydoc.plain(pydoc.render_doc(stylescope))
    assert all(f" {name}(" in page for name in for_editors)


@pytest.mark.parametrize(
    ("name", "defaults"), [("run_study", Config()), ("detect_imitations", DetectConfig())]
)
def test_help_explains_every_setting(name, defaults):
    page = " ".join(getattr(stylescope, name).__doc__.split())
    for key, declared, value in each_setting(defaults):
        if not is_dataclass(value):
            assert f" {key}=" in page
            assert declared.metadata["description"][1:] in page
            assert ", ".join(declared.metadata.get("choices", ())) in page


def test_help_gives_defaults_and_limits_and_only_the_keys_that_apply():
    assert "umap.neighbors=15\n" in stylescope.run_study.__doc__
    assert "At least 2 and at most 1,000." in stylescope.run_study.__doc__
    assert "long_texts='window'" in stylescope.embed.__doc__
    assert "dask.workers=None" in stylescope.project.__doc__
    assert "embedding.precision" not in stylescope.project.__doc__


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_call_that_does_not_fit_is_an_input_error(name):
    function = getattr(stylescope, name)
    with pytest.raises(InputError, match=f"help.stylescope.{name}"):
        function(*range(9))
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize(
    ("name", "arguments", "typed", "meant"),
    [
        ("load_corpus", [], "metdata", "metadata"),
        ("chunk_corpus", [None], "chunk_word", "chunk_words"),
        ("load_results", [], "foldr", "folder"),
        ("run_study", [], "seed", "seeds"),
        ("run_study", [], "vector", "vectors"),
        ("detect_imitations", [None, "A text."], "autor", "author"),
        ("embed", ["A text."], "models", "model"),
        ("project", [[[0]]], "n_neighbors", "neighbors"),
    ],
)
def test_a_misspelt_keyword_gets_a_suggestion(name, arguments, typed, meant):
    with pytest.raises(InputError, match=f"'{typed}'. Did you mean .*'{meant}'"):
        getattr(stylescope, name)(*arguments, **{typed: 1})
