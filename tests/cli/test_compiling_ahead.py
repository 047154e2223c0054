"""The first run's second process."""

from stylescope.cli.compiling_ahead import study_random_vectors
from stylescope.runtime.log import Log
from stylescope_kernels.compiling import claim_first_run


def test_the_random_study_reaches_every_costly_kernel(monkeypatch):
    stages = []
    monkeypatch.setattr("stylescope.cli.compiling_ahead.Log", lambda: stages.append(log := Log()) or log)
    study_random_vectors()
    costly = {
        "Clustering",
        "Growing random forests",
        "Testing correlations",
        "Comparing styles",
        "Fitting UMAP",
    }
    assert costly <= {stage for log in stages for stage in log.seconds}


def test_only_one_run_is_the_first(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert [claim_first_run(), claim_first_run()] == [True, False]
