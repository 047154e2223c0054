"""Finds the corpus's columns in a user's table, and applies a metadata table."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from stylescope.corpus.mapped import TextSpool, store_texts
from stylescope.corpus.schema import COLUMNS, LABELS, Columns, ReadingOptions
from stylescope.corpus.tables import cell_text, fold
from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.log import Log
from stylescope.text.lazy import each
from stylescope.text.normalising import as_written

_OTHER_NAMES = {"id": ("filename", "file", "path"), "work": ("book", "title")}
ID_HEADERS = ("id", *_OTHER_NAMES["id"])


def label_text(cell: Any) -> str:
    """An id or name as typed, without the spaces around it."""
    return as_written(cell_text(cell)).strip()


def label_texts(cells: pd.Series) -> pd.Series:
    """`label_text` of each cell, with an index from 0. Most are plain ASCII, and need no look at all."""
    if not isinstance(cells.dtype, pd.StringDtype):
        return pd.Series([label_text(cell) for cell in cells], dtype=str)
    labels = cells.fillna("").astype(str).reset_index(drop=True)
    codes, odd = pd.factorize(labels[(at := ~labels.str.fullmatch("(?:[!-~](?:[ -~]*[!-~])?)?"))])
    if len(odd):
        labels[at] = pd.array([label_text(cell) for cell in odd], dtype=str)[codes]
    return labels


def places(names: pd.Series, ids: pd.Series) -> np.ndarray:
    """Return the row at which each name first stands among the ids, or -1 if it is not among them."""
    codes, distinct = pd.factorize(pd.concat([ids, names]), use_na_sentinel=False)
    known, first_rows = np.unique(codes[: len(ids)], return_index=True)
    rows = np.full(len(distinct), -1)
    rows[known] = first_rows
    return rows[codes[len(ids) :]]


def gather_columns(blocks: Iterator[pd.DataFrame], mapping: Columns, origin: str) -> pd.DataFrame:
    """A table from its runs of rows. Of a large one, only the columns that a corpus may need keep cells."""
    first, second = next(blocks), next(blocks, None)
    if second is None:
        return first
    wanted = {*expected_headers(mapping), *_OTHER_NAMES["work"]}
    spools: dict[Any, TextSpool] = {}
    rows = 0
    for block in chain([first, second], blocks):
        for name in block:
            if fold(name) in wanted and name not in spools:
                spools.setdefault(name, TextSpool()).add([""] * rows)
        for name, spool in spools.items():
            cells = _scalars(block[name], origin) if name in block else pd.Series("", block.index)
            spool.add(
                cells if isinstance(cells.dtype, pd.StringDtype) else list(map(cell_text, cells.tolist()))
            )
        rows += len(block)
    unread = dict.fromkeys(first, pd.Series("", range(rows)))
    return pd.DataFrame(unread | {name: spool.finish() for name, spool in spools.items()})


def _scalars(cells: pd.Series, origin: str) -> pd.Series:
    if not isinstance(cells.dtype, pd.StringDtype) and not all(map(pd.api.types.is_scalar, cells)):
        raise InputError(f"Column '{cells.name}' of '{origin}' holds lists. Give one string a cell.")
    return cells


def expected_headers(mapping: Columns) -> set[str]:
    return {*COLUMNS, *ID_HEADERS, *(fold(name) for name in asdict(mapping).values() if name)}


def check_mapping(options: ReadingOptions, tables: list[pd.DataFrame]) -> None:
    """Every column that the user named must be in the corpus's table or in its metadata."""
    headers = [str(header) for table in tables for header in table.columns]
    for column, name in asdict(options.columns).items():
        if name and fold(name) not in map(fold, headers):
            remedy = suggestion(name, headers) if headers else "It applies to tables and to --metadata."
            raise InputError(f"{options.section}.columns.{column}={name} names no column. {remedy}")


