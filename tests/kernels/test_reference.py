"""The reference back end is umap-learn itself. Left uncompiled, it starts in seconds and not in minutes."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

CHECK = """
import numpy as np
from umap import UMAP
from stylescope_kernels.backend import Backend
from stylescope_kernels.projection import project

points = np.random.default_rng(0).normal(size=(10, 4)).astype(np.float32)
(found,) = project([points], [2], [3, 7], neighbors=3, backend=Backend("reference", threads=1))
expected = UMAP(n_neighbors=3, random_state=7, compatibility_layout=True).fit_transform(points)
np.testing.assert_array_equal(found.layouts[2][1], expected)
assert not np.allclose(found.layouts[2][0], expected)
"""


@pytest.mark.skipif(not find_spec("umap"), reason="needs umap-learn: install the extra 'reference'")
@pytest.mark.slow
def test_a_layout_is_umap_learns_for_that_seed():
    subprocess.run([sys.executable, "-c", CHECK], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
