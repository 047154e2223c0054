"""Shows that a novel reads alike in every format, as other programs save it.

python benchmarks/check_formats.py DATA FOLDER

DATA is the outside data of docs/development.md. It needs pandoc and LibreOffice (soffice), with hyphenation
for English, and uses chromium if that is there. Frankenstein is saved in FOLDER with what a reader must
leave out: contents, running heads, page numbers, footnotes, comments and tracked deletions. Files that
are there already are kept. It fails unless each word count is within 0.5% of all the others, and each
file's nearest neighbour by Delta, among the novels of british-fiction and novels-en, is the plain text.
"""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from stylescope.corpus import load_corpus
from stylescope.text.normalising import normalise
from stylescope.text.sentences import split_sentences
from stylescope.text.words import split_words

NOVEL = "novels-en/Shelley_Frankenstein.txt"
TOLERANCE = 0.005
PARAGRAPHS_IN_A_CHAPTER = 30
NOTE = "An editor remarks here, at some length, on a matter that the author never mentions. " * 3

WRITER = """<?xml version="1.0" encoding="UTF-8"?>
<office:document {namespaces} office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles>
<style:style style:name="Body" style:family="paragraph">
<style:paragraph-properties fo:text-align="justify" fo:text-indent="0.5cm"/>
<style:text-properties fo:font-size="11pt" fo:language="en" fo:country="US" fo:hyphenate="true"/>
</style:style>
<style:style style:name="Chapter" style:family="paragraph" style:default-outline-level="1">
<style:paragraph-properties fo:break-before="page" fo:margin-bottom="1cm"/>
<style:text-properties fo:font-size="16pt"/></style:style>
<style:style style:name="Footnote" style:family="paragraph"><style:text-properties fo:font-size="9pt"/>
</style:style></office:styles>
<office:automatic-styles><style:page-layout style:name="Page">
<style:page-layout-properties fo:page-width="{width}cm" fo:page-height="23cm" fo:margin="2cm">
<style:columns fo:column-count="{columns}" fo:column-gap="0.8cm"/></style:page-layout-properties>
<style:header-style><style:header-footer-properties fo:margin-bottom="0.5cm"/></style:header-style>
<style:footer-style><style:header-footer-properties fo:margin-top="0.5cm"/></style:footer-style>
</style:page-layout></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="Page">
<style:header><text:p><text:chapter text:display="name" text:outline-level="1"/></text:p></style:header>
<style:header-left><text:p>Frankenstein, or the Modern Prometheus</text:p></style:header-left>
<style:footer><text:p>Page <text:page-number/></text:p></style:footer>
</style:master-page></office:master-styles>
<office:body><office:text><text:tracked-changes text:track-changes="false">{changes}</text:tracked-changes>
{body}</office:text></office:body></office:document>"""
NAMESPACES = {
    **{name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("office", "style", "text")},
    "fo": "urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0",
    "dc": "http://purl.org/dc/elements/1.1/",
}


def chapters(novel: str) -> dict[str, list[str]]:
    paragraphs = [" ".join(paragraph.split()) for paragraph in novel.split("\n\n") if paragraph.strip()]
    starts = range(0, len(paragraphs), PARAGRAPHS_IN_A_CHAPTER)
    return {
        f"Chapter {number}": paragraphs[start : start + PARAGRAPHS_IN_A_CHAPTER]
        for number, start in enumerate(starts, 1)
    }


def as_markdown(book: dict[str, list[str]]) -> str:
    blocks = ["---\ntitle: Frankenstein\nauthor: Mary Shelley\nlang: en\n---"]
    for number, (heading, paragraphs) in enumerate(book.items()):
        marked = [f"{paragraphs[0]}[^{number}]", *paragraphs[1:], f"[^{number}]: {NOTE}"]
        blocks += [f"# {heading}", *marked]
    return "\n\n".join(blocks)