def pick_columns(table: pd.DataFrame, options: ReadingOptions, origin: str, log: Log) -> pd.DataFrame:
    """Those of the corpus's columns that the table has, as strings."""
    given = asdict(options.columns)
    mapped = [column for column, name in given.items() if name]
    taken = {fold(given[column]) for column in mapped}
    picked = {}
    for column in COLUMNS:
        usual = [name for name in (column, *_OTHER_NAMES.get(column, ())) if name not in taken]
        names = usual if given[column] is None else [fold(given[column]), *usual] if given[column] else []
        cells = _first_column(table, names, origin)
        if cells is None:
            continue
        _scalars(cells, origin)
        if given[column] is None and fold(cells.name) != column:
            if column == "id" and cells.duplicated().any() and "text" in {*map(fold, table), *mapped}:
                continue  # The file that each passage came from does not identify the passage.
            key = f"{options.section}.columns.{column}"
            log.note(f"Column '{cells.name}' of '{origin}' gives the {column} ({key}).")
        picked[column] = _texts(cells) if column == "text" else label_texts(cells)
    return pd.DataFrame(picked, index=range(len(table)), dtype=str)


def _texts(cells: pd.Series) -> pd.Series:
    """The cells as normalised strings. If they are that already, they stay where they are."""
    if cells.dtype == "str" and not cells.hasnans and all(as_written(text) == text for text in each(cells)):
        return cells.reset_index(drop=True)
    return store_texts(as_written(cell_text(cell)) for cell in each(cells))


def _first_column(table: pd.DataFrame, names: list[str], origin: str) -> pd.Series | None:
    for name in names:
        found = [header for header in table.columns if fold(header) == name]
        if len(found) > 1:
            raise InputError(f"'{origin}' has the columns {listing(found)}. Keep one of them.")
        if found:
            return table[found[0]]
    return None


def missing_column(column: str, table: pd.DataFrame, origin: str, section: str) -> InputError:
    return InputError(
        f"'{origin}' has no '{column}' column; it has {listing((str(name)[:40] for name in table), 12)}. "
        f"Add one, or name it with {section}.columns.{column}=NAME."
    )


def check_ids(ids: pd.Series, origin: str) -> None:
    if (ids == "").any():
        rows = ids.index[ids == ""] + 1
        raise InputError(f"Data row {listing(rows)} of '{origin}' has no id. Give every row one.")
    if ids.duplicated().any():
        repeated = listing(ids[ids.duplicated()].unique())
        raise InputError(f"'{origin}' has the id {repeated} more than once. Give each text its own.")


def resolve_ids(names: pd.Series, ids: pd.Series) -> pd.Series:
    """The id that each name means: itself, or a file's path or unique name, with or without suffix."""
    unknown = (names != "") & (places(names, ids) < 0)
    if not unknown.any():
        return names
    known = set(ids)
    by_stem = defaultdict(list)
    for text_id in known:
        by_stem[text_id.rpartition("/")[2]].append(text_id)

    def resolve(name: str) -> str:
        path = PurePosixPath(name.replace("\\", "/"))
        parts = (path.with_suffix("") if path.suffix.lower() in (".txt", ".xml", ".tei") else path).parts
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        alike = by_stem.get(parts[0], []) if len(parts) == 1 else []
        return next((tail for tail in tails if tail in known), alike[0] if len(alike) == 1 else name)

    return names.mask(unknown, names[unknown].map(resolve))


def apply_metadata(
    texts: pd.DataFrame, metadata: pd.DataFrame, origin: str, section: str, log: Log
) -> pd.DataFrame:
    """Replace the labels of the texts that `metadata` lists by those in its columns."""
    labels = [label for label in LABELS if label in metadata]
    if not labels:
        raise InputError(
            f"'{origin}' has none of the columns {listing(LABELS, 6)}. "
            f"Add one, or name it as in {section}.columns.author=NAME."
        )
    ids = resolve_ids(metadata["id"], texts["id"])
    check_ids(ids, origin)
    rows = places(texts["id"], ids)
    listed = pd.Series(rows >= 0, texts.index)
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
    for label in labels:
        given = metadata[label].iloc[rows].set_axis(texts.index)
        labelled[label] = given.where(listed, texts.get(label, ""))
    if "group" not in labels and {"author", "generator", "strategy"} & set(labels) and "group" in texts:
        labelled.loc[listed, "group"] = ""
    return labelled
