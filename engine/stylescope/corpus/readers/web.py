"""Reads the body text of HTML: a web page, a chapter of an EPUB, or what Markdown becomes."""

import re
from pathlib import Path

from lxml import etree

from stylescope.corpus.readers.document import damaged
from stylescope.corpus.readers.markup import (
    LINE,
    NOTE_MARK,
    PARAGRAPH,
    Element,
    lay_out,
    pieces_of,
    prune,
    text_of,
)

_BLOCKS = (
    *("p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre", "hr", "center", "address"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "tr", "td", "th", "caption", "details", "summary"),
    *("section", "article", "main", "header", "footer", "figure", "form"),
)
_EDGES = {**dict.fromkeys(_BLOCKS, PARAGRAPH), "br": LINE}
_NEVER_TEXT = {
    *(
        "title",
        "script",
        "style",
        "noscript",
        "template",
        "iframe",
        "object",
        "svg",
        "math",
        "audio",
        "video",
    ),
    *(
        "nav",
        "aside",
        "dialog",
        "button",
        "select",
        "textarea",
        "label",
        "figcaption",
        "del",
        "rt",
        "rp",
        "xml",
    ),
}
# Values of role, and of EPUB's type.
_ROLES_LEFT_OUT = {
    *("navigation", "banner", "contentinfo", "complementary", "search", "dialog"),
    *("frontmatter", "backmatter", "cover", "titlepage", "halftitlepage", "imprint", "copyright-page"),
    *("colophon", "toc", "landmarks", "loi", "index", "bibliography", "pagebreak", "noteref", "backlink"),
    *("footnote", "footnotes", "endnote", "endnotes", "rearnote", "rearnotes"),
}
# Classes and ids, as Project Gutenberg, pandoc, Word, LibreOffice and MediaWiki write them.
_NOTES = re.compile(
    r"(sd)?(foot|end)notes?(\d*|-ref|anc)|fnanchor|noteref|(ftn|edn)\d+|msocomanchor|msocomtxt|msodel"
    r"|page-?num(ber)?|pageno|linenum|sidenote|transnote|mw-editsection|msotoc\d"
)
# Pages also give these names to what wraps their text, so the larger part of a page is never taken for one.
_AROUND_THE_TEXT = re.compile(
    r"toc|nav|navbar|navigation|menu|sidebar|breadcrumbs?|(site-|page-)?footer|site-header|masthead"
    r"|comments(-area)?|cookie-?(banner|notice|consent)|skip-link|sr-only|screen-reader-text|caption"
)
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def html_text(source: str, path: Path) -> str:
    """Return the text of a page without its navigation, scripts, notes and page numbers."""
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Browsers read on after these end tags, and the parser does not.
    source = re.sub(r"</(?:body|html)\s*>", "", _CONTROLS.sub(" ", source), flags=re.IGNORECASE)
    root = etree.fromstring(source.encode(errors="replace") or b" ", parser)
    if fatal := parser.error_log.filter_from_fatals():
        raise damaged(path, "HTML", fatal[0].message.strip())
    if root is None:
        return ""
    prune(root, _is_never_text)
    _remove_notes(root)
    sizes = _sizes(root)
    prune(root, lambda element: _is_around_the_text(element, sizes, sizes[root][0]))
    return lay_out(piece for part in _main_parts(root) for piece in pieces_of(part, _EDGES, verbatim="pre"))


def _names(element: Element) -> list[str]:
    return f"{element.get('class', '')} {element.get('id', '')}".lower().split()


def _is_never_text(element: Element) -> bool:
    if element.tag in _NEVER_TEXT:
        return True
    if element.tag == "sup" and text_of(element).strip("[]()").isdecimal() and element.find("a") is None:
        return True
    if not element.attrib:
        return False
    roles = f"{element.get('role', '')} {element.get('epub:type', '')}".replace("doc-", "").split()
    if _ROLES_LEFT_OUT.intersection(roles):
        return True
    if element.tag == "ol" and "references" in _names(element):
        return True
    is_hidden = "hidden" in element.attrib or _HIDDEN.search(element.get("style", ""))
    return element.tag != "body" and bool(is_hidden or any(map(_NOTES.fullmatch, _names(element))))


def _remove_notes(root: Element) -> None:
    """Remove the notes that only their links give away: a mark in the text, and a note that links back."""
    unwanted, seen = set(), set()
    passed: set[str | None] = set()  # the anchors of the marks so far
    for link in root.iter("a"):
        page, _, target = link.get("href", "").partition("#")
        if not target or "//" in page or not NOTE_MARK.fullmatch(mark := text_of(link)):
            continue
        block = next(link.iterancestors(*_BLOCKS), root)
        opens_block = block not in seen and _first_text(block) == mark
        seen.add(block)
        if opens_block and block.tag in ("p", "li", "dd") and (page or target in passed):
            unwanted.add(block)
        elif link.getparent().tag == "sup":
            unwanted.add(link.getparent())
        elif not mark.isalnum() or link.find(".//sup") is not None or (mark.isdigit() and link.get("id")):
            unwanted.add(link)
        nearby = (link, link.getparent(), link.getprevious())
        if not opens_block:
            passed.update(near.get(key) for near in nearby if near is not None for key in ("id", "name"))
    prune(root, unwanted.__contains__)


def _first_text(block: Element) -> str:
    return next((text for text in block.itertext() if text.strip(" \n\t[(")), "").strip()


def _sizes(root: Element) -> dict[Element, tuple[int, int]]:
    """Return how many letters each element holds, and how many of those are in links."""
    sizes: dict[Element, tuple[int, int]] = {}
    for element in reversed(list(root.iter())):
        own = "".join([element.text or "", *(child.tail or "" for child in element)])
        letters = sum(map(str.isalpha, own)) + sum(sizes[child][0] for child in element)
        is_link = element.tag == "a" and "href" in element.attrib
        sizes[element] = letters, letters if is_link else sum(sizes[child][1] for child in element)
    return sizes


def _is_around_the_text(element: Element, sizes: dict[Element, tuple[int, int]], whole: int) -> bool:
    letters, linked = sizes[element]
    if element.tag in ("ul", "ol", "table", "p") and linked > 0.9 * letters:  # contents, or a row of links
        return True
    names = _names(element)
    if "pg-boilerplate" in names or 2 * letters > whole:  # Gutenberg's header is still to give the author.
        return False
    if element.tag == "div" and element.get("title") in ("header", "footer"):  # LibreOffice's
        return True
    if element.tag == "header":
        return next(element.iterancestors("article", "section", "main", "blockquote"), None) is None
    if element.tag == "footer":
        return next(element.iterancestors("section", "blockquote"), None) is None
    return any(map(_AROUND_THE_TEXT.fullmatch, names))


def _main_parts(root: Element) -> list[Element]:
    """Return what the page marks as its main content, or else all of it."""
    whole = len(text_of(root))
    marked = root.xpath("(//main | //*[@role='main'])[1]")
    if marked and text_of(marked[0]) and not root.xpath("//*[contains(@class, 'pg-boilerplate')]"):
        return marked
    articles = root.xpath("//article[not(ancestor::article)]")
    return articles if sum(len(text_of(article)) for article in articles) > 0.8 * whole else [root]
