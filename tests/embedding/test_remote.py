"""A real transformer on Dask workers. tests/runtime/cluster has the quick tests, with a stand-in."""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
import torch
from numpy.testing import assert_array_equal

from stylescope.embedding import EmbeddingOptions, embed_texts
from stylescope.runtime.cluster import DaskOptions, open_executor
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope_kernels.backend import Backend


@pytest.mark.slow
def test_workers_round_as_this_process_does(tiny_model, prose, request):
    pytest.importorskip("distributed", reason="needs the extra 'dask'")
    texts = prose(*[1 + 7 * n % 90 for n in range(600)])
    with open_executor(DaskOptions(workers=2, timeout=300), "cpu", Backend(), Log()) as executor:
        request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
        torch.set_num_threads(executor.record["workers"][0]["threads"])  # Sums depend on how they are split.
        for kind, precision in [("bert", "auto"), ("bert", "bfloat16"), ("mpnet", "float32")]:
            job = {"texts": texts, "models": [tiny_model(kind)], "options": EmbeddingOptions(precision)}
            found = embed_texts(**job, resources=Resources(executor=executor))["tiny"]
            local = embed_texts(**job, resources=Resources())["tiny"]
            assert_array_equal(found.vectors, local.vectors)
            assert found.info == local.info


@pytest.mark.slow
def test_workers_refuse_a_model_that_lacks_weights(tiny_model, tmp_path):
    pytest.importorskip("distributed", reason="needs the extra 'dask'")
    config = Path(shutil.copytree(tiny_model(), tmp_path / "deeper")) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"num_hidden_layers": 3}))
    with open_executor(DaskOptions(workers=1, timeout=300), "cpu", Backend(), log := Log()) as executor:
        found = embed_texts(
            ["the sea"], [str(config.parent), tiny_model()], Resources(log, executor=executor)
        )
    assert list(found) == ["tiny"] and "no weights for encoder.layer.2" in log.alerts[0]
