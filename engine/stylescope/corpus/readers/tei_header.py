"""The author and title that a TEI header gives."""

import re
from collections.abc import Sequence

from stylescope.corpus.readers.document import joint_author
from stylescope.corpus.readers.markup import Element, lay_out, name_of, pieces_of, prune, text_of

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_BESIDE_A_NAME = {"idno", "affiliation", "email", "birth", "death", "floruit", "date", "ptr", "note"}
_PARTS_OF_A_NAME = dict.fromkeys(("forename", "surname", "nameLink", "genName", "addName", "roleName"), " ")
_OTHER_ROLE = re.compile("translat|trl|edit|edt|illustr", re.IGNORECASE)
_DATES = re.compile(
    r"[(\[](?:[^()\[\]\d]*\d[^()\[\]]*|[^\w()\[\]]*)[)\]]\.?"  # (1801-1870), (b. 1801), (?-?)
    r"|,? (?:(?:b|d|c|ca|fl)\. ?)?\d{2,4}\??(?: ?[-–] ?[\d?]*)?\.?$"  # as in a library's catalogue
)
_LONGEST_NAME = 500


def author_of(root: Element) -> str:
    """Return the author's name, in one language and without dates, or a label for all the authors."""
    language = _language(root)
    authors = [
        author
        for author in root.iterfind("{*}teiHeader/{*}fileDesc/{*}titleStmt/{*}author")
        if text_of(author) and not _OTHER_ROLE.match(author.get("role", ""))
    ] or root.findall("{*}teiHeader//{*}titleStmt/{*}author")[:1]
    in_one_language = set(_in_one_language(authors, language))
    people: dict[object, Element] = {}
    for author in sorted(authors, key=lambda author: author not in in_one_language):
        identifier = author.get("ref") or author.get("key")
        if identifier or author in in_one_language:
            people.setdefault(identifier or author, author)
    return joint_author(_name(form) for author in people.values() for form in _forms(author, language))


def title_of(root: Element) -> str:
    """Return the main title, without the name of the edition."""
    titles = root.findall("{*}teiHeader//{*}titleStmt/{*}title")
    main = [title for title in titles if title.get("type") == "main"] or titles
    if not main:
        return ""
    prune(main[0], lambda element: name_of(element) == "note")
    title, colon, edition = text_of(main[0]).rpartition(":")
    return title.strip() if colon and "ELTeC" in edition else text_of(main[0])


def _forms(author: Element, language: str) -> list[Element]:
    """Return one name for each person in an <author>."""
    forms = [child for child in author if name_of(child) in ("persName", "name")]
    if len(forms) < 2:
        return [author]
    if any(form.get("type") for form in forms):  # a pen name beside the real one, for instance
        return _in_one_language([form for form in forms if not form.get("type")] or forms, language)[:1]
    return _in_one_language(forms, language)


def _language(root: Element) -> str:
    text = root.find("{*}text")
    return root.get(_LANGUAGE) or ("" if text is None else text.get(_LANGUAGE, ""))


def _in_one_language(names: Sequence[Element], language: str) -> list[Element]:
    """Return the names that are in the text's language, or else those in the language of the first."""
    tags = [name.get(_LANGUAGE) or name.get("lang") or language for name in names]
    chosen = language if language in tags else next(iter(tags), "")
    return [name for name, tag in zip(names, tags, strict=True) if tag == chosen]


def _name(element: Element) -> str:
    prune(element, lambda child: name_of(child) in _BESIDE_A_NAME)
    written = " ".join(lay_out(pieces_of(element, _PARTS_OF_A_NAME)).split())[:_LONGEST_NAME]
    name = " ".join(_DATES.sub("", written).split()).replace(" ,", ",").strip(" ,;")
    # A last stop belongs to an initial or to Jr., and is otherwise the catalogue's.
    return name if re.search(r"\b(?:\w|Jr|Sr)\.$", name) else name.rstrip(" .,")
