"""Finds the corpus's columns in a user's table, and applies a metadata table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import PurePath, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from stylescope.corpus import extras, limits
from stylescope.corpus.mapped import store_texts
from stylescope.corpus.readers import DOCUMENT_SUFFIXES
from stylescope.corpus.schema import COLUMNS, Columns, ReadingOptions
from stylescope.corpus.tables import cell_text, fold
from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.log import Log
from stylescope.text.lazy import each
from stylescope.text.normalising import as_written

_OTHER_NAMES = {"id": ("filename", "file", "path"), "work": ("book", "title")}
ID_HEADERS = ("id", *_OTHER_NAMES["id"])
_PLAIN_LABEL = "(?:[!-~](?:[ -~]*[!-~])?)?"  # printable ASCII, with no space at either end


def label_text(cell: Any) -> str:
    """Return an id or name as typed, without the spaces around it."""
    return as_written(cell_text(cell)).strip()


def label_texts(cells: pd.Series) -> pd.Series:
    """Return `label_text` of each cell, with an index from 0. Most are plain, and need no look at all."""
    if not isinstance(cells.dtype, pd.StringDtype):
        return pd.Series([label_text(cell) for cell in cells], dtype=str)
    labels = cells.fillna("").astype(str).reset_index(drop=True)
    odd = ~labels.str.fullmatch(_PLAIN_LABEL)
    if odd.any():
        labels[odd] = labels[odd].map({cell: label_text(cell) for cell in labels[odd].unique()})
    return labels


def places(names: pd.Series, ids: pd.Series) -> np.ndarray:
    """Return the row at which each name first stands among the ids, or -1 if it is not among them."""
    codes, distinct = pd.factorize(pd.concat([ids, names]), use_na_sentinel=False)
    known, first_rows = np.unique(codes[: len(ids)], return_index=True)
    rows = np.full(len(distinct), -1)
    rows[known] = first_rows
    return rows[codes[len(ids) :]]


def expected_headers(mapping: Columns) -> set[str]:
    return {*COLUMNS, *ID_HEADERS, *(fold(name) for name in asdict(mapping).values() if name)}


class UserTable:
    """A user's table of texts or of metadata, in which the corpus's columns are found by their headers.

    It is a DataFrame, or a file's blocks of rows. `origin` is what errors call it.
    """

    def __init__(
        self, rows: pd.DataFrame | Iterator[pd.DataFrame], origin: str, options: ReadingOptions
    ) -> None:
        self.origin, self._name, self._options = origin, PurePath(origin).name, options
        self._from_file = not isinstance(rows, pd.DataFrame)
        blocks = iter([rows]) if isinstance(rows, pd.DataFrame) else rows
        first, second = next(blocks), next(blocks, None)
        self.headers = dict.fromkeys(first)
        self._cells = first if second is None else self._gather(chain([first, second], blocks))

    def _gather(self, blocks: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Return a large table, of which only the labels and the extra columns are held in memory."""
        text_header = fold(self._options.columns.text or "text")
        wanted = {*expected_headers(self._options.columns), *_OTHER_NAMES["work"]}
        labels, extra = [], extras.Gatherer()

        def read_texts() -> Iterator[str]:
            for block in blocks:
                self.headers |= dict.fromkeys(block)
                others = [name for name in block if fold(name) != text_header]
                named = [name for name in others if fold(name) in wanted - {"text"}]
                strings = {name: label_texts(self._single(block[name])) for name in named}
                labels.append(pd.DataFrame(strings, block.index))
                extra.add(block.loc[:, block.columns.isin(others)].drop(columns=named))
                cells = self._find(block, [text_header])
                yield from [""] * len(block) if cells is None else map(cell_text, each(cells))

        texts = store_texts(read_texts())
        columns = dict(pd.concat(labels, ignore_index=True).items()) | extra.columns()
        columns |= {name: texts for name in self.headers if fold(name) == text_header}
        return pd.DataFrame({name: columns[name] for name in self.headers if name in columns}, texts.index)

    def pick(self, log: Log) -> pd.DataFrame:
        """Return those of the standard columns that the table has, as strings, and then its extra ones."""
        given = asdict(self._options.columns)
        taken = {fold(name) for name in given.values() if name}
        has_texts = given["text"] or "text" in map(fold, self.headers)
        picked, used = {}, []
        for column, header in given.items():
            usual = [name for name in (column, *_OTHER_NAMES.get(column, ())) if name not in taken]
            names = [fold(header), *usual] if header else usual
            cells = None if header == "" else self._find(self._cells, names)
            if cells is None:
                continue
            if header is None and fold(cells.name) != column:
                if column == "id" and has_texts and cells.duplicated().any():
                    continue  # The file that each passage came from does not identify the passage.
                log.note(f"Column '{cells.name}' of '{self._name}' gives the {column} ({self.key(column)}).")
            picked[column] = _texts(cells) if column == "text" else label_texts(cells)
            used.append(cells.name)
        others = [header for header in self.headers if header not in used]
        usable = extras.usable(self._cells.drop(columns=used), from_file=self._from_file)
        extra = extras.named(usable, others, self._name, log)
        return pd.DataFrame(picked, index=range(len(self._cells)), dtype=str).join(extra)

    def _find(self, table: pd.DataFrame, names: list[str]) -> pd.Series | None:
        """Return the column that has the first of these folded names to be found."""
        for name in names:
            found = [header for header in table.columns if fold(header) == name]
            if len(found) > 1:
                raise InputError(f"'{self._name}' has the columns {listing(found)}. Keep one of them.")
            if found:
                return self._single(table[found[0]])
        return None

    def _single(self, cells: pd.Series) -> pd.Series:
        if not isinstance(cells.dtype, pd.StringDtype) and not all(map(pd.api.types.is_scalar, cells)):
            raise InputError(f"Column '{cells.name}' of '{self._name}' holds lists. Give one string a cell.")
        return cells

    def key(self, column: str) -> str:
        return f"{self._options.section}.columns.{column}"

    def lacks(self, column: str) -> InputError:
        headers = listing((str(name)[:40] for name in self.headers), 12)
        return InputError(
            f"'{self.origin}' has no '{column}' column; it has {headers or 'none'}. "
            f"Add one, or name it with {self.key(column)}=NAME."
        )


