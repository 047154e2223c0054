from dataclasses import replace

import numpy as np

from stylescope import run_study
from stylescope.analyses.maps import points as maps
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.workspace import spaces
from stylescope.workspace.settings import UmapOptions
from stylescope_kernels.backend import Backend
from stylescope_kernels.projection import Projection
from support.corpora import planted_corpus
from support.studies import QUICK, page, text_of


def test_each_models_worst_recall_is_passed_on(monkeypatch):
    def project(*arguments, exact=spaces.project, **options):
        recalls = [None, None, 0.97, None, 0.99, 0.92]
        return [replace(fit, recall=x) for fit, x in zip(exact(*arguments, **options), recalls, strict=True)]

    monkeypatch.setattr(spaces, "project", project)
    vectors = dict.fromkeys("abc", np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32))
    sets, log = np.split(np.arange(40), 2), Log()
    sweep = spaces.Sweep(sets, ["full", "umap2"], [0], UmapOptions())
    assert spaces.place(vectors, sweep, Backend(), Resources(log))[1] == {"b": 0.97, "c": 0.92}
    assert len(log.notes) == 2 and not log.warnings
    assert "'b'" in log.notes[0] and "97.0%" in log.notes[0]
    assert "'c'" in log.notes[1] and "92.0%" in log.notes[1]


def test_the_recall_of_neighbours_reaches_the_record_and_the_methods(monkeypatch, tmp_path):
    def project(datasets, dims, seeds, **_):
        return [
            Projection({2: points[None, :, :2]}, np.zeros(len(points), int), recall)
            for points, recall in zip(datasets, (0.9876, None), strict=True)
        ]

    monkeypatch.setattr(spaces, "project", project)
    monkeypatch.setattr(maps, "MOST_POINTS", 50)
    found = run_study(planted_corpus(), analyses="purity", **QUICK | {"spaces": "umap2", "seeds": 1})
    assert found.run["neighbor_recall"] == {"dull": 0.9876}
    document = page(found, tmp_path)
    assert "98.8%" in text_of(document, "//*[@id='methods']")
    assert "A random 50 texts are drawn" in text_of(document, "//main")
