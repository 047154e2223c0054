"""Read a lexicon: a user's LIWC .dic or .dicx, or Empath's."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from stylescope.corpus.decoding import Decoder
from stylescope.corpus.limits import check_bytes
from stylescope.corpus.tables import cell_text, fold, read_delimited, read_table
from stylescope.features.sets.shipped import shipped_lines
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

MOST_BYTES = 50_000_000
_TABLES = (".csv", ".tsv", ".xlsx")
_TERM_HEADERS = ("dicterm", "entry", "term", "word")
_RULE = re.compile(r'[\s,;"]*%[\s,;"]*')
_QUOTED = re.compile(r'"([^"\t]+)"')
_CATEGORY = re.compile(r"(\d{1,9})[\s,;]+(\S.*)")
_NUMBERS = re.compile(r"\d{1,9}(?:[\s,;]+\d{1,9})*")
# Rules of context: LIWC2007's "<of>131/125" and "(02 134)125/464", where the number after the stroke
# holds otherwise, and LIWC2015's "(53) like".
_CONDITION = re.compile(r"(?:<[^<>]*>|\([^()]*\))\d+(?:/(\d+))?")
_CONTEXT = re.compile(r"\(\w[^()]*\) *\w|\w[^()]*\(\w[^()]*\)$")


@dataclass
class Lexicon:
    name: str
    categories: list[str]
    # Each term as written, with its weight in each of its categories.
    terms: dict[str, dict[str, float]] = field(default_factory=dict)


def empath() -> Lexicon:
    lexicon = Lexicon("Empath", [])
    for line in shipped_lines("empath", "data/categories.tsv"):
        category, *terms = line.split()
        lexicon.categories.append(category)
        for term in terms:
            lexicon.terms.setdefault(term.replace("_", " "), {})[category] = 1.0
    return lexicon


def check_lexicon(path: Path) -> None:
    """Refuse a file that is not a dictionary that can be read, before anything costly starts."""
    read_lexicon(path, Log())


def read_lexicon(path: Path, log: Log) -> Lexicon:
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no lexicon file '{path}'. Give the path of a LIWC .dic or .dicx file.")
    check_bytes(path, path.stat().st_size, MOST_BYTES)
    text = "" if path.suffix.lower() == ".xlsx" else _read_text(path)
    lines = text.splitlines()
    rules = [number for number, line in enumerate(lines) if _RULE.fullmatch(line)]
    if len(rules) > 1:
        lexicon = _read_dic(path, lines, rules[0], rules[1], log)
    elif path.suffix.lower() in (".dicx", *_TABLES):
        lexicon = _read_dicx(path, log)
    else:
        raise InputError(
            f"'{path}' is not a LIWC dictionary. A .dic file lists its categories between two lines of %, "
            "then its words. A .dicx file is a table whose first column is DicTerm."
        )
    if not any(lexicon.terms.values()):
        raise InputError(f"'{path}' puts no word in any category. Add its words, or choose another file.")
    return lexicon


def _read_text(path: Path) -> str:
    try:
        return Decoder(None).read(path)
    except OSError as error:
        raise InputError(f"'{path}' cannot be read ({error.strerror}). Check its permissions.") from None
    except InputError:
        raise InputError(f"'{path}' is not text in a known encoding. Save it as UTF-8.") from None


def _read_dic(path: Path, lines: list[str], first_rule: int, second_rule: int, log: Log) -> Lexicon:
    names: dict[int, str] = {}
    for number, line in _filled(lines, first_rule + 1, second_rule):
        category = _CATEGORY.fullmatch(line)
        if not category:
            raise InputError(
                f"Line {number} of '{path}' should be a category's number and name, not '{line[:60]}'."
            )
        name = " ".join(category[2].split())
        if names.setdefault(int(category[1]), name) != name:
            raise InputError(
                f"Line {number} of '{path}' gives {category[1]} to a second category. Renumber it."
            )
    lexicon = Lexicon(path.stem, list(dict.fromkeys(names.values())))

    conditional = []
    for number, line in _filled(lines, second_rule + 1, len(lines)):
        term, codes = _split_entry(line)
        plain = _CONDITION.sub(lambda rule: rule[1] or "", codes).strip()
        if plain != codes or _CONTEXT.match(term):
            conditional.append(term)
        if _CONTEXT.match(term) or (codes and not plain):
            continue
        if not _NUMBERS.fullmatch(plain):
            raise InputError(
                f"Line {number} of '{path}' should be a word, a tab and its categories' numbers, "
                f"not '{line[:60]}'."
            )
        numbers = [int(code) for code in re.findall(r"\d+", plain)]
        if unknown := [code for code in numbers if code not in names]:
            raise InputError(
                f"Line {number} of '{path}' puts '{term}' in category {unknown[0]}, which is not listed "
                "between the lines of %. Add it there, or correct the number."
            )
        lexicon.terms.setdefault(term, {}).update({names[code]: 1.0 for code in numbers})
    if conditional:
        log.warn(
            f"'{path.name}' has rules that depend on neighbouring words, for {listing(conditional)}. "
            "They are not applied: these words count only in the categories that they have otherwise."
        )
    return lexicon


def _filled(lines: list[str], start: int, stop: int) -> Iterator[tuple[int, str]]:
    """Yield the lines that hold anything, numbered, without a spreadsheet's quotes and padding."""
    for number, line in enumerate(lines[start:stop], start + 1):
        if filled := _QUOTED.sub(r"\1", line).strip().rstrip(",; \t"):
            yield number, filled


def _split_entry(line: str) -> tuple[str, str]:
    """Return the term and its codes: either side of the first tab, or of where the final numbers start."""
    term, tab, codes = line.partition("\t")
    if tab:
        return term.strip(), codes.strip()
    parts = re.split(r"[\s,;]+", line)
    end = len(parts)
    while end > 1 and parts[end - 1].isdecimal():
        end -= 1
    return " ".join(parts[:end]), " ".join(parts[end:])


def _read_dicx(path: Path, log: Log) -> Lexicon:
    if path.suffix.lower() == ".xlsx":
        table = read_table(path, _TERM_HEADERS, Decoder(None), log)
    else:
        blocks = list(read_delimited(path, Decoder(None), _TERM_HEADERS))
        table = pd.concat(blocks, ignore_index=True) if blocks else pd.DataFrame()
    headers = {fold(column): column for column in table}
    term_column = next((headers[name] for name in _TERM_HEADERS if name in headers), None)
    if term_column is None:
        raise InputError(
            f"'{path}' has no column DicTerm. It needs that for its words, then a column a category."
        )
    terms = [cell_text(cell).strip() for cell in table.pop(term_column)]
    lexicon = Lexicon(path.stem, [column for column in table if column])
    for category in lexicon.categories:
        for term, cell in zip(terms, table[category].tolist(), strict=True):
            weight = _weight(path, term, category, cell_text(cell).strip()) if cell != "" else 0
            if weight:
                lexicon.terms.setdefault(term, {})[category] = weight
    return lexicon


def _weight(path: Path, term: str, category: str, cell: str) -> float:
    if not cell:
        return 0.0
    try:
        weight = 1.0 if cell in ("X", "x") else float(cell)
    except ValueError:
        weight = math.nan
    if not term:
        raise InputError(
            f"'{path}' has '{cell[:60]}' under '{category}' in a row without a word. Remove the row."
        )
    if not math.isfinite(weight):
        raise InputError(
            f"'{path}' has '{cell[:60]}' for '{term}' under '{category}'. Write X, nothing, or a weight "
            "with a decimal point, such as 0.5."
        )
    return weight
