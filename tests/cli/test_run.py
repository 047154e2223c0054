"""The command as users run it, on ready-made vectors and features."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from stylescope import InputError, run_study, save_results
from support.corpora import as_arguments, planted_corpus, rewriting_table

CORPUS = planted_corpus(rewriting_table(n=8, authors=["=Céline<script>", "$x$"], llms=["x"]))


@pytest.fixture
def arguments(tmp_path):
    (folder := tmp_path / "Données (2), final").mkdir()
    return as_arguments(CORPUS, folder)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_gives_the_same_tables_at_any_thread_count_and_loads_no_language_library(arguments, tmp_path):
    loaded = "{'torch', 'transformers', 'spacy'} & set(sys.modules)"
    code = f"import atexit, sys; atexit.register(lambda: print({loaded}))\n"
    for threads in "13":
        environment = os.environ | {"NUMBA_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads}
        words = [
            "-c",
            code + "import stylescope.cli; stylescope.cli.main()",
            "run",
            *arguments,
            "--out",
            tmp_path / threads,
        ]
        printed = subprocess.run(
            [sys.executable, *words], env=environment, capture_output=True, text=True, check=True
        )
        assert printed.stdout.endswith("report.html\nset()\n")
    assert contents(tmp_path / "1/tables") == contents(tmp_path / "3/tables")

    record = json.loads((tmp_path / "3/run.json").read_text())
    assert (record["format_version"], record["reference"], record["fits"]) == (1, "Ref", 60)
    assert {"run.json", *record["files"]} == set(contents(tmp_path / "3"))
    written = pd.read_csv(tmp_path / "3/tables/sensitivity.csv")
    assert set(written["author"]) == {"'=Céline<script>", "$x$"}
    assert written["r"].to_numpy() == pytest.approx(run_study(CORPUS).tables["sensitivity"]["r"].to_numpy())


def test_a_second_run_replaces_its_own_files_and_no_others(command, arguments):
    assert command("run", *arguments, "seeds=1")[0] == 0
    out = Path("stylescope-results")
    for name in ("notes.txt", "tables/mine.csv"):
        (out / name).write_text("mine")
    assert command("run", *arguments, "spaces=full", "analyses=purity")[0] == 0
    assert set(contents(out)) == {
        "notes.txt",
        "tables/mine.csv",
        "run.json",
        *json.loads((out / "run.json").read_text())["files"],
    }
    assert not (out / "tables/sensitivity.csv").exists()


@pytest.mark.parametrize("name", ["report.html", "run.json", "tables/purity.csv"])
def test_someone_elses_file_is_never_overwritten(command, arguments, name):
    Path("out/tables").mkdir(parents=True)
    Path("out", name).write_text("mine")
    status, _, error = command("run", *arguments, "spaces=full", "analyses=purity", "--out", "out")
    assert (status, contents(Path("out"))) == (2, {name: b"mine"})
    assert name in error


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_an_interrupted_save_leaves_the_earlier_results(tmp_path, monkeypatch, fault):
    results = run_study(CORPUS, spaces="full", analyses="purity")
    save_results(results, tmp_path)
    before = contents(tmp_path)

    def fail(figures, folder, kept):
        folder.mkdir()
        (folder / "map.svg").write_text("half")
        raise fault

    monkeypatch.setattr("stylescope.report.page.save_figures", fail)
    with pytest.raises((KeyboardInterrupt, InputError)):
        save_results(results, tmp_path)
    assert contents(tmp_path) == before


def test_a_multirun_numbers_its_folders(command, arguments):
    assert (
        command(
            "run", *arguments, "-m", "models=dull,keen", "spaces=full", "analyses=purity", "--out", "out"
        )[0]
        == 0
    )
    assert [list(json.loads(Path(f"out/{job}/run.json").read_text())["models"]) for job in "01"] == [
        ["dull"],
        ["keen"],
    ]


def test_cfg_prints_the_settings_and_runs_nothing(command):
    status, printed, _ = command("run", "--cfg", "job", "study=icard2026")
    assert (status, list(Path().iterdir())) == (0, [])
    assert "design: triplets" in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["reference=Reff"], "Did you mean 'Ref'"),
        (["models=kean"], "Did you mean 'keen'"),
        (["features=plantd"], "Did you mean 'planted'"),
        (["--vectors", "keen=other.npz"], "a name of its own"),
        (["--vectors", "more=absent.npz"], "absent.npz"),
        (["second"], "one corpus"),
        (["--config-dir", "absent"], "absent"),
        (["--out", os.devnull], "--out"),
    ],
)
def test_bad_input_ends_with_a_message_and_status_2(command, arguments, words, message):
    status, _, error = command("run", *arguments, *words)
    assert status == 2
    assert message in error.partition("Error: ")[2]


def test_a_read_only_tables_folder_leaves_the_earlier_results(command, arguments, monkeypatch):
    words = ["run", *arguments, "spaces=full", "analyses=purity", "--out", "out"]
    assert command(*words, "models=keen")[0] == 0
    before = contents(Path("out"))

    def refuse_tables(old, new, replace=os.replace):  # Permissions would not hold for root.
        if Path("out/tables").resolve() in (Path(old).parent, Path(new).parent):
            raise PermissionError(errno.EACCES, "Permission denied", old, None, new)
        replace(old, new)

    monkeypatch.setattr(os, "replace", refuse_tables)
    status, _, error = command(*words)
    assert (status, contents(Path("out"))) == (2, before)
    assert "out/tables" in error and "permissions" in error


def test_no_room_for_a_librarys_temporary_file_names_the_folder(command, monkeypatch, tmp_path):
    def classify(text):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("py3langid.classify", classify)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "small"))
    for name in ("Ames_One.txt", "Bell_One.txt"):
        Path(name).write_text(f"{name} says that the boat has come. " * 20)
    status, _, error = command("run", ".", "analyses=profile")
    assert status == 2 and str(tmp_path / "small") in error and "TMPDIR" in error
    with pytest.raises(InputError, match="TMPDIR"):
        run_study(".", analyses="profile")


def test_the_summary_has_three_findings_and_the_reports_path(command, arguments, monkeypatch):
    findings = [f"Finding {n}." for n in range(9)]
    monkeypatch.setattr("stylescope.pipeline.folder.write_folder", lambda *_: findings)
    printed = command("run", *arguments, "spaces=full", "analyses=purity", "--out", "out")[1]
    assert printed == "\n- Finding 0.\n- Finding 1.\n- Finding 2.\n\nReport: out/report.html\n"
