"""Writes a results folder. Its `run.json` lists the files that are ours; no other file is ever touched."""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from stylescope.pipeline.registry import STUDY
from stylescope.pipeline.results import Results, make_report
from stylescope.runtime.cells import guard_cells
from stylescope.runtime.errors import InputError, listing

TEXT_FILES = {name: file for analysis in STUDY for name, file in analysis.text_files.items()}
_RECORD = "run.json"
_DRAFT = ".stylescope-unfinished-"
_ABANDONED_SECONDS = 3600
_LARGE = 1_000_000  # cells
_OUR_FILE = re.compile(r"report\.html|(tables|figures)/\w[\w.-]*")


def save_results(results: Results, out: str | Path) -> Path:
    """Write the report, figures, tables and `run.json` in place of an earlier run's; gives the report's path.

    All is written aside and then moved, so an interrupted run leaves the earlier results as they were.
    """
    out, start = Path(out).expanduser(), time.perf_counter()
    check_folder(out)
    with _explained(out), tempfile.TemporaryDirectory(prefix=_DRAFT, dir=out) as aside:
        _remove_abandoned(out)
        draft = Path(aside)
        make_report(results).write(draft)
        (draft / "tables").mkdir()
        for name, table in results.tables.items():
            _write_table(name, table, draft / "tables")
        files = sorted(path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file())
        seconds = results.run["seconds"] | {"Writing the results": round(time.perf_counter() - start, 3)}
        record = results.run | {"seconds": seconds, "files": files}
        (draft / _RECORD).write_text(
            json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8"
        )

        _refuse_to_replace(out, files)
        for name in files:
            (out / name).parent.mkdir(exist_ok=True)
        for name in _earlier_files(out) - {_RECORD, *files}:
            (out / name).unlink(missing_ok=True)
        for name in (_RECORD, *files):
            (draft / name).replace(out / name)
    return out / "report.html"


def _remove_abandoned(out: Path) -> None:
    """Delete the drafts of runs that were killed. A recent one may belong to a run that is still going."""
    for draft in out.glob(f"{_DRAFT}*"):
        if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(draft, ignore_errors=True)


def _write_table(name: str, table: pd.DataFrame, folder: Path) -> None:
    if name in TEXT_FILES:
        TEXT_FILES[name].write(table, folder / f"{name}.txt")
    elif table.size < _LARGE or table.columns.has_duplicates:
        guard_cells(table).to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    else:
        from pyarrow import Table, csv

        # Arrow formats numbers several times faster than pandas, but quotes every string.
        with (folder / f"{name}.csv").open("wb") as file:
            csv.write_csv(Table.from_pandas(guard_cells(table), preserve_index=False), file)


def check_folder(out: Path) -> None:
    """Make the folder, and find out now rather than after the work whether results can go there."""
    with _explained(out):
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
        _refuse_to_replace(out, [_RECORD, "report.html"])


def _earlier_files(out: Path) -> set[str]:
    try:
        record = json.loads((out / _RECORD).read_bytes())
        ours = "stylescope" in record["versions"]
        return {_RECORD, *filter(_OUR_FILE.fullmatch, record["files"])} if ours else set()
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()


def _refuse_to_replace(out: Path, names: Iterable[str]) -> None:
    earlier = _earlier_files(out)
    if others := [name for name in names if (out / name).exists() and name not in earlier]:
        raise InputError(
            f"'{out}' holds {listing(others)}, which no run recorded there wrote. Move or delete that, "
            "or choose another folder with --out."
        )


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to '{out}': {error.strerror or error}. Free some space, or choose another folder "
            "with --out."
        ) from None
