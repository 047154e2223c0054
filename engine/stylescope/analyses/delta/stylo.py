"""Reads and writes R stylo's table_with_frequencies.txt and wordlist.txt."""

import csv
import io
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses.delta.options import DeltaOptions
from stylescope.corpus import limits
from stylescope.corpus.decoding import Decoder
from stylescope.runtime.cells import guard_cells, unguard
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.runtime.options import InMemory
from stylescope.text.counts import Counts
from stylescope.text.normalising import as_written, lower_case, normalise
from stylescope.text.sequences import SPACE
from stylescope.text.words import WordRule

_JOINED = re.compile(r"\w(?:[-^]\w|['’](?:[tsdm]|ll|ve|em|im|re)$)", re.IGNORECASE)


def _read(key: str, name: str, encoding: str | None) -> str:
    if isinstance(name, InMemory):
        return name.content
    path = Path(name).expanduser()
    try:
        limits.check_bytes(path, path.stat().st_size, limits.TOTAL_BYTES)
        return as_written(Decoder(encoding).read(path))
    except OSError as error:
        raise InputError(f"Cannot read {key}={name}: {error.strerror or error}. Check the path.") from None


def read_frequencies(name: str, ids: list[str], encoding: str | None, log: Log) -> Counts:
    """Return the table's frequencies for these texts, as counts in a hundred words."""
    header, labels, values = _parse_table(name, _read("delta.frequencies", name, encoding))
    # stylo's own file has a column a text, but its functions take and give tables with a row a text.
    if _places(ids, labels).count(None) < _places(ids, header).count(None):
        header, labels, values = labels, header, values.T
    places = _places(ids, header)
    if missing := [text for text, place in zip(ids, places, strict=True) if place is None]:
        cut = any("#" in text for text in missing)
        remedy = (
            "Set chunk_words=null to keep texts whole." if cut else "Give the texts the same names in both."
        )
        raise InputError(
            f"'{name}' has no frequencies for {listing(missing)}, but for {listing(header)}. {remedy}"
        )
    for kind, names in (("text", header), ("word", labels)):
        if repeated := [label for label, count in Counter(names).items() if count > 1]:
            raise InputError(f"'{name}' has the {kind} {listing(repeated)} more than once. Keep one of each.")
    if extra := sorted(set(range(len(header))) - set(places)):
        log.warn(
            f"Delta leaves out {listing(header[place] for place in extra)} of '{Path(name).name}', which the "
            "corpus lacks. The z-scores, and so the distances, differ from those of the whole table."
        )
    log.note(f"Delta uses the frequencies in '{Path(name).name}', in that order of words, and not the texts.")
    return Counts(csr_array(values.T[np.array(places)]), np.array(labels, object), np.full(len(ids), 100))


def _parse_table(name: str, text: str) -> tuple[list[str], list[str], np.ndarray]:
    """Return the column names, row names and numbers of a table from R's write.table or write.csv."""
    labels: list[str] = []
    numbers = []
    try:
        rows = _rows(text, next((mark for mark in "\t;," if _separates(mark, text)), " "))
        header = next(rows, [])
        for label, *cells in rows:
            if not labels and len(header) == len(cells) + 1:
                header = header[1:]
            if len(cells) != len(header):
                raise ValueError(f"the row '{label[:40]}' has {len(cells)} cells under {len(header)} names")
            labels.append(label)
            numbers.append(_frequencies(label, cells))
        if not labels or not header:
            raise ValueError("it has no frequencies")
        if labels[-1].strip().lower() in ("total", "sum") and np.allclose(
            2 * numbers[-1], sum(numbers), rtol=0.01
        ):
            raise ValueError(f"the row '{labels[-1]}' is the sum of the others")
    except (ValueError, csv.Error) as error:
        raise InputError(
            f"'{name}' is not a table of frequencies: {error}. It needs a line of text names, then a line "
            "for each word with its frequencies, written with decimal points."
        ) from None
    header, labels = ([name.strip() for name in _closed_up(names)] for names in (header, labels))
    return list(map(unguard, header)), list(map(unguard, labels)), np.array(numbers)


def _spread(terms: pd.Series) -> pd.Series:
    """Return character n-grams as stylo writes them, with a space between every two characters."""
    if terms.str.len().nunique() == 1 and terms.str.contains(SPACE).any():
        return terms.map(" ".join).str.replace(SPACE, " ")
    return terms


def _closed_up(terms: list[str]) -> list[str]:
    """Return the terms as they were before `_spread`."""
    alike = len(set(map(len, terms))) == 1 and not any(term[1::2].strip() for term in terms)
    if alike and any(" " in term[::2] for term in terms):
        return [term[::2].replace(" ", SPACE) for term in terms]
    return terms


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = (line.rstrip(f" \n{separator}") + "\n" for line in io.StringIO(text))
    rows = csv.reader(lines, delimiter=separator, escapechar="\\", skipinitialspace=True)
    return (row for row in rows if any(row))


def _separates(mark: str, text: str) -> bool:
    """It must split the first row as well as the header, whose names may hold anything."""
    return all(len(row) > 1 for row in islice(_rows(text[:1_000_000], mark), 2))


