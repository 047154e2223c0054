"""Figures on disk, and what keeps them from being drawn again."""

from functools import partial

import pandas as pd
import pytest
from PIL import Image
from pypdfium2 import PdfDocument

from stylescope.report.dot_chart import dot_chart
from stylescope.report.drawing import Chart
from stylescope.report.kept_figures import KeptFigures
from stylescope.report.looks import Palette
from stylescope.report.saving import save_figures


def chart(value):
    marks = pd.DataFrame({"row": [0], "value": value, "panel": "p", "series": ""})
    return {"dots": partial(dot_chart, marks, ["Brontë"], "r")}


def test_a_figure_is_drawn_again_only_for_other_data(tmp_path, monkeypatch):
    kept, passing = KeptFigures(tmp_path / "cache"), KeptFigures()
    first = save_figures(chart(0.5), tmp_path, kept)
    assert save_figures(chart(0.5), tmp_path, passing) == first
    with PdfDocument(tmp_path / "dots.pdf") as pdf, Image.open(tmp_path / "dots.png") as png:
        assert "Brontë" in pdf[0].get_textpage().get_text_range()
        assert (pdf[0].get_width() / 72, png.width / 300) == pytest.approx((7.2, 7.2))
    monkeypatch.delattr(Chart, "in_inches")
    for again in (passing, KeptFigures(tmp_path / "cache")):
        assert save_figures(chart(0.5), tmp_path / "again", again) == first
    assert (tmp_path / "again/dots.png").read_bytes() == (tmp_path / "dots.png").read_bytes()
    with pytest.raises(AttributeError):
        save_figures(chart(0.5000001), tmp_path, kept)


def test_imitations_take_their_authors_colour_and_no_two_groups_look_alike():
    rows = [(f"{author} {llm}", f"A{author}", llm) for llm in ("x", "", "y") for author in range(16)]
    palette = Palette(pd.DataFrame([*rows, ("x", "", "x")], columns=["group", "author", "generator"]))
    assert all(palette.group(group).colour == palette.author(author).colour for group, author, _ in rows)
    assert len({palette.author(author).colour for _, author, _ in rows}) == 16
    assert len({palette.group(group) for group, _, _ in [*rows, ("x", "", "")]}) == 49
