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
    people: dict[object, list[Element]] = {}
    for author in authors:
        people.setdefault(author.get("ref") or author.get("key"), []).append(author)
    names: list[str] = []
    for identifier, entries in people.items():
        kept = _in_one_language(entries, language)
        for author in kept[:1] if identifier else kept:
            forms = [child for child in author if name_of(child) in ("persName", "name")]
            if len(forms) < 2:
                forms = [author]
            elif any(form.get("type") for form in forms):  # a pen name beside the real one, for instance
                forms = _in_one_language([form for form in forms if not form.get("type")] or forms, language)
                forms = forms[:1]
            names += map(_name, _in_one_language(forms, language))
    return joint_author(names)


def title_of(root: Element) -> str:
    """Return the main title, without the name of the edition."""
    titles = root.findall("{*}teiHeader//{*}titleStmt/{*}title")
    main = [title for title in titles if title.get("type") == "main"] or titles
    if not main:
        return ""
    prune(main[0], lambda element: name_of(element) == "note")
    title, colon, edition = text_of(main[0]).rpartition(":")
    return title.strip() if colon and "ELTeC" in edition else text_of(main[0])


def _language(root: Element) -> str:
    text = root.find("{*}text")
    return root.get(_LANGUAGE) or ("" if text is None else text.get(_LANGUAGE, ""))


def _in_one_language(names: Sequence[Element], language: str) -> list[Element]:
    """Return the names that are in the text's language, or else those in the language of the first."""
    tags = [name.get(_LANGUAGE) or name.get("lang") or language for name in names]
    chosen = language if language in tags else tags[0]
    return [name for name, tag in zip(names, tags, strict=True) if tag == chosen]


def _name(element: Element) -> str:
    prune(element, lambda child: name_of(child) in _BESIDE_A_NAME)
    written = " ".join(lay_out(pieces_of(element, _PARTS_OF_A_NAME)).split())[:_LONGEST_NAME]
    name = " ".join(_DATES.sub("", written).split()).replace(" ,", ",").strip(" ,;")
    # A last stop belongs to an initial or to Jr., and is otherwise the catalogue's.
    return name if re.search(r"\b(?:\w|Jr|Sr)\.$", name) else name.rstrip(" .,")
