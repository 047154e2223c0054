"""`stylescope doctor`, with its real worker processes. A file named cupy.py stands in for the GPU."""

import re
import sys

import pytest

from stylescope import cli
from stylescope.cli import self_test as doctor
from stylescope_kernels.conformance import CHECKS
from support.backends import emulated  # noqa: F401
from support.machine import planted, write_cupy

CRASH = """
import os
gpu.source = lambda stem, source=gpu.source: os._exit(1) if stem == "dispersion" else source(stem)
"""


@pytest.fixture
def command(monkeypatch, capfd):
    monkeypatch.setattr(
        doctor, "checks_for", lambda name: [CHECKS[key] for key in ("delta", "graph", "dispersion")]
    )

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["stylescope", "doctor", *words])
        with pytest.raises(SystemExit) as end:
            cli.main()
        printed = "".join(capfd.readouterr())
        assert "Traceback" not in printed
        return end.value.code, printed

    return run


def install_cupy(monkeypatch, folder, code):
    (folder / "cupy.py").write_text(code)
    monkeypatch.syspath_prepend(folder)


def test_a_back_end_that_cannot_run_is_explained_and_fails_only_if_asked_for(command, monkeypatch, tmp_path):
    install_cupy(monkeypatch, tmp_path, "raise ImportError('no driver')")
    if doctor.find_card():
        pytest.skip("needs a machine without a GPU")
    monkeypatch.setattr(doctor, "TESTED", ("cpu", "cuda"))
    status, printed = command()
    assert (status, printed.count("  ok  ")) == (0, 3)
    assert re.search(r"numba==\d.*skipped +backend=cuda cannot start: no driver", printed, re.DOTALL)
    assert printed.endswith("cpu passed; cuda cannot run.\n")
    assert command("backend=cuda")[0] == 1


@pytest.mark.usefixtures("emulated")
def test_a_wrong_kernel_and_a_crash_are_reported(command, monkeypatch, tmp_path):
    write_cupy(tmp_path, planted("fabs(step)", "step") + CRASH)
    monkeypatch.syspath_prepend(tmp_path)
    status, printed = command("cuda")
    assert status == 1
    assert re.search(
        r"emulated GPU.\n +FAILED +delta +error .*\n +ok +graph .*\n +FAILED +dispersion .*died", printed
    )


def test_an_unknown_back_end_is_bad_input(command):
    status, printed = command("rapid")
    assert (status, "rapids" in printed) == (2, True)
