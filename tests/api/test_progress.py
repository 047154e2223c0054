"""What a notebook and a script are shown."""

import sys
from types import SimpleNamespace

import pytest

from stylescope import embed, load_corpus, run_study
from stylescope.api import progress
from support import voices

FRAME = voices.library(["Ann", "Bo", "Cy"], works=2, words=100)


@pytest.fixture
def notebook(monkeypatch):
    """Stands in for a kernel. This lists the outputs, each with all that it has shown in turn."""
    outputs = []

    class DisplayHandle(list):
        def display(self, content, raw):
            outputs.append(self)
            self.update(content, raw)

        def update(self, content, raw):
            self.append(content["text/html"])

    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    )
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(DisplayHandle=DisplayHandle))
    return outputs


def test_a_notebook_shows_each_message_once_and_progress_in_one_output(notebook, capsys):
    run = run_study(FRAME, analyses="delta").run
    printed = capsys.readouterr()
    assert run["notes"] and printed.out.splitlines() == [f"Note: {note}" for note in run["notes"]]
    assert run["warnings"] and printed.err.splitlines() == [f"Warning: {text}" for text in run["warnings"]]
    (shown,) = notebook
    assert any("Measuring Delta" in html for html in shown) and shown[-1] == ""


def test_loading_shows_how_the_corpus_was_read(notebook, capsys):
    corpus = load_corpus(FRAME.drop(columns="id"))
    assert capsys.readouterr().out == f"Note: {corpus.notes[0]}\n"


@pytest.mark.parametrize(("seconds", "counted"), [(-1, True), (3600, False)])
def test_steps_are_shown_no_more_often_than_the_limit(notebook, embedded, monkeypatch, seconds, counted):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_UPDATES", seconds)
    embed(FRAME, "e5-small-v2")
    assert any('value="3" max="6"' in html for html in notebook[0]) == counted


@pytest.mark.filterwarnings("error")
def test_a_script_is_told_nothing_that_its_results_hold(capsys, caplog):
    assert run_study(load_corpus(FRAME), analyses="delta").run["warnings"]
    assert (*capsys.readouterr(), caplog.text) == ("", "", "")
