"""Results to a folder and back."""

import csv
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from stylescope.api import first_release
from stylescope.api.arguments import public
from stylescope.api.saved_tables import is_cut_short, read_csv, read_header
from stylescope.corpus.in_memory import PATHS, check_type
from stylescope.pipeline.folder import OUR_FILE, RECORD, TEXT_FILES, WRITING, table_file, write_folder
from stylescope.pipeline.results import FORMAT_VERSION, Results, make_report
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.replacing import reading

_ALWAYS_RECORDED = {
    "backend": str,
    "config": dict,
    "corpus": dict,
    "date": str,
    "device": str,
    "files": list,
    "models": dict,
    "notes": list,
    "seconds": dict,
    "warnings": list,
}


@public
def save_results(results: Results, out: str | os.PathLike[str]) -> Path:
    """Write the report, figures, tables and `run.json`, as the command does.

    Args:
        results: What `run_study`, `detect_imitations` or `load_results` returned.
        out: The folder. An earlier run's files in it are replaced all at once, and no others are touched.

    Returns:
        The path of `report.html`.

    Raises:
        InputError: If the folder cannot be written, or a file of yours is in the way.
    """
    check_type("results", results, Results, "the Results that run_study or detect_imitations returns")
    for name, table in results.tables.items():
        check_type(f"The table '{name}'", table, pd.DataFrame, "a DataFrame")
        if not isinstance(name, str) or not OUR_FILE.fullmatch(table_file(name)):
            raise InputError(f"The table '{name}' cannot name a file. Use letters, digits and underscores.")
    folder = _as_path("out", out)
    write_folder(results, folder)
    return folder / "report.html"


@public
def load_results(folder: str | os.PathLike[str]) -> Results:
    """Read back the results that the command or `save_results` wrote, in this release or an earlier one.

    Args:
        folder: The folder that holds `run.json` and `tables/`.

    Returns:
        The same tables, with their dtypes, and the same record, findings and figures.

    Raises:
        InputError: If the folder holds no results, is damaged, or is from a later release.

    >>> load_results("stylescope-results").figures["map"]
    """
    path = _as_path("folder", folder)
    with reading(path, RECORD):
        return _read_results(path)


def _read_results(path: Path) -> Results:
    if not os.path.isfile(path / RECORD):  # noqa: PTH113 (pathlib raises for a name that is too long)
        raise InputError(f"'{path}' has no {RECORD}. Give a folder that a run or save_results wrote.")
    with _reading(path / RECORD):
        run = _read_record(path / RECORD)
        files, described = run.pop("files"), run.pop("tables", None)
        run["seconds"].pop(WRITING, None)
        if described is None:
            run = first_release.completed(run)
            described = {PurePosixPath(file).stem: None for file in files if file.startswith("tables/")}
        tables = {name: _read_table(path, name, about) for name, about in described.items()}
    results = Results(tables, run)
    with _reading(path):
        make_report(results)  # A missing key or column is found now, and not when a figure is wanted.
    return results


def _as_path(name: str, given: Any) -> Path:
    check_type(name, given, PATHS, "a folder's path")
    if given == "" or "\0" in os.fsdecode(given):
        raise InputError(f"{name}={given!r} names no folder. Give a path, or '.' for the current folder.")
    return Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises for an unknown user)


def _read_record(path: Path) -> dict[str, Any]:
    run = json.loads(path.read_bytes())
    if (
        not isinstance(run, dict)
        or "format_version" not in run
        or "stylescope" not in run.get("versions", ())
    ):
        raise InputError(f"'{path}' is not stylescope's. Give a folder that a run or save_results wrote.")
    if run["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"'{path.parent}' has format version {run['format_version']}, and this stylescope reads up to "
            f"{FORMAT_VERSION}. Upgrade stylescope."
        )
    lacking = [key for key, kind in _ALWAYS_RECORDED.items() if not isinstance(run.get(key), kind)]
    if lacking:
        raise ValueError(f"it lacks {listing(lacking)}")
    return run


def _read_table(folder: Path, name: str, about: dict[str, Any] | None) -> pd.DataFrame:
    """Return one table. `about` is what `run.json` says of it, which in the first release was nothing."""
    path = folder / table_file(name)
    if not OUR_FILE.fullmatch(table_file(name)) or not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f"The table '{name}' is not a file in '{folder / 'tables'}'. Put the file itself there."
        )
    with _reading(path):
        if is_cut_short(path):
            raise ValueError("it is cut short")
        if name in TEXT_FILES:
            table = TEXT_FILES[name].read(path)
        else:
            table = read_csv(
                path, about["types"] if about else first_release.column_types(name, read_header(path))
            )
        if about and table.shape != (about["rows"], about["columns"]):
            raise ValueError(f"it no longer has {about['rows']:,} rows and {about['columns']:,} columns")
    return table


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Explain whatever a damaged file makes its reader raise."""
    try:
        yield
    except InputError:
        raise
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RuntimeError,
        csv.Error,
    ) as error:
        reason = f"{error} was not expected there, or is missing" if isinstance(error, KeyError) else error
        reason = error.strerror if isinstance(error, OSError) and error.strerror else reason
        raise InputError(
            f"'{path}' is missing or damaged: {str(reason)[:200]}. Restore it, or run the study again."
        ) from error
