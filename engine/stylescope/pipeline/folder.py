"""Writes a results folder. Its `run.json` lists the files that are ours; no other file is ever touched."""

import csv
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd

from stylescope.pipeline.column_types import as_cells, describe_table
from stylescope.pipeline.registry import STUDY
from stylescope.pipeline.results import Results, make_report
from stylescope.report import Section
from stylescope.report.kept_figures import KeptFigures
from stylescope.runtime.cells import guard_cells
from stylescope.runtime.errors import InputError, check_writable, file_errors, listing
from stylescope.runtime.forking import start_forked
from stylescope.runtime.replacing import replacing

TEXT_FILES = {name: file for analysis in STUDY for name, file in analysis.text_files.items()}
RECORD = "run.json"
INTERIM = "unfinished.html"
_INTERIM_MARK = b"<!-- stylescope: the page of an unfinished run -->\n"  # its first line
WRITING = "Writing the results"  # the stage that saving adds to the record
LARGE_CELLS = 1_000_000  # A table of so many is written by Arrow.
OUR_FILE = re.compile(r"report\.html|(tables|figures)/\w[\w.-]*")


def write_folder(
    results: Results,
    out: Path,
    kept: KeptFigures | None = None,
    made: Callable[[], Mapping[str, list[Section]]] = dict,
) -> list[str]:
    """Write the report, figures, tables and `run.json` in place of an earlier run's, all at once.

    Returns the report's findings. If another run is writing to the folder, this one waits for it.
    `made` gives the sections that were begun earlier, by analysis.
    """
    start = time.perf_counter()
    check_folder(out)
    with file_errors(out), replacing(out, RECORD) as replacement:
        draft = replacement.draft
        with _writing_tables(results.tables, draft):
            report = make_report(results, made())
            report.write(draft, kept)
        files = replacement.drafted()
        seconds = results.run["seconds"] | {WRITING: round(time.perf_counter() - start, 3)}
        tables = {name: describe_table(table) for name, table in results.tables.items()}
        record = results.run | {"seconds": seconds, "files": files, "tables": tables}
        (draft / RECORD).write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")

        _refuse_to_replace(out, [RECORD, *files])
        replacement.commit(stale=_earlier_files(out) | ({INTERIM} if _has_our_interim(out) else set()))
    return report.findings


def write_interim(page: bytes, out: Path) -> Path | None:
    """Put the page of an unfinished run beside any earlier results, until `write_folder` removes it.

    Returns its path, or None if someone else's file has that name.
    """
    with file_errors(out), replacing(out, RECORD) as replacement:
        if os.path.lexists(out / INTERIM) and not _has_our_interim(out):
            return None
        (replacement.draft / INTERIM).write_bytes(_INTERIM_MARK + page)
        replacement.commit()
    return out / INTERIM


def _has_our_interim(out: Path) -> bool:
    with suppress(OSError):
        if (out / INTERIM).is_file():
            with (out / INTERIM).open("rb") as file:
                return file.read(len(_INTERIM_MARK)) == _INTERIM_MARK
    return False


def table_file(name: str) -> str:
    """Return the path of a table within the folder."""
    return f"tables/{name}.{TEXT_FILES[name].suffix if name in TEXT_FILES else 'csv'}"


@contextmanager
def _writing_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> Iterator[None]:
    """Write the tables by the end of the block. Other cores start on them meanwhile."""
    (folder / "tables").mkdir()

    def write(name: str) -> None:
        _write_table(name, tables[name], folder / table_file(name))

    # Arrow has threads of its own, which a forked process would lack.
    shared = [name for name, table in tables.items() if table.size < LARGE_CELLS or name in TEXT_FILES]
    with start_forked(write, sorted(shared, key=lambda name: -tables[name].size)) as finish:
        yield
        finish()
    for name in tables.keys() - shared:
        write(name)


def _write_table(name: str, table: pd.DataFrame, path: Path) -> None:
    if name in TEXT_FILES:
        TEXT_FILES[name].write(table, path)
        return
    cells = guard_cells(as_cells(table))
    if cells.size < LARGE_CELLS or cells.columns.has_duplicates:
        # Before Python 3.11.9, a carriage return is not reason enough to quote a cell.
        texts = [cells.columns.astype(str), *(column for _, column in cells.select_dtypes("string").items())]
        has_return = any(text.str.contains("\r", regex=False, na=False).any() for text in texts)
        quoting = csv.QUOTE_ALL if has_return else csv.QUOTE_MINIMAL
        # Python formats its own floats in half the time that NumPy takes, and alike.
        cells = cells.astype(dict.fromkeys(cells.select_dtypes("float64"), object))
        cells.to_csv(path, index=False, lineterminator="\n", quoting=quoting)
    else:
        import pyarrow.csv

        # Arrow formats numbers several times faster than pandas, but quotes every string.
        with path.open("wb") as file:
            pyarrow.csv.write_csv(pyarrow.Table.from_pandas(cells, preserve_index=False), file)


def check_folder(out: Path) -> None:
    """Make the folder, and find out now rather than after the work whether results can go there."""
    check_writable(out)
    with file_errors(out), replacing(out, RECORD):
        _refuse_to_replace(out, [RECORD, "report.html"])
        for part in (out / "tables", out / "figures"):
            if os.path.lexists(part):
                check_writable(part)


def _earlier_files(out: Path) -> set[str]:
    try:
        record = json.loads((out / RECORD).read_bytes())
        ours = "stylescope" in record["versions"]
        names = {RECORD, *filter(OUR_FILE.fullmatch, record["files"])} if ours else set()
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    return {name for name in names if (out / name).is_file()}


def _refuse_to_replace(out: Path, names: Iterable[str]) -> None:
    earlier = _earlier_files(out)
    if others := [name for name in names if os.path.lexists(out / name) and name not in earlier]:
        raise InputError(
            f"'{out}' holds {listing(others)}, which no run recorded there wrote. Move or delete that, "
            "or choose another folder with --out."
        )
