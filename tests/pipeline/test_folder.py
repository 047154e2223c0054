"""Results go to a folder and come back the same."""

import json
import os
import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stylescope import InputError, Results, load_results, run_study, save_results
from stylescope.pipeline import folder as results_folder
from support import voices
from support.corpora import planted_corpus

ODD = ["007", "NA", "1e3", "True", "=x", "'=x", "", " a ", 'a,"b"\n\nc', "null", "-1", "Céline\\"]


@pytest.fixture(scope="module")
def bare():
    """Results that have no figure, and so are quick to save."""
    results = run_study(planted_corpus(), spaces="full", analyses="purity", cache=None)
    return Results({"groups": results.tables["groups"]}, results.run | {"spaces": []})


@pytest.fixture
def folder(bare, tmp_path):
    return save_results(bare, tmp_path / "out").parent


def with_table(results, name, table):
    return Results(results.tables | {name: table}, results.run)


def cycled(*values, dtype=None):
    return pd.Series([values[row % len(values)] for row in range(len(ODD))], dtype=dtype)


def every_kind_of_column():
    days = pd.to_datetime(cycled("1818-01-01 00:00:00.0", "2020-06-01 12:30:00.5", None))
    return pd.DataFrame(
        {
            "text": ODD,
            "=blank\nheader": "",
            "gaps": cycled("", None, "NA"),
            "string": cycled("a", None, dtype="string"),
            "arrow": cycled("a", None, "", dtype="utf8[pyarrow]"),
            "float": cycled(0.1 + 0.2, np.nan, -np.inf, 1.0, 5e-324),
            "float32": cycled(0.1, np.nan, dtype="float32"),
            "int": cycled(-1, 2**62 + 1),
            "Int64": cycled(2**62 + 1, None, dtype="Int64"),
            "Float64": cycled(0.1 + 0.2, None, dtype="Float64"),
            "bool": cycled(True, False),
            "boolean": cycled(True, None, False, dtype="boolean"),
            "days": days,
            "zoned": days.iloc[1:2].dt.tz_localize("Europe/Paris"),
            "spans": days - pd.Timestamp("2000-01-01"),
            "months": days.dt.to_period("M"),
            "genres": cycled("=b", None, "", dtype=pd.CategoricalDtype(["z", "=b", ""], ordered=True)),
            "years": cycled(1818, None, 1826, dtype=pd.CategoricalDtype([1818, 1826])),
            "periods": pd.cut(cycled(1818, 1920, 5), [1800, 1900, 2000]),
            "objects": cycled("a", "007", dtype=object),
            "mixed": cycled(
                7, "7", None, True, np.nan, -1.5, date(1818, 1, 1), Decimal("1.10"), dtype=object
            ),
        }
    )


def test_a_study_comes_back_whole(tmp_path):
    texts = voices.library(["Ann", "Bo", "Cy"], works=2, words=300)
    frame = texts.assign(id=["id", "word", "007", "=x", 'a "b" \\', "NA"], year=range(1818, 1824))
    saved = run_study(frame, analyses="delta", language="la", cache=None, delta={"sweep": []})
    save_results(saved, tmp_path)
    loaded = load_results(tmp_path)
    assert {"texts", "delta", "wordlist", "table_with_frequencies"} <= set(saved.tables)
    assert list(loaded.tables) == list(saved.tables)
    for name, table in saved.tables.items():
        assert_frame_equal(loaded.tables[name], table, rtol=1e-14, atol=0)
    assert (loaded.run, loaded.findings) == (saved.run, saved.findings)
    assert list(loaded.figures) == list(saved.figures)


@pytest.mark.parametrize("large_cells", [1, results_folder.LARGE_CELLS], ids=["arrow", "pandas"])
def test_every_kind_of_column_comes_back(bare, tmp_path, monkeypatch, large_cells):
    monkeypatch.setattr(results_folder, "LARGE_CELLS", large_cells)
    table = every_kind_of_column()
    tables = {
        "texts": table,
        "no_rows": table[:0],
        "one_column": table[["gaps"]],
        "one_number": table[["float"]],
        "returns": table.assign(text="a\rb"),
    }
    save_results(Results(bare.tables | tables, bare.run), tmp_path)
    loaded = load_results(tmp_path).tables
    for name, saved in tables.items():
        assert_frame_equal(loaded[name], saved, check_exact=True, obj=name)
    assert_frame_equal(table, every_kind_of_column())


