"""Reads the text of a Markdown file."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

from stylescope.corpus.readers.web import html_text

# A text can also open with a rule, so front matter must begin with a key.
_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+) *\n(?:#.*\n)*[\w-]+ *[:=].*\n(?:.*\n){0,200}?(?:\1|\.\.\.) *$", re.M
)
_ATTRIBUTES = re.compile(r"\{[#.][\w-][^{}\n]{0,200}\}|^:{3,}.*$", re.MULTILINE)  # pandoc's
_FOOTNOTES = re.compile(
    r"^\[\^[^\[\]\s]+\]:.*(?:\n(?!\[\^|#).+|\n\n++(?: {4}|\t).*)*+"  # a note, with its further paragraphs
    r"|\[\^[^\[\]\s]+\]|\^\[[^\[\]]*\]",  # its mark; a note that stands in the line
    re.MULTILINE,
)
_TAG = re.compile(r"<([A-Za-z][\w-]*+)")
_END_TAG = re.compile(r"</([A-Za-z][\w-]*+)")
_NEVER_CLOSED = {"br", "hr", "img", "wbr", "p", "li", "tr", "td", "th"}


def markdown_text(source: str, path: Path) -> str:
    """Return the text without its front matter, markup, footnotes, and code in a named language."""
    for unwanted in (_FRONT_MATTER, _ATTRIBUTES, _FOOTNOTES):
        source = unwanted.sub("", source)
    # A tag that is never closed, such as <title> or <he laughs>, is the author's text.
    markup = _NEVER_CLOSED.union(map(str.lower, _END_TAG.findall(source)))
    # Indented paragraphs are prose far more often than code.
    parser = MarkdownIt("commonmark", {"maxNesting": 40}).enable(["table", "strikethrough"]).disable("code")
    tokens = parser.parse(source)
    for token in (inner for block in tokens for inner in block.children or [block]):
        if token.type in ("html_inline", "html_block"):
            token.content = _TAG.sub(lambda tag: _escaped(tag, markup), token.content)
    prose = [token for token in tokens if token.type != "fence" or token.info.strip() in ("", "text")]
    return html_text(parser.renderer.render(prose, parser.options, {}), path)


def _escaped(tag: re.Match[str], markup: set[str]) -> str:
    return tag[0] if tag[1].lower() in markup else f"&lt;{tag[1]}"
