"""A very short run of benchmarks/fuzz_readers.py."""

import runpy
from pathlib import Path

SCRIPT = Path(__file__).parents[3] / "benchmarks" / "fuzz_readers.py"


def test_damaged_files_are_read_or_refused(tmp_path):
    outcomes = runpy.run_path(str(SCRIPT))["outcomes"]
    assert {outcome for _, outcome in outcomes(cases=3, seed=0, folder=tmp_path)} == {"read", "refused"}
