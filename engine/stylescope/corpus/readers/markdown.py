"""Reads the text of a Markdown file."""

import re
from pathlib import Path

from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from stylescope.corpus.readers.web import html_text

# A text can also open with a rule, so front matter must begin with a key.
_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+) *\n(?:#.*\n)*[\w-]+ *[:=].*\n(?:.*\n){0,200}?(?:\1|\.\.\.) *$", re.M
)
_ATTRIBUTES = re.compile(r"\{[#.][\w-][^{}\n]{0,200}\}|^:{3,}.*$", re.MULTILINE)  # pandoc's


def markdown_text(source: str, path: Path) -> str:
    """Return the text without its front matter, markup, footnotes, and code in a named language."""
    # Indented paragraphs are prose far more often than code.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"]).disable("code")
    parser.use(footnote_plugin)
    notes: dict[str, object] = {}
    tokens = parser.parse(_ATTRIBUTES.sub("", _FRONT_MATTER.sub("", source)), notes)
    prose = [token for token in tokens if token.type != "fence" or token.info.strip() in ("", "text")]
    return html_text(parser.renderer.render(prose, parser.options, notes), path)
