"""Names in any script, on the page and in figures."""

import re
import warnings
from io import BytesIO

import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from stylescope.report import drawing, fonts
from stylescope.report.dot_chart import dot_chart
from stylescope.report.page import Report
from stylescope.report.saving import save_figures
from stylescope.report.section import Section, notices
from stylescope.report.study import Study
from stylescope.report.wording import shorten

NO_FONTS_LETTERS = "\U00018b00\U00018b01"  # Khitan


def chart(*labels):
    marks = pd.DataFrame({"row": range(len(labels)), "value": 0.5, "panel": labels[0], "series": "s"})
    return dot_chart(marks, labels, "r")


def test_only_the_name_runs_backwards(tmp_path):
    names = ["A&B\u202eCy", "עגנון", "محفوظ"]
    groups = pd.DataFrame({"group": names, "author": names})
    corpus = {"name": "My\u202ebooks", "texts": 3, "description": ""}
    run = {"models": {}, "sampling": {}, "corpus": corpus, "date": "2026-01-01", "notes": [], "alerts": []}
    run["warnings"] = ["'x\u202e.txt' is empty."]
    found = Section("", None, findings=[f"{', '.join(names)} (0.45) differ."])
    report = Report(Study({"groups": groups}, run), [found, *notices(run)])
    assert report.findings == [
        "\u2068A&B\u202eCy\u202c\u2069, \u2068עגנון\u2069, \u2068محفوظ\u2069 (0.45) differ."
    ]
    report.write(tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    isolated = {"My\u202ebooks\u202c", "A&amp;B\u202eCy\u202c", "x\u202e.txt\u202c", *names[1:]}
    assert set(re.findall("\u2068(.*?)\u2069", page)) == isolated
    assert "\u202e" not in re.sub("\u2068.*?\u2069", "", page)


def test_a_label_keeps_its_parts_in_order():
    assert shorten("Ann\u202eBo") == "AnnBo"
    assert shorten(f"{shorten('עגנון')}: {shorten('מודל')}").strip("\u200e") == "עגנון\u200e: \u200eמודל"


@pytest.fixture
def new_font(tmp_path, monkeypatch):
    """A font with Chinese and Tangut letters, installed since Matplotlib last listed the fonts."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((500, 800))
    pen.lineTo((1000, 0))
    pen.closePath()
    builder, glyphs = FontBuilder(1000), [".notdef", "letter"]
    builder.setupGlyphOrder(glyphs)
    builder.setupCharacterMap(dict.fromkeys(map(ord, "鲁迅\U00017000"), "letter"))
    builder.setupGlyf(dict.fromkeys(glyphs, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Wedge", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "wedge.ttf")
    own = [font for font in font_manager.fontManager.ttflist if font.name.startswith(("DejaVu", "Last"))]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(tmp_path / "wedge.ttf")])
    fonts.installed_fonts.cache_clear()
    yield "Wedge"
    fonts.installed_fonts.cache_clear()


def test_a_name_gets_an_installed_font_that_has_its_letters(new_font, tmp_path, caplog):
    save_figures({"names": lambda: chart("鲁迅", "\U00017000 Ann")}, tmp_path)
    assert new_font in (tmp_path / "names.svg").read_text(encoding="utf-8")
    with drawing.house_style():
        assert drawing.text_width(["鲁迅"]) == pytest.approx(2 * drawing.FONT_SIZE / 72, rel=0.02)
        figure = chart("鲁迅")
    with warnings.catch_warnings(action="error"):  # Matplotlib warns of each box that it draws.
        figure.savefig(BytesIO(), format="png")
    assert not caplog.messages


def test_letters_that_no_font_has_are_named_once(new_font, tmp_path, caplog):
    save_figures(dict.fromkeys("ab", lambda: chart(f"1 {NO_FONTS_LETTERS}", "Bo")), tmp_path)
    (message,) = caplog.messages
    assert f"No installed font has the letters of '{NO_FONTS_LETTERS}'," in message
