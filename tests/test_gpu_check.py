"""benchmarks/gpu_check.py, rehearsed in the emulator on what a bare CUDA machine has."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from support.backends import emulated  # noqa: F401
from support.machine import hide_all_but

SCRIPT = Path(__file__).parents[1] / "benchmarks" / "gpu_check.py"

pytestmark = pytest.mark.usefixtures("emulated")


def check(folder, *words):
    environment = os.environ | {"PYTHONPATH": str(folder)}
    command = [sys.executable, SCRIPT, "--out", folder / "out", "--emulated", *words]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True)
    return ended, json.loads((folder / "out/gpu.json").read_text())["steps"]


def test_every_step_passes_or_says_which_package_it_lacks(tmp_path):
    hide_all_but(tmp_path, "numpy", "scipy", "numba", "scikit-learn", "pandas", "torch", "transformers")
    ended, steps = check(tmp_path)
    assert ended.returncode == 0, ended.stdout
    passed = [name for name, step in steps.items() if step["status"] == "passed"]
    assert passed == ["conformance", "fits", "sweep", "million", "embedding"]
    assert all(
        steps[name]["status"].startswith("skipped: needs") for name in ("command", "umap_learn", "cuml")
    )
    assert steps["embedding"]["sentence-transformers"] == "not installed"
    assert "layout.fit" in steps["fits"]["kernels"] and "Fitting UMAP" in steps["million"]["stages"]


def test_a_crash_and_a_wrong_kernel_fail_their_steps_and_do_not_stop_the_next(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if 'million' in sys.orig_argv and '-m' in sys.orig_argv: os.abort()\n"
        "from stylescope_kernels import gpu\n"
        "gpu.source = lambda stem, source=gpu.source: source(stem).replace('sum / each', 'sum / each * 2')\n"
    )
    ended, steps = check(tmp_path, "--step", "million", "--step", "fits", "--step", "cuml")
    assert ended.returncode == 1
    assert [step["status"].split()[0] for step in steps.values()] == ["failed", "failed", "skipped:"]
    assert "not those that the CPU measures" in steps["fits"]["output"][-1]


def test_a_step_that_runs_out_of_time_keeps_what_it_has_measured(tmp_path):
    code = "import sys, time; open(sys.argv[1], 'w').write('{\"fits\": 3}'); time.sleep(100)"
    step = runpy.run_path(SCRIPT)["run_step"]([sys.executable, "-c", code], 2, os.environ, tmp_path)
    assert (step["status"], step["fits"]) == ("timed out after 2 s", 3)


def test_a_checkout_that_is_not_installed_still_knows_its_version(tmp_path):
    command = [sys.executable, "-S", "-c"]  # without site-packages
    code = (
        "import pathlib, runpy, subprocess, sys\n"
        "folder = pathlib.Path(sys.argv[2])\n"
        "environment = runpy.run_path(sys.argv[1])['environment_for_steps'](folder, folder, False)\n"
        "ask = 'from stylescope.runtime.versions import versions; print(*versions())'\n"
        "subprocess.run([*sys.orig_argv[:3], ask], env=environment)"
    )
    assert subprocess.check_output([*command, code, SCRIPT, tmp_path], text=True) == "python stylescope\n"
