"""The steps that need more packages: the whole command, and the peers umap-learn and cuML."""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from agreement import agreement
from gpu_steps import Skipped, Step
from gpu_steps.data import paper_data
from gpu_steps.studies import mean_dispersion
from stylescope_kernels.backend import Backend
from stylescope_kernels.selection import open_backend


def command(step: Step) -> None:
    """`stylescope run` with no settings but its cache, from the interpreter's start to the report."""
    try:
        for module in (
            "hydra",
            "pydantic",
            "platformdirs",
            "pyarrow",
            "stylescope.cli",
            "stylescope.report.page",
        ):
            import_module(module)
    except ModuleNotFoundError as error:
        raise Skipped(f"needs {error.name}") from None
    data = paper_data(step)
    with tempfile.TemporaryDirectory() as name:
        folder, ids = Path(name), data.table["id"]
        data.table.to_csv(folder / "corpus.csv", index=False)
        data.features.set_index(ids).to_csv(folder / "features.csv")
        words = ["run", "corpus.csv", "--features", "features.csv", "--out", "out", "cache=cache"]
        for model, vectors in data.vectors.items():
            np.savez(folder / f"{model}.npz", ids=ids.to_numpy(str), vectors=vectors)
            words += ["--vectors", f"{model}={model}.npz"]

        def run() -> None:
            start = [sys.executable, "-c", "from stylescope.cli import main; main()"]
            subprocess.run([*start, *words], cwd=folder, check=True)

        step.time("first seconds, with the first-use check", run, 1)
        step.time("command seconds", run, 1)
        record = json.loads((folder / "out/run.json").read_text(encoding="utf-8"))
    stages = {stage: round(seconds, 2) for stage, seconds in record["seconds"].items()}
    step.note(backend=record["backend"], stages=stages, warnings=record["warnings"])
    step.require(record["backend"] == "cuda", "auto did not take the GPU")


def umap_learn(step: Step) -> None:
    """One process a core. All 390 fits would take minutes, so it gets the first two models."""
    if not find_spec("umap"):
        raise Skipped("needs umap-learn")
    _against(step, Backend("reference", threads=1) if step.emulated else Backend("reference"), models=2)


def cuml(step: Step) -> None:
    if not all(map(find_spec, ("cuml", "cudf", "faiss"))):
        raise Skipped("needs the extra rapids")
    _against(step, open_backend("rapids"), models=13)


def _against(step: Step, peer: Backend, models: int) -> None:
    data, found, seconds = paper_data(step), {}, []
    data = replace(data, vectors=dict(list(data.vectors.items())[:models]))
    step.note(fits=len(data.vectors) * len(data.seeds))
    for backend in (open_backend("cuda"), peer):
        # Every process of umap-learn must compile, so each is given a fit.
        few = replace(data, vectors=dict(list(data.vectors.items())[:1]), seeds=data.seeds[: backend.threads])
        step.time(f"{backend.name} warm-up", lambda own=backend, few=few: mean_dispersion(few, own), 1)
        seconds.append(
            step.time(
                f"{backend.name} seconds",
                lambda own=backend: found.update({own.name: mean_dispersion(data, own)}),
                1,
            )
        )
    step.note(
        times_as_fast=round(seconds[1] / seconds[0], 1),
        agreement=agreement(found["cuda"], found[peer.name])[1],
    )
