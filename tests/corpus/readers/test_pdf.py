from itertools import zip_longest
from textwrap import wrap

import numpy as np
import pytest

from stylescope.corpus import limits, load_corpus
from stylescope.runtime.errors import InputError
from support.documents import SCAN, line, lines, pdf


def paragraph(seed, words=150):
    vocabulary = ["the", "boat", "came", "back", "late", "and", "nobody", "was", "on", "quay"]
    return f"Then {' '.join(np.random.default_rng(seed).choice(vocabulary, words))}."


PARAGRAPHS = [paragraph(seed) for seed in range(8)]
TEXT = "\n\n".join(PARAGRAPHS)


def set_in_blocks(width=64, rows=20):
    """Return TEXT in blocks of lines, with paragraphs shown by their indent alone."""
    wrapped = [row for text in PARAGRAPHS for row in wrap(text, width, initial_indent="   ")]
    return [wrapped[start : start + rows] for start in range(0, len(wrapped), rows)]


@pytest.mark.parametrize(
    "around",
    [
        lambda page: "",
        lambda page: line("A TALE", 75) + line(f"- {page + 7} -", 700, 300),
        lambda page: line(f"The {'ABCDEF'[page]}" if page % 2 else "Jo Ames", 75),
        lambda page: line(f"{page + 1}   {['Out', 'Home', 'Rain', 'Dark', 'Late'][page]}", 75, size=10),
        lambda page: line("The Review", 36) + line("Spring", 50) + line(f"Page {page + 1} of 5", 760),
        lambda page: line(["i", "ii", "iii", "iv", "v"][page], 720, 300),
        lambda page: "BT /F 60 Tf .7 .7 -.7 .7 200 300 Tm (DRAFT) Tj ET ",
    ],
    ids=["none", "repeated", "alternating", "numbered", "two lines", "roman", "watermark"],
)
def test_paragraphs_run_on_past_running_heads_and_page_numbers(read, around):
    pages = [around(page) + lines(block) for page, block in enumerate(set_in_blocks(rows=20))]
    assert read("a.pdf", pdf(pages)) == TEXT


def test_a_double_spaced_manuscript_loses_its_head(read):
    pages = [
        line(f"Ames {page}", 47, 480) + "".join(line(row, 75 + 28 * place) for place, row in enumerate(block))
        for page, block in enumerate(set_in_blocks(), 1)
    ]
    assert read("a.pdf", pdf(pages)) == TEXT


def test_columns_are_read_in_turn(read):
    blocks = set_in_blocks(width=30, rows=40)
    pages = [
        lines(left) + lines(right, x=320)
        for left, right in zip_longest(blocks[::2], blocks[1::2], fillvalue=[])
    ]
    assert read("a.pdf", pdf(pages)) == TEXT


def test_a_turned_page(read):
    assert read("a.pdf", pdf([f"0 1 -1 0 792 0 cm {lines(wrap(PARAGRAPHS[0], 64), y=300)}"])) == PARAGRAPHS[0]


def test_lines_that_recur_in_the_body_are_no_running_heads(read):
    body = lines(["Yes.", "", *wrap(PARAGRAPHS[0], 64)], y=130)
    pages = [line(f"Chapter {page}", 80, size=18) + body for page in range(4)]
    chapters = [f"Chapter {page}\n\nYes.\n\n{PARAGRAPHS[0]}" for page in range(4)]
    assert read("a.pdf", pdf(pages)) == "\n\n".join(chapters)


@pytest.mark.parametrize("count", [1, 2, 6])
@pytest.mark.parametrize(
    "rows",
    [
        ["Dear {},", "", "The boat came back late, and there was nobody", "on the quay."],
        [f"The boat came back at {hour}" for hour in range(52)],
        ["This is all that the page says."],
    ],
    ids=["letter", "full page", "one line"],
)
def test_a_body_with_narrow_margins_loses_nothing(read, rows, count):
    pages = [[row.format(name) for row in rows] for name in "ABCDEF"[:count]]
    text = read("a.pdf", pdf([lines(page, y=30) for page in pages]))
    assert text.split() == " ".join(row for page in pages for row in page).split()


def test_footnotes_and_their_marks_are_left_out_and_a_quotation_is_not(read):
    first, second, third = (wrap(text, 64) for text in PARAGRAPHS[:3])
    pages = [
        lines([f"{first[0]}^1^", *first[1:]]) + lines(["^1^ A note, which", "runs on."], y=680, size=9),
        lines(second) + lines(["It ends here."], y=690, size=9),
        lines(third) + lines(["Sing, sing."], y=690, size=10),
    ]
    assert read("a.pdf", pdf(pages)) == "\n\n".join([*PARAGRAPHS[:3], "Sing, sing."])


def test_contents_and_endnotes_are_left_out(read):
    rows = [
        "One . . . . . . . . 1",
        "",
        "It was the 1^st^ of May,^1^ and late.^2^",
        "",
        "Notes",
        "1. So.",
        "2. No.",
    ]
    assert read("a.pdf", pdf([lines(rows)])) == "It was the 1st of May, and late."


def test_a_large_initial_and_an_accent_drawn_apart_belong_to_their_words(read):
    accent = line("´", 110, 96 + 23 * 7.2) + line("e", 110, 96 + 23 * 7.2)
    page = line("he boat came to the caf", 110, 96) + accent + line("and stayed.", 124.4, 96)
    assert read("a.pdf", pdf([page + line("T", 124.4, size=36)])) == "The boat came to the café and stayed."


def test_a_word_broken_between_pages_is_one_word(read):
    pages = [lines(["That morning was like any other morn-"]) + line("1", 750), lines(["ing, and wet."])]
    assert read("a.pdf", pdf(pages)).split()[-3:] == ["morning,", "and", "wet."]


@pytest.mark.parametrize("scanned", [SCAN, SCAN + line("Digitised by a library", 770)])
def test_a_partly_scanned_file_does_not_pass_for_whole(read, scanned):
    with pytest.raises(InputError, match=r"a\.pdf' is partly scanned: it has no text layer on page 2\."):
        read("a.pdf", pdf([lines(["Go on."]), scanned, lines(["Stop."])]))


def test_a_cover_is_no_scan_and_nor_is_a_page_that_went_through_ocr(write):
    pages = [
        SCAN.replace("EE>", "20>"),
        *map(lines, set_in_blocks()),
        f"{SCAN}3 Tr {lines(['The end.'])}",
        "",
    ]
    corpus = load_corpus(write({"A_a.pdf": pdf(pages)}))
    assert corpus.table["text"][0] == f"{TEXT}\n\nThe end."
    assert "only a picture on page 1." in corpus.warnings[0]


def test_a_garbled_text_layer_is_refused(read):
    codes = "".join(chr(ord(letter) - 29) for letter in "the boat came back late, and nobody was on the quay")
    with pytest.raises(InputError, match=r"a\.pdf' is garbled on page 1"):
        read("a.pdf", pdf([lines([codes] * 5)]))


@pytest.mark.parametrize(
    ("limit", "value"), [("PDF_PAGES", 1), ("PDF_CHARACTERS", 9), ("PDF_STREAM_BYTES", 60)]
)
def test_the_limits_cover_pages_letters_and_streams(read, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=r"a\.pdf' .*over .*the limit"):
        read("a.pdf", pdf([lines(["Go on."]), lines(["Stop."])]))