def as_writer(book: dict[str, list[str]], columns: int, is_edited: bool) -> str:
    """Return a flat OpenDocument text, with tracked deletions and comments if it `is_edited`."""
    body, changes = [], []
    for heading, paragraphs in book.items():
        body.append(f'<text:h text:style-name="Chapter" text:outline-level="1">{heading}</text:h>')
        for number, paragraph in enumerate(paragraphs):
            added = ""
            if number % 7 == 0:
                added = (
                    '<text:note text:note-class="footnote"><text:note-citation/><text:note-body>'
                    f'<text:p text:style-name="Footnote">{NOTE}</text:p></text:note-body></text:note>'
                )
            elif number % 7 == 3 and is_edited:
                added = (
                    f'<text:change text:change-id="c{len(changes)}"/>'
                    f"<office:annotation><text:p>{NOTE}</text:p></office:annotation>"
                )
                changes.append(
                    f'<text:changed-region text:id="c{len(changes)}"><text:deletion><office:change-info>'
                    "<dc:creator>Editor</dc:creator><dc:date>2020-01-01T00:00:00</dc:date>"
                    f"</office:change-info><text:p>{NOTE}</text:p></text:deletion></text:changed-region>"
                )
            body.append(f'<text:p text:style-name="Body">{escape(paragraph)}{added}</text:p>')
    namespaces = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    parts = {"changes": "".join(changes), "body": "\n".join(body), "columns": columns}
    return WRITER.format(namespaces=namespaces, width=10 + 5 * columns, **parts)


def save_all(novel: str, folder: Path) -> list[Path]:
    """Return the files of the novel, the plain text first."""
    book = chapters(novel)
    sources = {
        "plain.txt": "\n\n".join(block for heading in book for block in (heading, *book[heading])),
        "source.md": as_markdown(book),
        "writer.fodt": as_writer(book, 1, is_edited=True),
        "printed.fodt": as_writer(book, 1, is_edited=False),
        "columns.fodt": as_writer(book, 2, is_edited=False),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in sources.items():
        (folder / name).write_text(content, encoding="utf-8")
    pandoc = "pandoc source.md --standalone --toc --from markdown-smart --output"
    office = f"soffice -env:UserInstallation={(folder / 'profile').as_uri()} --headless --convert-to"
    commands = {f"pandoc.{suffix}": f"{pandoc} pandoc.{suffix}" for suffix in ("docx", "epub", "html", "odt")}
    commands["pandoc2.epub"] = f"{pandoc} pandoc2.epub --to epub2"
    commands["pandoc.xml"] = f"{pandoc} pandoc.xml --to tei"
    for name in ("writer.docx", "writer.rtf", "writer.odt", "printed.html", "printed.pdf", "columns.pdf"):
        stem, suffix = name.split(".")
        commands[name] = f"{office} {suffix} {stem}.fodt"
    if shutil.which("chromium"):
        commands["chromium.pdf"] = "chromium --headless --no-sandbox --print-to-pdf=chromium.pdf pandoc.html"
    for name, command in commands.items():
        if not (folder / name).exists():
            subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return [folder / name for name in ("plain.txt", "source.md", *commands)]


def burrows_delta(texts: list[list[str]], others: list[list[str]], words: int = 500) -> np.ndarray:
    """Return the distance of each of `texts` from each of `others`, on the others' commonest words."""
    shares = pd.DataFrame([pd.Series(text).value_counts(normalize=True) for text in (*texts, *others)])
    shares = shares.fillna(0)
    known = shares.iloc[len(texts) :]
    commonest = known.mean().nlargest(words).index
    scores = (shares[commonest] / known[commonest].std()).to_numpy()
    return cdist(scores[: len(texts)], scores[len(texts) :], "cityblock") / words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    rows, texts = {}, []
    for path in save_all((arguments.data / NOVEL).read_text(encoding="utf-8"), arguments.folder.resolve()):
        start = time.process_time()
        text = load_corpus(path).table["text"][0]
        seconds = time.process_time() - start
        texts.append(split_words(text))
        sentences = sum(1 for _ in split_sentences(normalise(text)))
        rows[path.name] = {"words": len(texts[-1]), "sentences": sentences, "seconds": seconds}
    novels = pd.concat(load_corpus(arguments.data / name).table for name in ("british-fiction", "novels-en"))
    novels = novels[novels["id"] != Path(NOVEL).stem]
    distances = burrows_delta(texts, [texts[0], *map(split_words, novels["text"])])
    table = pd.DataFrame.from_dict(rows, orient="index")
    table = table.assign(delta_to_plain=distances[:, 0], delta_to_next=distances[:, 1:].min(axis=1))
    spread = table["words"].max() / table["words"].min() - 1
    print(table.round(4).to_string(), f"Word counts are within {spread:.3%} of one another.", sep="\n")
    sys.exit(int(spread > TOLERANCE or distances.argmin(axis=1).any()))


if __name__ == "__main__":
    main()
