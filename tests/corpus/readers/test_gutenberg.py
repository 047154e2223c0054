import pytest

from stylescope.corpus import load_corpus
from support.documents import epub

EBOOK = """The Project Gutenberg eBook of Agnes Grey

Title: Agnes Grey
Author: Anne Brontë

*** START OF THE PROJECT GUTENBERG EBOOK AGNES
GREY ***

Produced by volunteers,
with thanks.

All true histories contain instruction.

End of Project Gutenberg's Agnes Grey

*** END OF THE PROJECT GUTENBERG EBOOK AGNES GREY ***
The licence.
"""


@pytest.mark.parametrize(
    ("name", "author"),
    [("767-0", "Anne Brontë"), ("agnes_grey", "Anne Brontë"), ("ABronte_Agnes", "ABronte")],
)
def test_only_the_book_is_read_from_gutenberg(write, name, author):
    corpus = load_corpus(write({f"{name}.txt": EBOOK.replace("\n", "\r\n")}))
    assert corpus.table.loc[0, ["text", "author"]].tolist() == [
        "All true histories contain instruction.",
        author,
    ]
    assert any("Project Gutenberg" in note and name in note for note in corpus.notes)


def test_gutenberg_markers_with_no_break_spaces(write):
    text = load_corpus(write({"a.txt": EBOOK.replace(" OF ", "\u00a0OF\u00a0")})).table["text"][0]
    assert text == "All true histories contain instruction."


def test_a_mention_of_gutenberg_removes_nothing(write):
    text = "Produced by Gutenberg, the Bible sold well.\n\nProject Gutenberg came later.\n"
    assert load_corpus(write({"A_x.txt": text})).table["text"][0] == text


def test_frankenstein(data):
    text = load_corpus(data / "gutenberg").table["text"][0]
    assert text.startswith("Frankenstein;")
    assert text.endswith("lost in darkness and distance.")
    assert "Gutenberg" not in text


@pytest.mark.parametrize("suffix", ["html", "epub"])
def test_gutenbergs_other_formats_lose_the_header_and_licence_too(write, suffix):
    page = """<body><header class="pg-boilerplate pgheader"><p><strong>Author</strong>: Anne Brontë</p>
        <div><span>*** START OF THE PROJECT GUTENBERG EBOOK AGNES GREY ***</span></div></header>
        <p class="toc"><a href="#one">The Parsonage</a></p>
        <p>All true histories <span class="pagenum"><a id="p2"></a>[Pg 2]</span>contain instruction.<a
        href="#n1" class="fnanchor">[1]</a></p><div class="footnote"><p>A note.</p></div>
        <footer class="pg-boilerplate"><div>*** END OF THE PROJECT GUTENBERG EBOOK AGNES GREY ***</div>
        <p>The licence.</p></footer></body>"""
    corpus = load_corpus(write({f"pg767.{suffix}": page if suffix == "html" else epub({"one": page})}))
    row = corpus.table.iloc[0]
    assert (row["text"], row["author"]) == ("All true histories contain instruction.", "Anne Brontë")
    assert any("Project Gutenberg" in note for note in corpus.notes)
