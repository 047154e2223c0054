"""Layouts are fitted once for each set of vectors and settings."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stylescope import project
from stylescope.workspace import spaces

POINTS = np.random.default_rng(0).normal(size=(24, 6))


@pytest.fixture
def fits(monkeypatch):
    """The calls of the kernels."""
    calls, fit = [], spaces.project
    monkeypatch.setattr(spaces, "project", lambda *given, **more: calls.append(1) or fit(*given, **more))
    return calls


def test_a_rerun_fits_nothing_and_any_change_fits_again(fits, tmp_path):
    usual = {"seeds": [0, 1], "neighbors": 5, "backend": "cpu", "cache": tmp_path}
    first = project(POINTS, **usual)
    assert_array_equal(project(POINTS, **usual), first)
    assert len(fits) == 1
    assert_array_equal(project(POINTS, **usual | {"cache": None}), first)
    for change in ({"seeds": [1, 0]}, {"neighbors": 6}, {"transform": True}):
        assert not np.array_equal(project(POINTS, **usual | change), first)
    assert not np.array_equal(project(POINTS[::-1], **usual), first)


def test_a_cache_that_cannot_be_used_does_not_stop_the_fit(tmp_path):
    (tmp_path / "file").touch()
    assert project(POINTS, seeds=2, backend="cpu", cache=tmp_path / "file" / "cache").shape == (2, 24, 2)
