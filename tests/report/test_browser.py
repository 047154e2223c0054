"""The page in a real browser: wide and narrow, by mouse and keyboard, without scripts, and printed."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from pypdfium2 import PdfDocument

from stylescope import load_corpus, run_study, save_results
from stylescope.report.wording import opening
from support.browser import PROGRAM, open_browser
from support.writers import with_imitations

pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs Chromium or Chrome on the PATH")
MARKUP = "</script><img src=x onerror=alert(1)> "
MAP = "#figure-map"


@pytest.fixture(scope="module")
def texts():
    table = with_imitations().iloc[::2]
    return table.assign(text=table["text"].mask(table["id"] == "t0", MARKUP + table["text"]))


@pytest.fixture(scope="module")
def study(texts, tmp_path_factory):
    vectors = (
        np.random.default_rng(0).normal(size=(len(texts), 8)) + 1.5 * (texts[["author"]] == "Ann").to_numpy()
    )
    corpus = load_corpus(texts, vectors={"m": vectors})
    settings = {"spaces": ["full"], "language": "en", "backend": "cpu", "cache": None}
    results = run_study(corpus, analyses=["purity", "style"], **settings)
    # Any two coordinates make a map, and need no UMAP kernel to be compiled.
    results.tables["map"] = corpus.table[["id", "group"]].assign(model="m", x=vectors[:, 0], y=vectors[:, 1])
    results.tables["ellipses"] = pd.DataFrame(
        {"model": "m", "group": ["Bob"], "author": "Bob", "x": 0, "y": 0, "width": 3, "height": 2, "angle": 0}
    )
    results.tables["openings"] = texts[["id"]].assign(opening=texts["text"].map(opening))
    return results, save_results(results, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with open_browser(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def tab(browser, study):
    browser.open(study[1])
    yield browser
    assert not browser.problems


def pixels_of(tab, colour):
    """Return where the map has a colour, as (x, y) in the window."""
    tab.value(f"document.querySelector('{MAP} img').decode()")
    box, picture = tab.box(f"{MAP} img"), np.asarray(Image.open(BytesIO(tab.screenshot())).convert("RGB"))
    y, x = np.nonzero(np.abs(picture.astype(int) - colour).max(axis=2) < 12)
    inside = (
        (box["left"] < x) & (x < box["left"] + 0.7 * box["width"]) & (box["top"] < y) & (y < box["bottom"])
    )
    return np.column_stack([x, y])[inside]


def test_the_first_screen_has_the_answers_and_no_screen_scrolls_sideways(tab, study):
    for answer in study[0].answers.values():
        assert answer in tab.text(".answers")
    assert tab.value(
        "[...document.querySelectorAll('.answer')].every(p => p.offsetTop + p.offsetHeight < 800)"
    )
    assert tab.box(".answers img")["top"] < 400
    assert study[0].findings[0] not in tab.text("#findings")
    tab.value("document.querySelectorAll('details').forEach(folded => folded.open = true)")
    for width in (1280, 800, 360):
        tab.resize(width, 800)
        assert tab.value("document.documentElement.scrollWidth") <= width


def test_pointing_names_the_mark_and_unticking_hides_its_group(tab, texts):
    tab.value(f"document.querySelector('{MAP}').scrollIntoView()")
    bobs_marks = 0.8 * np.array([0xD5, 0x5E, 0x00]) + 0.2 * 255
    spots = pixels_of(tab, bobs_marks)
    filled = spots[(np.abs(spots[:, None] - spots).max(axis=2) <= 1).sum(axis=1).argmax()].tolist()
    tab.point(*filled)
    name, group, start = tab.text(f"{MAP} .tip").splitlines()
    text = texts.set_index("id").loc[name]
    assert group == text["author"] == "Bob" and text["text"].startswith(start.removesuffix("…"))
    tab.value(f"[...document.querySelectorAll('{MAP} label')].find(l => l.innerText.endsWith('Bob')).click()")
    assert len(pixels_of(tab, bobs_marks)) == 0
    tab.point(filled[0] + 1, filled[1])
    assert "Bob" not in tab.text(f"{MAP} .tip")


def test_the_keyboard_reaches_every_text_and_markup_stays_text(tab, texts):
    while not tab.value(f"document.activeElement.matches('{MAP} .plot')"):
        assert tab.value("document.activeElement.closest('nav') === null")
        tab.press("Tab")
    assert MARKUP in tab.text(f"{MAP} .tip")
    tab.press("ArrowRight")
    assert tab.text(f"{MAP} .name") == "t2"
    tab.press("Tab")
    tab.press(" ")  # hides Ann
    tab.value(f"document.querySelector('{MAP} .plot').focus()")
    assert tab.text(f"{MAP} .group") == "Bob"
    tab.press("ArrowLeft")
    assert tab.text(f"{MAP} .name") == texts["id"].iloc[-1]
    tab.press("Escape")
    assert tab.box(f"{MAP} .tip")["height"] == 0


def test_print_has_the_caveats_and_no_controls(tab):
    with PdfDocument(tab.printed()) as document:
        printed = " ".join(" ".join(page.get_textpage().get_text_range().split()) for page in document)
    assert "Who writes like whom?" in printed and "A model's AUC is how often" in printed
    assert "Untick" not in printed and "Contents" not in printed


def test_without_scripts_only_the_controls_are_missing(browser, study):
    browser.open(study[1], scripts=False)
    assert browser.box(f"{MAP} img")["height"] > 200
    assert browser.value("document.querySelector('fieldset')") is None
