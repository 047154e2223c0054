"""scripts/run, test and setup, in a copy of the checkout, with stand-ins for Python and the machine."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

PYTHON = """#!/usr/bin/env bash
case "$1 $2" in
"-m venv")
    mkdir -p "$3/${BIN:-bin}"; echo venv >>"$CALLS"; echo "${0##*/}" >"$CALLS.maker"
    for name in python stylescope lint-imports; do cp "$0" "$3/${BIN:-bin}/$name"; done ;;
"--no-logo --no-cache") echo layers >>"$CALLS" ;;
"-m pip") echo "pip ${*: -1}" >>"$CALLS"; cp "${*: -3:1}" "$CALLS.pins"; exit "${PIP_EXIT:-0}" ;;
"-m "*) echo "${*:2}" >>"$CALLS"; [[ $2 != "${FAILING:-}" ]] ;;
"-c "*)
    [[ ${0##*/} == python3 && ${VERSION:-} ]] || exit 0
    pretend="import platform, sys, sysconfig; sysconfig.get_config_vars(); sys.version_info = $VERSION"
    exec "$REAL_PYTHON" -S -c "$pretend$2" ;;
*) printf '%s\\n' "$PWD" "$@" ;;
esac
"""
NVIDIA_SMI = """#!/usr/bin/env bash
[[ ${CUDA:-} ]] || exit 9
if (($#)); then echo "${CAPABILITY:-9.0}"; else echo "| Driver Version: 570.86   CUDA Version: $CUDA |"; fi
"""
PLATFORM = {
    "uname": 'if [ "$1" = -s ]; then echo "${SYSTEM:-Linux}"; else echo "${MACHINE:-x86_64}"; fi',
    "getconf": 'echo "${LIBC-glibc 2.28}"',
    "sw_vers": 'echo "$MACOS"',
    "sysctl": 'echo "${ROSETTA:-0}"',
}


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "Données (2), final"
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        for name in ("pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, self.root)
        programs = {name: f"#!/bin/sh\n{line}\n" for name, line in PLATFORM.items()}
        programs |= {"python3": PYTHON, "python3.13": PYTHON, "nvidia-smi": NVIDIA_SMI}
        for name, script in programs.items():
            (folder / name).write_text(script)
            (folder / name).chmod(0o755)

    def __call__(self, script, *arguments, **environment):
        """Run a script from outside the checkout, and give what it asked Python to do."""
        calls = self.folder / "calls"
        calls.write_text("")
        self.done = subprocess.run(
            [f"{self.root.name}/scripts/{script}", *arguments],
            cwd=self.folder,
            env={"PATH": f"{self.folder}:{os.environ['PATH']}", "CALLS": str(calls), **environment},
            capture_output=True,
            text=True,
        )
        return calls.read_text().splitlines()

    def pins(self, name):
        """The versions of a package that the last install was held to."""
        lines = (self.folder / "calls.pins").read_text().splitlines()
        return [line.split("==")[1] for line in lines if line.startswith(f"{name}==")]


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_run_keeps_the_callers_folder_and_arguments(checkout):
    assert checkout("run", "my texts", "models=[a,b]") == ["venv", "pip ."]
    assert checkout.done.stdout.splitlines() == [str(checkout.folder), "run", "my texts", "models=[a,b]"]


@pytest.mark.parametrize("changed", ["pyproject.toml", "constraints.txt"])
def test_only_a_change_installs_again(checkout, changed):
    checkout("run")
    assert checkout("run") == []
    with (checkout.root / changed).open("a") as file:
        file.write("\n")
    assert checkout("run") == ["pip ."]


def test_test_adds_the_dev_extra_once_and_stops_at_a_failed_check(checkout):
    checks = ["ruff check", "ruff format --check", "mypy"]
    checkout("run")
    assert checkout("test", "-k", "x") == ["pip .[dev]", *checks, "layers", "pytest -k x"]
    assert checkout("run") == []
    assert checkout("test", FAILING="mypy") == checks
    assert checkout.done.returncode == 1


@pytest.mark.parametrize(("status", "then"), [("137", ["venv", "pip ."]), ("1", ["pip ."])])
def test_a_killed_install_starts_afresh_and_a_failed_one_is_retried(checkout, status, then):
    checkout("run", PIP_EXIT=status)
    assert (checkout.done.returncode, checkout.done.stdout) == (1, "")
    assert checkout("run") == then


@pytest.mark.parametrize("version", ["3,10,9", "3,15,0"])
def test_a_python_without_wheels_is_refused_if_named_and_else_passed_over(checkout, version):
    python3 = {"VERSION": version, "REAL_PYTHON": sys.executable}
    assert checkout("run", PYTHON="python3", **python3) == []
    assert (checkout.done.returncode, "Python 3.11 to 3.14" in checkout.done.stderr) == (1, True)
    assert not (checkout.root / ".venv").exists()
    assert checkout("run", **python3) == ["venv", "pip ."]
    assert (checkout.folder / "calls.maker").read_text() == "python3.13\n"


@pytest.mark.parametrize(
    ("machine", "named"),
    [
        ({"SYSTEM": "Darwin", "MACOS": "15.1"}, "an Intel Mac"),
        ({"SYSTEM": "Darwin", "MACHINE": "arm64", "MACOS": "13.6.1"}, "macOS 13.6.1"),
        ({"LIBC": "glibc 2.17"}, "glibc 2.17"),
        ({"LIBC": ""}, "without glibc"),
        ({"MACHINE": "armv7l"}, "Linux on armv7l"),
    ],
)
def test_a_platform_without_wheels_is_refused_before_anything_is_made(checkout, machine, named):
    assert checkout("run", **machine) == []
    assert (checkout.done.returncode, named in checkout.done.stderr) == (2, True)
    assert not (checkout.root / ".venv").exists()


@pytest.mark.parametrize(
    "machine",
    [
        {"VERSION": "3,14,2", "REAL_PYTHON": sys.executable, "PYTHON": "python3", "MACHINE": "aarch64"},
        {"SYSTEM": "Darwin", "MACHINE": "arm64", "MACOS": "14.0"},
        {"SYSTEM": "Darwin", "ROSETTA": "1", "MACOS": "26.1"},
        {"SYSTEM": "MINGW64_NT-10.0-26100", "BIN": "Scripts"},
    ],
)
def test_the_scripts_run_on_each_supported_platform(checkout, machine):
    assert checkout("run", **machine) == ["venv", "pip ."]
    assert checkout.done.stdout.endswith("run\n")
    assert checkout("test", **machine)[-2:] == ["layers", "pytest"]


@pytest.mark.parametrize(
    ("machine", "extra", "torch"),
    [
        ({"CUDA": "13.0"}, "cuda13", "2.13.0"),
        ({"CUDA": "14.1", "CAPABILITY": "12.0"}, "cuda13", "2.13.0"),
        ({"CUDA": "12.8"}, "cuda12", "2.9.1"),
        ({"CUDA": "13.0", "CAPABILITY": "7.0"}, "cuda12", "2.9.1"),
        ({"STYLESCOPE_CUDA": "13"}, "cuda13", "2.13.0"),
        ({"CUDA": "11.8"}, None, "2.13.0"),
        ({"CUDA": "13.0", "STYLESCOPE_CUDA": "none"}, None, "2.13.0"),
    ],
)
def test_the_driver_chooses_cupy_and_torch(checkout, machine, extra, torch):
    assert checkout("run", **machine) == ["venv", f"pip .[{extra}]" if extra else "pip ."]
    assert checkout.pins("torch") == [torch]
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert extra is None or extras[extra][0].startswith(f"cupy-{extra}x")


def test_cupy_stays_without_a_driver_and_is_replaced_for_a_new_one(checkout):
    checkout("run", CUDA="12.8")
    assert checkout("setup", "dev") == ["pip .[cuda12,dev]"]
    assert checkout("run", CUDA="13.0") == ["venv", "pip .[cuda13]"]


@pytest.mark.parametrize("machine", [{}, {"CUDA": "13.0"}])
def test_rapids_gets_its_own_pins_and_never_meets_faiss_cpu(checkout, machine):
    checkout("setup", "dev", **machine)
    usual = {name: checkout.pins(name) for name in ("numba", "pandas", "scipy")}
    assert checkout("setup", "rapids", **machine) == ["venv", "pip .[rapids]"]
    assert checkout("run", **machine) == []
    assert checkout("test", **machine)[0] == "pip .[rapids,test]"
    assert checkout("setup", "dev,rapids", **machine) == []
    assert [len(checkout.pins(name)) for name in usual] == [1, 1, 1]
    assert [checkout.pins(name) == pin for name, pin in usual.items()] == [False, False, True]


def test_rapids_is_refused_on_cuda_12_and_nothing_is_lost(checkout):
    checkout("run", CUDA="12.8")
    assert checkout("setup", "rapids", CUDA="12.8") == []
    assert (checkout.done.returncode, "CUDA 13" in checkout.done.stderr) == (2, True)
    assert checkout("run", CUDA="12.8") == []