def test_loading_finishes_a_save_that_was_killed(bare, folder, tmp_path, monkeypatch):
    def replace(old, new, replace=os.replace):
        replace(old, new)
        if Path(new).name == "groups.csv":
            killed.append(shutil.copytree(folder, tmp_path / str(len(killed)), symlinks=True))

    killed, fewer = [], with_table(bare, "groups", bare.tables["groups"][:1])
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        save_results(fewer, folder)
    for copy, results in zip(killed, [bare, fewer], strict=True):
        assert_frame_equal(load_results(copy).tables["groups"], results.tables["groups"])
        assert not any(path.is_symlink() or path.name.startswith(".") for path in copy.rglob("*"))


def test_a_folder_of_the_users_in_place_of_a_table_is_left_alone(bare, folder):
    (folder / "tables/groups.csv").unlink()
    (folder / "tables/groups.csv/mine").mkdir(parents=True)
    with pytest.raises(InputError, match=r"holds 'tables/groups\.csv'"):
        save_results(bare, folder)
    assert (folder / "tables/groups.csv/mine").exists()


def edit_record(folder, change):
    path = folder / "run.json"
    path.write_text(json.dumps(change(json.loads(path.read_bytes()))))


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda run: run | {"format_version": 2}, "Upgrade stylescope"),
        (lambda run: run | {"format_version": "one"}, "damaged"),
        (lambda run: [run], "not stylescope's"),
        (lambda run: {"name": "another program's"}, "not stylescope's"),
        (lambda run: run | {"notes": None}, "lacks 'notes'"),
        (lambda run: run | {"sampling": 3}, "damaged"),
        (lambda run: run | {"tables": ["groups"]}, "damaged"),
    ],
)
def test_a_faulty_record_is_refused(folder, change, told):
    edit_record(folder, change)
    with pytest.raises(InputError, match=told):
        load_results(folder)


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("run.json", lambda data: data[:100]),
        ("tables/groups.csv", None),
        ("tables/groups.csv", lambda data: b""),
        ("tables/groups.csv", lambda data: data[:-3]),
        ("tables/groups.csv", lambda data: b"".join(data.splitlines(keepends=True)[:-1])),
        ("tables/groups.csv", lambda data: data.replace(b",12,", b",many,")),
        ("tables/groups.csv", lambda data: data.replace(b",12,", b",")),
        ("tables/groups.csv", lambda data: b"\xff" + data),
    ],
)
def test_a_damaged_file_is_named(folder, file, damage):
    path = folder / file
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(InputError, match=f"{path.name}' is missing or damaged"):
        load_results(folder)


def test_no_table_is_read_from_outside_the_folder(folder):
    outside = shutil.move(folder / "tables/groups.csv", folder.parent / "groups.csv")
    (folder / "tables/groups.csv").symlink_to(outside)
    with pytest.raises(InputError, match="is not a file in"):
        load_results(folder)
    edit_record(folder, lambda run: run | {"tables": {"../../groups": run["tables"]["groups"]}})
    with pytest.raises(InputError, match="is not a file in"):
        load_results(folder)


def test_wrong_arguments_are_refused(bare, folder):
    for given in (folder / "tables", folder / "run.json", folder / "absent", "", None, bare):
        with pytest.raises(InputError):
            load_results(given)
    for arguments in [
        (folder, bare),
        (bare,),
        (bare, None),
        (bare, ""),
        (bare, folder / "run.json"),
        (with_table(bare, "../mine", bare.tables["groups"]), folder),
        (with_table(bare, "mine", [1]), folder),
    ]:
        with pytest.raises(InputError):
            save_results(*arguments)
