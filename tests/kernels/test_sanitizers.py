"""Every kernel is free of races and stray accesses when its threads really run at once."""

import subprocess

import pytest

from stylescope_kernels.conformance import launch_every_kernel
from support.backends import ALL_KERNELS
from support.emulator import backend_on
from support.replay import SANITIZERS, Recorder, complaints


@pytest.fixture(scope="module")
def recorded(emulated):
    for sanitizer in SANITIZERS:
        try:
            trouble = complaints("", ("--std=c++17",), [], sanitizer)
        except subprocess.CalledProcessError as error:
            trouble = str(error)
        if trouble:
            pytest.skip(f"g++'s sanitizers do not run here: {trouble}")
    launch_every_kernel(backend_on(device := Recorder()))
    return device


@pytest.mark.slow
@pytest.mark.parametrize("sanitizer", SANITIZERS)
def test_every_kernel_is_clean(recorded, sanitizer):
    assert set(recorded.launched) == ALL_KERNELS
    for (code, options), records in recorded.records.items():
        assert complaints(code, options, records, sanitizer) == ""


FAULTS = {
    "a plain add for an atomic one": (
        "atomicAdd(queue + tail * DIMS + axis, __float2int_rn(move * tail_units))",
        "queue[tail * DIMS + axis] += __float2int_rn(move * tail_units)",
        "races",
        "data race",
    ),
    "a barrier left out": (
        "atomicMin(&least, mine);\n        __syncthreads();",
        "atomicMin(&least, mine);",
        "races",
        "data race",
    ),
    "two blocks with one output": ("inertias[run] = inertia", "inertias[0] = inertia", "races", "data race"),
    "a read past the end": ("if (place >= m) return;", "if (place > m) return;", "memory", "buffer-overflow"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(recorded, fault):
    right, wrong, sanitizer, words = FAULTS[fault]
    reports = (
        complaints(code.replace(right, wrong), options, records, sanitizer)
        for (code, options), records in recorded.records.items()
        if right in code
    )
    assert any(words in report for report in reports)
