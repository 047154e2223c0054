"""`results_v1` was written by the first release, from made-up texts. Never write it again."""

import json
import shutil
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from stylescope import load_results, save_results

FOLDERS = Path(__file__).with_name("results_v1")


def test_a_study_keeps_its_names_and_types():
    tables = load_results(FOLDERS / "study").tables
    assert set(tables) == {file.stem for file in (FOLDERS / "study/tables").iterdir()}
    groups = tables["groups"]
    assert set(zip(groups["author"], groups["generator"], strict=True)) == {
        ("007", ""),
        ("NA", ""),
        ("=x", ""),
        ("007", "$llm$"),
    }
    assert tables["features"]["id"].str.fullmatch("[0-9]{3}").all()
    assert "=x" in tables["delta_by_group"]
    columns = [groups["texts"], tables["delta_sweep"]["main"], tables["map"]["x"]]
    assert [column.dtype for column in columns] == ["int64", "bool", "float32"]


def test_what_only_its_notes_told_becomes_data():
    results = load_results(FOLDERS / "study")
    sampling = results.run["sampling"]
    assert {topic: (how["texts"], how["of"]) for topic, how in sampling.items()} == {
        "corpus": (96, 104),
        "profile": (80, 96),
        "delta": (12, 96),
        "classifiers": (20, 96),
    }
    assert sampling["delta"]["method"].endswith("by work and by group it counts every text.")
    assert (results.run["command"], results.run["delta_pools_sample"]) == ("run", True)
    assert results.run["alerts"] == results.run["warnings"][:1]
    assert results.findings[-1] == (
        "The corpus is large, so a sample of its texts was used for the classifiers, Delta between single "
        "texts and the profile."
    )


def test_a_detection_keeps_its_verdicts():
    results = load_results(FOLDERS / "detect")
    table = results.tables["detection"]
    assert list(table["id"]) == ["007", "=x", "NA"]
    assert list(table["score"].isna()) == [False, False, True]
    assert (results.run["command"], results.run["sampling"]) == ("detect", {})


@pytest.mark.parametrize("name", ["study", "detect"])
def test_they_can_be_saved_again_in_place(name, tmp_path):
    folder = shutil.copytree(FOLDERS / name, tmp_path / name)
    files = json.loads((folder / "run.json").read_bytes())["files"]
    old = load_results(folder)
    save_results(old, folder)
    new = load_results(folder)
    pdfs = {file.replace(".svg", ".pdf") for file in files}
    assert {*json.loads((folder / "run.json").read_bytes())["files"]} >= {*files, *pdfs}
    assert (new.run, new.findings) == (old.run, old.findings)
    for table in old.tables:
        assert_frame_equal(new.tables[table], old.tables[table], check_exact=True)