def _frequencies(label: str, cells: list[str]) -> np.ndarray:
    try:
        values = np.array(cells, float)
    except ValueError as error:
        raise ValueError(
            f"the row '{label[:40]}' has {str(error).partition(': ')[2][:40]} for a number"
        ) from None
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError(f"the row '{label[:40]}' has a negative or missing frequency")
    return values


def _places(ids: list[str], names: list[str]) -> list[int | None]:
    """Return where each id is among the names. stylo knows no folders, and may keep a file's suffix."""
    places = {name.removesuffix(".txt"): place for place, name in enumerate(names)}
    places |= {name: place for place, name in enumerate(names)}
    stems = [text.rpartition("/")[2] for text in ids]
    uses = Counter(stems)
    return [
        places.get(text, places.get(stem) if uses[stem] == 1 else None)
        for text, stem in zip(ids, stems, strict=True)
    ]


def word_rule(words: Iterable[str]) -> WordRule:
    """Return the rule that finds these words: `joined`, if any is a contraction or a compound."""
    return "joined" if any(map(_JOINED.search, words)) else "letters"


def read_wordlist(options: DeltaOptions, encoding: str | None) -> list[str]:
    """Return the words or n-grams of `delta.wordlist`, in order; none if there is no list."""
    if not options.wordlist:
        return []
    lines = _read("delta.wordlist", options.wordlist, encoding).split("\n")
    is_space = (options.features, options.ngram) == ("characters", 1)
    lines = [SPACE if is_space and line == " " else line for line in lines]
    lines = [line for line in lines if line.strip() and not line.lstrip().startswith("#")]
    if options.features == "words":
        return [" ".join(line.split()) for line in lines]
    # stylo writes a space between every two characters of an n-gram.
    spread = 2 * options.ngram - 1
    if any(len(line) > options.ngram for line in lines) and not any(line[1::2].strip() for line in lines):
        lines = [line.ljust(spread)[::2] for line in lines]
    return [line.replace(" ", SPACE) for line in lines]


def apply_wordlist(options: DeltaOptions, counts: Counts, encoding: str | None, log: Log) -> Counts:
    """Return the counts of the listed words alone, in the list's order."""
    name, places = str(options.wordlist), {word: place for place, word in enumerate(counts.terms)}
    listed = dict.fromkeys(_spelling(word, places) for word in read_wordlist(options, encoding))
    words = [word for word in listed if word in places]
    if len(words) < 2:
        raise InputError(
            f"Fewer than two words of delta.wordlist={name} occur in the texts. It needs one word to a line, "
            "or one n-gram as delta.features and delta.ngram describe."
        )
    if absent := [word[:40] for word in listed if word not in places]:
        log.warn(f"Delta leaves out {listing(absent)} of '{Path(name).name}', which no text has as a word.")
    log.note(f"Delta takes its words from '{Path(name).name}', in that order.")
    return Counts(counts.matrix[:, [places[word] for word in words]], np.array(words, object), counts.totals)


def _spelling(word: str, counted: Container[str]) -> str:
    """Return a listed word as it was counted: perhaps in lower case, or with stylo's ^ for an apostrophe."""
    forms = word, lower_case(word), normalise(word), normalise(lower_case(word))
    spellings = (spelling for form in forms for spelling in (form, form.replace("'", "^")))
    return next((spelling for spelling in spellings if spelling in counted), lower_case(word))


def write_frequencies(table: pd.DataFrame, path: Path) -> None:
    """Write as R's write.table does: quoted names, no name over the words, 15 significant digits."""
    names, words = (
        guard_cells(pd.DataFrame({0: cells}))[0] for cells in (table.columns[1:], _spread(table.iloc[:, 0]))
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(" ".join(map(_quoted, names)) + "\n")
        for word, row in zip(words, table.iloc[:, 1:].to_numpy(), strict=True):
            cells, filled = ["0"] * len(row), np.flatnonzero(row)
            for place, value in zip(filled.tolist(), row[filled].tolist(), strict=True):
                cells[place] = f"{value:.15g}"
            file.write(f"{_quoted(word)} {' '.join(cells)}\n")


def _quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def write_wordlist(table: pd.DataFrame, path: Path) -> None:
    comment = "# One word to a line, in order of rank. To leave a word out, delete it or put # before it."
    path.write_text("\n".join([comment, "", *_spread(table["word"]), ""]), encoding="utf-8", newline="\n")


def load_frequencies(path: Path) -> pd.DataFrame:
    """Return the table that `write_frequencies` wrote."""
    with path.open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file, delimiter=" ", escapechar="\\")
    table = pd.DataFrame([row[1:] for row in rows], columns=list(map(unguard, names)), dtype=float)
    table.insert(0, "word", _closed_up([unguard(row[0]) for row in rows]), allow_duplicates=True)
    return table


def load_wordlist(path: Path) -> pd.DataFrame:
    """Return the table that `write_wordlist` wrote."""
    return pd.DataFrame({"word": _closed_up(path.read_text(encoding="utf-8").split("\n")[2:-1])})
