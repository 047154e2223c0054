"""What a notebook shows of results, and their figures outside the report."""

from dataclasses import replace
from io import BytesIO

import matplotlib
import pytest

from stylescope import run_study
from support.corpora import planted_corpus, rewriting_table

# Matplotlib would fail to read this name as mathematics.
DOLLARS = r"$\nonsense{$"


@pytest.fixture(scope="module")
def results():
    corpus = planted_corpus(rewriting_table(n=8, authors=["<script>", DOLLARS], llms=["x"]))
    corpus = replace(corpus, name="<i>Mine", description="<u>", warnings=("Mind <b>.",))
    return run_study(corpus, seeds=1, models="keen", inference={"bootstraps": 100}, cache=None)


def png(figure):
    file = BytesIO()
    figure.canvas.print_figure(file, format="png", dpi=40)  # as a notebook with pyplot does
    return file.getvalue()


def test_the_repr_is_one_line(results):
    assert repr(results).startswith(f"<Results for '<i>Mine' (40 texts): {len(results.tables)} tables, ")
    assert len(repr(results)) < 80


def test_the_summary_has_the_findings_and_names_and_escapes_the_users_text(results):
    page = results._repr_html_()
    assert page.count("<li>") == len(results.findings) + len(results.run["warnings"])
    assert all(name in page for name in [*results.tables, *results.figures, "Mind &lt;b&gt;."])
    assert not any(tag in page for tag in ("<script>", "<i>", "<u>", "<b>"))


def test_figures_show_and_save_whatever_the_names(results, tmp_path):
    for name, figure in results.figures.items():
        figure.savefig(tmp_path / f"{name}.pdf")
        assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert results.figures["map"]._repr_png_().startswith(b"\x89PNG")
    assert results.figures["map"].canvas.manager is None


def test_a_figure_keeps_its_look_under_the_users_settings(results):
    usual = png(results.figures["dispersion"])
    mine = {"font.size": 20, "text.color": "red", "axes.grid": True, "font.sans-serif": ["STIXGeneral"]}
    with matplotlib.rc_context(mine):
        assert png(results.figures["dispersion"]) == usual
        assert matplotlib.rcParams["font.size"] == 20


def test_each_lookup_gives_a_figure_of_its_own(results):
    assert results.figures["map"] is not results.figures["map"]
    assert results.figures.get("absent") is None
