"""Writes a results folder. Its `run.json` lists the files that are ours; no other file is ever touched."""

import csv
import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from stylescope.pipeline.column_types import as_cells, describe_table
from stylescope.pipeline.registry import STUDY
from stylescope.pipeline.results import Results, make_report
from stylescope.runtime.cells import guard_cells
from stylescope.runtime.errors import InputError, check_writable, file_errors, listing

TEXT_FILES = {name: file for analysis in STUDY for name, file in analysis.text_files.items()}
RECORD = "run.json"
WRITING = "Writing the results"  # the stage that saving adds to the record
_DRAFT = ".stylescope-unfinished-"
_ABANDONED_SECONDS = 3600
LARGE_CELLS = 1_000_000  # A table of so many is written by Arrow.
OUR_FILE = re.compile(r"report\.html|(tables|figures)/\w[\w.-]*")


def write_folder(results: Results, out: Path) -> list[str]:
    """Write the report, figures, tables and `run.json` in place of an earlier run's.

    Returns the report's findings. All is written aside and then moved, so an interrupted run leaves the
    earlier results as they were.
    """
    start = time.perf_counter()
    check_folder(out)
    with file_errors(out), tempfile.TemporaryDirectory(prefix=_DRAFT, dir=out) as aside:
        _remove_abandoned(out)
        draft = Path(aside)
        report = make_report(results)
        report.write(draft)
        (draft / "tables").mkdir()
        for name, table in results.tables.items():
            _write_table(name, table, draft / table_file(name))
        files = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())
        seconds = results.run["seconds"] | {WRITING: round(time.perf_counter() - start, 3)}
        tables = {name: describe_table(table) for name, table in results.tables.items()}
        record = results.run | {"seconds": seconds, "files": files, "tables": tables}
        (draft / RECORD).write_text(json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")

        _refuse_to_replace(out, files)
        for name in files:
            (out / name).parent.mkdir(exist_ok=True)
        for name in _earlier_files(out) - {RECORD, *files}:
            (out / name).unlink(missing_ok=True)
        for name in (RECORD, *files):
            (draft / name).replace(out / name)
    return report.findings


def _remove_abandoned(out: Path) -> None:
    """Delete the drafts of runs that were killed. A recent one may belong to a run that is still going."""
    for draft in out.glob(f"{_DRAFT}*"):
        if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(draft, ignore_errors=True)


def table_file(name: str) -> str:
    """Return the path of a table within the folder."""
    return f"tables/{name}.{'txt' if name in TEXT_FILES else 'csv'}"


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
        cells.to_csv(path, index=False, lineterminator="\n", quoting=quoting)
    else:
        import pyarrow.csv

        # Arrow formats numbers several times faster than pandas, but quotes every string.
        with path.open("wb") as file:
            pyarrow.csv.write_csv(pyarrow.Table.from_pandas(cells, preserve_index=False), file)


def check_folder(out: Path) -> None:
    """Make the folder, and find out now rather than after the work whether results can go there."""
    check_writable(out)
    with file_errors(out):
        _refuse_to_replace(out, [RECORD, "report.html"])


def _earlier_files(out: Path) -> set[str]:
    try:
        record = json.loads((out / RECORD).read_bytes())
        ours = "stylescope" in record["versions"]
        return {RECORD, *filter(OUR_FILE.fullmatch, record["files"])} if ours else set()
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()


def _refuse_to_replace(out: Path, names: Iterable[str]) -> None:
    earlier = _earlier_files(out)
    if others := [name for name in names if (out / name).exists() and name not in earlier]:
        raise InputError(
            f"'{out}' holds {listing(others)}, which no run recorded there wrote. Move or delete that, "
            "or choose another folder with --out."
        )
