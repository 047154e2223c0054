"""The host's share of a GPU run, on a stand-in device whose kernels and transfers are free. Needs no GPU.

python benchmarks/bench_host.py DATA [--against COMMIT] [--texts N] [--repeats N]

Times `run_study` from vectors in memory to its tables, on one thread, in CPU seconds: first the paper's
sweep, then N vectors of 768 dimensions with 30 seeds. The same is timed for the commit that is compared with.
"""

import argparse
import gc
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from measuring import summary
from stylescope import Corpus, load_corpus, run_study

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from support.emulator import backend_on  # noqa: E402
from support.free_device import FreeDevice  # noqa: E402

RELEASE = "db3fd8e"
TARGETS = {"sweep": 3, "large": 4}
SWEEP = {"analyses": ["purity", "sensitivity"], "spaces": ["full", "umap2", "umap3", "umap10"], "cache": None}
WIDTH, TRUE_WIDTH, GROUPS, NEIGHBORS = 768, 7, 12, 15


def flat_points(texts: int) -> np.ndarray:
    """The large corpus in the few dimensions that it really has, where a tree finds its true neighbours."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(GROUPS, TRUE_WIDTH))
    return (centres[np.arange(texts) % GROUPS] + random.normal(size=(texts, TRUE_WIDTH))).astype(np.float32)


def large_corpus(texts: int) -> Corpus:
    """Four authors, each with two imitators, and five features."""
    random, points, groups = np.random.default_rng(1), flat_points(texts), np.arange(texts) % GROUPS
    turn = np.linalg.qr(random.normal(size=(WIDTH, TRUE_WIDTH)))[0].T.astype(np.float32)
    labels = {"author": np.array([*"ABCD"])[groups % 4], "generator": np.array(["", "x", "y"])[groups // 4]}
    ids = np.char.add("text", np.arange(texts).astype(str))
    features = pd.DataFrame(points[:, :5] + random.normal(size=(texts, 5))).add_prefix("feature")
    table = load_corpus(pd.DataFrame({"id": ids, "text": "Words.", **labels})).table.assign(text="")
    return Corpus(table, "Synthetic", vectors={"synthetic": points @ turn}, features=features)


def host_share(device: FreeDevice, work: Callable[[], list[dict]]) -> dict:
    """The host's seconds for some studies, in all and by stage, and their traffic with the device."""

    def clock() -> float:
        return time.thread_time() - device.seconds

    backend = backend_on(device)
    # These are found by what they hold, since modules move between the commits that are compared.
    for name, module in list(sys.modules.items()):
        if name.startswith("stylescope.") and "select_backend" in vars(module):
            module.select_backend = lambda *_, **__: backend
        if name.startswith("stylescope.") and name.endswith(".log"):
            module.time = SimpleNamespace(perf_counter=clock)
    gc.collect()
    start = clock()
    stages = sum((Counter(run["seconds"]) for run in work()), Counter())
    return {"seconds": clock() - start, "stages": stages, "traffic": device.traffic}


def time_sweep(data: Path) -> dict:
    corpus = load_corpus(data / "stylogen")

    def sweep(**settings: object) -> list[dict]:
        return [run_study(corpus, design=design, **SWEEP, **settings).run for design in ("joint", "triplets")]

    host_share(FreeDevice(), lambda: sweep(seeds=1, models=[next(iter(corpus.vectors))]))
    return host_share(FreeDevice(), sweep)


def time_large(neighbors: np.ndarray) -> dict:
    small, corpus = large_corpus(11_000), large_corpus(len(neighbors))
    host_share(
        FreeDevice(true_neighbors(11_000)),
        lambda: [run_study(small, seeds=1, analyses=SWEEP["analyses"]).run],
    )
    return host_share(FreeDevice(neighbors), lambda: [run_study(corpus, analyses=SWEEP["analyses"]).run])


def true_neighbors(texts: int) -> np.ndarray:
    points = flat_points(texts)
    return KDTree(points).query(points, NEIGHBORS, workers=-1)[1].astype(np.int32)


def measure(checkout: Path, job: str, data: str) -> dict:
    """What a new process on this checkout's code finds."""
    folders = os.pathsep.join(str(checkout / name) for name in ("engine", "kernels"))
    threads = dict.fromkeys(["NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")
    command = [sys.executable, __file__, data, "--job", job]
    return json.loads(subprocess.check_output(command, env=os.environ | threads | {"PYTHONPATH": folders}))


def show(name: str, runs: list[dict]) -> float:
    """Print the runs' times and the last one's parts, and give the median."""
    times = [run["seconds"] for run in runs]
    print(f"{name}: {summary(times)}")
    print("   ", "; ".join(f"{stage} {took:.2f}" for stage, took in runs[-1]["stages"].items()))
    print("   ", "; ".join(f"{count:,} {kind}" for kind, count in runs[-1]["traffic"].items()))
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds stylogen/")
    parser.add_argument("--against", default=RELEASE, metavar="COMMIT")
    parser.add_argument("--texts", type=int, default=1_000_000, help="0 leaves the large corpus out")
    parser.add_argument("--repeats", type=int, default=5, help="of the sweep")
    parser.add_argument("--job", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.job == "sweep":
        print(json.dumps(time_sweep(arguments.data)))
    elif arguments.job:
        print(json.dumps(time_large(np.load(arguments.data))))
    else:
        compare(arguments)


def compare(arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (other := Path(folder, arguments.against)).mkdir()
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", arguments.against])
        subprocess.run(["tar", "-x", "-C", other], input=archive, check=True)
        jobs = {"sweep": (str(arguments.data), arguments.repeats)}
        if arguments.texts:
            np.save(f"{folder}/neighbors.npy", true_neighbors(arguments.texts))
            jobs["large"] = f"{folder}/neighbors.npy", 1
        for job, (data, repeats) in jobs.items():
            # They take turns, so that a machine whose speed drifts favours neither.
            pairs = [[measure(checkout, job, data) for checkout in (other, ROOT)] for _ in range(repeats)]
            theirs = show(f"{job}, {arguments.against}", [pair[0] for pair in pairs])
            ours = show(f"{job}, this checkout", [pair[1] for pair in pairs])
            print(f"{job}: {theirs / ours:.1f} times less (target {TARGETS[job]})\n", flush=True)


if __name__ == "__main__":
    main()
