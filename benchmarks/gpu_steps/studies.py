"""The paper's fits and its sweep, beside the CPU on all its cores, and a million vectors."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from agreement import AS_PEERS, agreement
from gpu_steps import Step, seconds_by_kernel
from gpu_steps.data import Data, large_data, paper_data
from stylescope.corpus import Corpus
from stylescope.corpus.design import ALL, Design
from stylescope.pipeline.config import Config
from stylescope.pipeline.run import run_analyses
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.workspace import Workspace
from stylescope.workspace.distances import distances, with_mean
from stylescope.workspace.settings import UmapOptions
from stylescope.workspace.spaces import Sweep, place
from stylescope_kernels.backend import Backend
from stylescope_kernels.selection import open_backend

Tables = dict[str, pd.DataFrame]

_EXACT = {"dispersion": ["distance"], "purity": ["purity"], "sensitivity": ["r", "ci_low", "ci_high", "p"]}


def mean_dispersion(data: Data, backend: Backend) -> pd.DataFrame:
    """Each text's dispersion (ids, models) in joint 2-D layouts, from vectors on the host."""
    joint = Sweep([np.arange(len(data.table))], ["umap2"], data.seeds, UmapOptions(**AS_PEERS))
    placements, _ = place(data.vectors, joint, backend, Resources())
    groups = Design(data.table).codes
    found, _ = with_mean(distances(placements, groups, groups, backend=backend), groups)
    return found.droplevel("space", axis="columns").set_index(data.table["id"])


def study(data: Data, design: str, spaces: list[str], backend: Backend, log: Log) -> Tables:
    """What `run_study` does with ready vectors and features, without needing Hydra."""
    table, features = data.table.assign(text="", strategy=""), data.features.assign(words=data.words)
    corpus = Corpus(table, data.name, vectors=data.vectors, features=features)
    config = Config(design=design, spaces=spaces, seeds=data.seeds, features=list(data.features), cache=None)
    config.umap = UmapOptions(**AS_PEERS)
    return run_analyses(Workspace(corpus, config, backend, Resources(log))).tables


def for_warming_up(data: Data) -> Data:
    return replace(data, vectors=dict([next(iter(data.vectors.items()))]), seeds=data.seeds[:1])


def judge(step: Step, data: Data, name: str, found: pd.DataFrame) -> None:
    """Hold dispersions to umap-learn's, if the data have such a table."""
    step.require(np.isfinite(found).all(axis=None), f"NaN in {name}")
    if name in data.expected:
        met, figures = agreement(found, data.expected[name])
        step.note(**{f"{name} against umap-learn": figures})
        step.require(met, f"{name} against umap-learn")


def compare(step: Step, name: str, found: pd.DataFrame, on_cpu: pd.DataFrame) -> None:
    """Show a gross difference from the CPU's dispersions. A rehearsal has too few seeds even for that."""
    step.note(**{f"{name} against cpu": agreement(found, on_cpu)[1]})
    step.require(step.emulated or found[ALL].corr(on_cpu[ALL]) > 0.9, f"{name} against cpu")


def fits(step: Step) -> None:
    data, found = paper_data(step), {}
    step.note(fits=len(data.vectors) * len(data.seeds))
    backends, medians = {"cuda": open_backend("cuda"), "cpu": Backend()}, {}
    for name, backend in backends.items():
        step.time(f"{name} warm-up", lambda own=backend: mean_dispersion(for_warming_up(data), own), 1)
        medians[name] = step.time(
            f"{name} seconds", lambda own=backend: found.update({own.name: mean_dispersion(data, own)}), 5
        )
        if backend.gpu:
            with seconds_by_kernel(backend.gpu) as kernels:
                again = mean_dispersion(data, backend)
            step.note(kernels=kernels)
            judge(step, data, "joint-umap2", again)
            step.require(again.equals(found[name]), "a second run gave other numbers")
    step.note(cpu_threads=backends["cpu"].threads, times_as_fast=round(medians["cpu"] / medians["cuda"], 1))
    compare(step, "joint-umap2", found["cuda"], found["cpu"])
    step.aim(medians["cuda"] <= 0.15, "0.15 s on an H100")


def sweep(step: Step) -> None:
    data, gpu, cpu = paper_data(step), open_backend("cuda"), Backend()
    spaces = ["full", "umap2"] + ([] if step.emulated else ["umap3", "umap10"])
    designs = ("joint", "triplets")
    found: dict[tuple[str, str], Tables] = {}

    def both_designs(data: Data, backend: Backend) -> Counter[str]:
        log = Log()
        for design in designs:
            found[backend.name, design] = study(data, design, spaces, backend, log)
        return Counter({stage: round(seconds, 3) for stage, seconds in log.seconds.items()})

    def timed(backend: Backend, repeats: int) -> float:
        name = backend.name
        step.time(f"{name} warm-up", lambda: both_designs(for_warming_up(data), backend), 1)
        return step.time(
            f"{name} seconds", lambda: step.note(**{f"{name} stages": both_designs(data, backend)}), repeats
        )

    sets = 1 + len(Design(data.table).triplets())
    step.note(fits=len(data.vectors) * len(data.seeds) * sets * (len(spaces) - 1))
    seconds = timed(gpu, 3)
    for design, space in product(designs, spaces[1:]):
        judge(step, data, f"{design}-{space}", _by_model(found["cuda", design], space))
    with seconds_by_kernel(gpu.gpu) as kernels:
        both_designs(data, replace(gpu, threads=1))
    step.note(kernels=kernels)
    step.note(cpu_threads=cpu.threads, times_as_fast=round(timed(cpu, 1) / seconds, 1))
    step.aim(seconds <= 2.5, "2.5 s on an H100")

    for design in designs:
        ours, theirs = found["cuda", design], found["cpu", design]
        for space in spaces[1:]:
            compare(step, f"{design}-{space}", _by_model(ours, space), _by_model(theirs, space))
        # Nothing in the full space is random, so the back ends must agree there.
        for table, columns in _EXACT.items():
            pair = (tables[table].query("space == 'full'")[columns] for tables in (ours, theirs))
            step.require(
                np.allclose(*pair, atol=1e-6, equal_nan=True), f"{design}: {table} in the full space"
            )


def _by_model(tables: Tables, space: str) -> pd.DataFrame:
    rows = tables["dispersion"]
    return rows[rows["space"] == space].pivot(index="id", columns="model", values="distance")


def million(step: Step) -> None:
    """From vectors in memory to the tables. The run itself checks a sample of its results on the CPU."""
    large = large_data(150, 16, 1) if step.emulated else large_data(1_000_000, 768, 30)
    backend, spaces, log, tables = open_backend("cuda"), ["full", "umap2"], Log(), {}
    step.note(shape=large.vectors["synthetic"].shape, seeds=len(large.seeds))
    if not step.emulated:
        step.time("warm-up", lambda: study(large_data(12_000, 768, 1), "joint", spaces, backend, Log()), 1)
    seconds = step.time(
        "whole seconds", lambda: tables.update(study(large, "joint", spaces, backend, log)), 1
    )
    step.note(stages={stage: round(took, 2) for stage, took in log.seconds.items()})
    step.note(purity=tables["purity"].groupby("space")["purity"].first().to_dict())
    step.require(np.isfinite(tables["dispersion"]["distance"]).all(), "NaN in the dispersion")
    step.aim(seconds <= 20, "20 s on an H100")
    with seconds_by_kernel(backend.gpu) as kernels:
        mean_dispersion(large, backend)
    step.note(kernels=kernels)
