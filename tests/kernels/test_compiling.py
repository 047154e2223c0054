"""Cached machine code is used only if it is whole, and a cache that cannot be written stops nothing."""

import errno
import os
import runpy
import subprocess
import sys
from functools import partial

import numba
import pytest

SOURCE = """
from stylescope_kernels.compiling import compiler

@compiler()
def scaled(x):
    return x * 1234567
"""


@pytest.fixture
def compile_afresh(tmp_path, monkeypatch):
    """Return a function that does what a new run would, and tells whether the cache served it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "kernel.py").write_text(SOURCE)

    def run():
        scaled = runpy.run_path(str(tmp_path / "kernel.py"), run_name=__name__)["scaled"]
        assert scaled(2) == 2469134
        return bool(scaled.stats.cache_hits)

    return run


def test_damaged_code_is_compiled_again(compile_afresh, tmp_path):
    assert [compile_afresh(), compile_afresh()] == [False, True]
    for pattern, damage in [
        ("*.nbc", lambda data: data.replace((1234567).to_bytes(4, "little"), bytes(4))),
        ("*.nbc", lambda data: data[:100]),
        ("*.nbi", lambda data: bytes(len(data))),
    ]:
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert [compile_afresh(), compile_afresh()] == [False, True]


@pytest.mark.parametrize(("step", "code"), [("replace", errno.ENOSPC), ("makedirs", errno.EROFS)])
def test_a_full_or_read_only_disk_costs_only_the_cache(compile_afresh, monkeypatch, step, code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, step, fail)
    assert [compile_afresh(), compile_afresh()] == [False, False]


def test_cached_code_runs_without_the_compiler_which_can_still_be_started(tmp_path):
    source = """
import sys
import numpy as np
from stylescope_kernels.compiling import compiler

@compiler()
def doubled(values):
    return 2 * values

print(doubled(np.arange(3)).sum(), "numba.np.linalg" in sys.modules, doubled(float(len(sys.argv))))
if sys.argv[1:]:
    print(doubled(1j))
"""
    (tmp_path / "kernel.py").write_text(source)
    run = partial(subprocess.check_output, text=True, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert run([sys.executable, tmp_path / "kernel.py"]).split() == ["6", "True", "2.0"]
    assert run([sys.executable, tmp_path / "kernel.py", "more"]).split() == ["6", "False", "4.0", "2j"]