def check_mapping(options: ReadingOptions, tables: Iterable[UserTable | None]) -> None:
    """Refuse a column that the user named, if it is in neither the corpus's table nor its metadata."""
    headers = [str(header) for table in tables if table for header in table.headers]
    for column, name in asdict(options.columns).items():
        if name and fold(name) not in map(fold, headers):
            remedy = suggestion(name, headers) if headers else "It applies to tables and to --metadata."
            raise InputError(f"{options.section}.columns.{column}={name} names no column. {remedy}")


def _texts(cells: pd.Series) -> pd.Series:
    """Return the cells as normalised strings. If they are that already, they stay where they are."""
    if cells.dtype == "str" and not cells.hasnans and all(as_written(text) == text for text in each(cells)):
        return cells.reset_index(drop=True)
    return store_texts(as_written(cell_text(cell)) for cell in each(cells))


def check_ids(ids: pd.Series, origin: str) -> None:
    if (ids == "").any():
        rows = ids.index[ids == ""] + 1
        raise InputError(f"Data row {listing(rows)} of '{origin}' has no id. Give every row one.")
    if ids.duplicated().any():
        repeated = listing(ids[ids.duplicated()].unique())
        raise InputError(f"'{origin}' has the id {repeated} more than once. Give each text its own.")


def resolve_ids(names: pd.Series, ids: pd.Series) -> pd.Series:
    """Return the id that each name means: itself, or the unique end of a path, with any suffix."""
    unknown = (names != "") & (places(names, ids) < 0)
    if not unknown.any():
        return names
    known = set(ids)
    by_ending = defaultdict(list)
    for text_id in known:
        parts = text_id.split("/")
        for start in range(1, min(len(parts), limits.FOLDER_DEPTH + 1)):
            by_ending["/".join(parts[start:])].append(text_id)

    def resolve(name: str) -> str:
        path = PurePosixPath(name.replace("\\", "/"))
        parts = (path.with_suffix("") if path.suffix.lower() in DOCUMENT_SUFFIXES else path).parts
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        alike = by_ending.get("/".join(parts), [])
        return next((tail for tail in tails if tail in known), alike[0] if len(alike) == 1 else name)

    return names.mask(unknown, names[unknown].map(resolve))


def apply_metadata(texts: pd.DataFrame, metadata: pd.DataFrame, origin: str, log: Log) -> pd.DataFrame:
    """Return the texts with the labels and extra columns that `metadata` gives to those that it lists."""
    ids = resolve_ids(metadata["id"], texts["id"])
    check_ids(ids, origin)
    rows = places(texts["id"], ids)
    listed = rows >= 0
    if not listed.any():
        raise InputError(
            f"No id in '{origin}' names a text: it has {listing(ids, 3)} where the corpus has "
            f"{listing(texts['id'], 3)}. Use the corpus's ids or file names."
        )
    if not listed.all():
        unlisted = listing(texts["id"][~listed])
        log.warn(f"'{origin}' does not list {unlisted}, whose labels stay as read. Add their rows.")
    if len(unknown := ids[places(ids, texts["id"]) < 0]):
        log.warn(f"Ignored the rows of '{origin}' for {listing(unknown)}: there is no such text.")
    labelled = texts.copy()
    for name, cells in metadata.drop(columns=["id", "text"], errors="ignore").items():
        if not listed.all() and cells.dtype.kind in "biu":
            cells = cells.convert_dtypes()  # A gap would turn the year 1818 into 1818.0.
        labelled[name] = cells.reindex(rows).set_axis(texts.index)
        if name in texts and not listed.all():
            labelled[name] = labelled[name].astype(object).where(listed, texts[name]).infer_objects()
    if "group" in texts and "group" not in metadata and {"author", "generator", "strategy"} & set(metadata):
        labelled.loc[listed, "group"] = ""
    return labelled
