"""A very short run of benchmarks/fuzz_readers.py, and what longer runs found."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest

from stylescope.corpus.pickles import read_matrix
from stylescope.runtime.errors import InputError

SCRIPT = Path(__file__).parents[3] / "benchmarks" / "fuzz_readers.py"


def test_damaged_files_are_read_or_refused(tmp_path):
    outcomes = runpy.run_path(str(SCRIPT))["outcomes"]
    assert {outcome for _, outcome in outcomes(cases=3, seed=0, folder=tmp_path)} == {"read", "refused"}


def test_a_small_pickle_cannot_claim_much_memory(tmp_path):
    path = tmp_path / "a.pkl"
    far_in_the_memo = pickle.NONE + pickle.LONG_BINPUT + (10**6).to_bytes(4, "little") + pickle.POP
    path.write_bytes(far_in_the_memo + pickle.dumps(np.eye(2), protocol=3))
    with pytest.raises(InputError, match="not a pickle of a plain NumPy matrix"):
        read_matrix(path)
