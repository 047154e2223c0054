"""The whole command on a folder of novels, against a checkout of the release on the same cores.

    python benchmarks/bench_laptop.py DATA RELEASE --work DIR [--corpus novels-en] [--item bare]

sample     the bundled sample, with an empty cache and no compiled code: the median of five turns
bare       no settings and an empty cache: the time, the memory and the wait for the first findings
named      the release's two models on every text, less their forward passes. Those passes take minutes, in
           which the machine drifts, so the figure is the median of five turns without most of them: each
           starts from a cache that holds nothing but the vectors, and lacks one of each model's
warm       that run again, with its cache
agreement  the scores of the bare run's sample against those of all the texts. Probes use no sample.

Each run is kept in DIR and never repeated, so items can be asked for one at a time; this checkout's are kept
by commit. `sample` always runs first, and compiles the code for the rest. The models and spaCy's pipelines
must have been downloaded. The figures are merged into benchmarks/results/laptop.json.
"""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import psutil

from comparing import host

CHECKOUT = Path(__file__).resolve().parents[1]
ENGLISH = "models=[all-MiniLM-L6-v2,e5-small-v2]"
OLD_MODELS = {
    "novels-en": ENGLISH,
    "british-fiction": ENGLISH,
    "novels-fr": "models=[paraphrase-multilingual-MiniLM-L12-v2,distilbert-base-multilingual-cased]",
}
# By table: the score, and the columns that name a row.
SCORES = {
    "style": ("auc", ["model"]),
    "sensitivity": ("r", ["model", "space", "reference", "author", "generator", "feature"]),
}
TURNS = 5
Figures = dict[str, Any]


@dataclass(frozen=True)
class Version:
    """A checkout, and the folder for its runs."""

    checkout: Path
    folder: Path

    def run(
        self, name: str, words: list[str], cache: str | None = None, only_vectors: bool = False
    ) -> Figures:
        """Return a run's figures, and make it if need be. It starts from the `cache` of that run, or none."""
        own = self.folder / name
        if not (own / "figures.json").exists():
            shutil.rmtree(own, ignore_errors=True)
            own.mkdir(parents=True)
            if cache:
                shutil.copytree(self.folder / cache / "cache", own / "cache")
            if only_vectors:
                _keep_only_vectors(own / "cache")
            if name.startswith("sample"):
                shutil.rmtree(self.folder / "compiled", ignore_errors=True)
            print(f"Running {own}", flush=True)
            figures = self._measure([*words, f"cache={own / 'cache'}", "--out", str(own / "out")], own)
            (own / "figures.json").write_text(json.dumps(figures))
        return json.loads((own / "figures.json").read_text())

    def has_run(self, name: str) -> bool:
        return (self.folder / name / "figures.json").exists()

    def _measure(self, words: list[str], own: Path) -> Figures:
        environment = {key: value for key, value in os.environ.items() if not key.endswith("_NUM_THREADS")}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        environment["PYTHONPATH"] = os.pathsep.join(
            str(self.checkout / part) for part in ("engine", "kernels")
        )
        environment["NUMBA_CACHE_DIR"] = str(self.folder / "compiled")
        command = [sys.executable, "-c", "from stylescope.cli import main; main()", "run", *words]
        start, first_finding, sizes = time.perf_counter(), None, [0]
        process = psutil.Popen(
            command, env=environment, cwd=own, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        threading.Thread(target=_weigh, args=(process, sizes), daemon=True).start()
        with (own / "log.txt").open("w") as log:
            for line in process.stdout:
                now = time.perf_counter() - start
                log.write(f"{now:7.1f}  {line}")
                if first_finding is None and line.startswith(("Finding: ", "- ")):
                    first_finding = round(now, 1)
        if process.wait():
            sys.exit(f"The run failed: see {own / 'log.txt'}")
        seconds = time.perf_counter() - start
        record = json.loads((own / "out" / "run.json").read_text())
        forward = sum(took for stage, took in record["seconds"].items() if stage.startswith("Embedding with"))
        return {
            "seconds": round(seconds, 1),
            "forward_seconds": round(forward, 1),
            "first_finding_seconds": first_finding,
            "peak_gb": round(max(sizes) / 1e9, 2),
            "models": list(record["models"]),
            "stages": record["seconds"],
        }


def _keep_only_vectors(cache: Path) -> None:
    """The first and the last go too, so that both models have to be loaded and run."""
    with closing(sqlite3.connect(cache / "cache-v1.sqlite")) as db, db:
        db.execute("DELETE FROM entries WHERE kind NOT IN ('vectors', 'models')")
        ends = db.execute("SELECT min(rowid), max(rowid) FROM entries WHERE kind = 'vectors'").fetchone()
        db.execute("DELETE FROM entries WHERE rowid IN (?, ?)", ends)


def _weigh(process: psutil.Process, sizes: list[int]) -> None:
    """Keep adding the memory of a process and its workers together. On Linux, a shared page counts once."""
    while process.is_running():
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            found = [own.memory_full_info() if family[1:] else own.memory_info() for own in family]
            sizes.append(sum(getattr(memory, "pss", memory.rss) for memory in found))
        time.sleep(0.25)


def _compared(old: Figures, new: Figures, target: float) -> Figures:
    times = round(old["seconds"] / new["seconds"], 2)
    return {"times_faster": times, "target": target, "release": old, "current": new}


def _less_forward(old: Figures, new: Figures) -> Figures:
    rest = [run["seconds"] - run["forward_seconds"] for run in (old, new)]
    return _compared(old, new, 2.5) | {"times_faster": round(rest[0] / rest[1], 2)}


def _median_of(take_turn: Callable[[str], Figures], current: Version) -> Figures:
    """Return the median turn, and every turn's ratio. One short run is ruled by the machine's drift."""
    # Named by commit, so that the release never reuses a turn that it took beside other code.
    names = [f"{number}-{current.folder.name}" for number in range(TURNS)]
    turns = sorted(map(take_turn, names), key=lambda turn: turn["times_faster"])
    return turns[TURNS // 2] | {"turns": [turn["times_faster"] for turn in turns]}


def first_runs(release: Version, current: Version) -> Figures:
    def take_turn(turn: str) -> Figures:
        return _compared(release.run(f"sample-{turn}", []), current.run(f"sample-{turn}", []), 2)

    return _median_of(take_turn, current)


@dataclass(frozen=True)
class Items:
    """The measurements on one corpus. The release's bare run is its run with both of its models."""

    release: Version
    current: Version
    corpus: Path

    def bare(self) -> Figures:
        old, new = (self._run(version, "bare") for version in (self.release, self.current))
        waited = round(new["first_finding_seconds"] / old["seconds"], 3)
        limits = {"first_finding_share": waited, "most_share": round(1 / 15, 3), "most_gb": 2}
        return limits | _compared(old, new, 4)

    def named(self) -> Figures:
        def take_turn(turn: str) -> Figures:
            old = self._run(self.release, f"turn-{turn}", after="bare", only_vectors=True)
            new = self._run(self.current, f"turn-{turn}", self._old_models, after="named", only_vectors=True)
            return _less_forward(old, new)

        whole = self._embed_all()
        return _median_of(take_turn, self.current) | {"with_all_passes": whole}

    def _embed_all(self) -> Figures:
        old, new = self._run(self.release, "bare"), self._run(self.current, "named", self._old_models)
        return _less_forward(old, new)

    def warm(self) -> Figures:
        self._embed_all()
        old = self._run(self.release, "warm", after="bare")
        return _compared(old, self._run(self.current, "warm", self._old_models, after="named"), 4)

    def agreement(self) -> Figures:
        self._run(self.current, "bare")
        after = "named" if self.current.has_run(f"{self.corpus.name}-named") else "bare"
        self._run(self.current, "all", "token_budget=null", "analyses=[style,sensitivity]", after=after)
        return agreement(
            *(self.current.folder / f"{self.corpus.name}-{run}" / "out" for run in ("bare", "all"))
        )

    @property
    def _old_models(self) -> str:
        return OLD_MODELS[self.corpus.name]

    def _run(
        self,
        version: Version,
        name: str,
        *settings: str,
        after: str | None = None,
        only_vectors: bool = False,
    ) -> Figures:
        prefix = f"{self.corpus.name}-"
        return version.run(
            prefix + name, [str(self.corpus), *settings], after and prefix + after, only_vectors
        )


def agreement(sampled: Path, unsampled: Path) -> Figures:
    """Return how many scores of all the texts lie in the sample's 95% intervals, and the style scores."""
    found: Figures = {"sample": json.loads((sampled / "run.json").read_text())["sampling"].get("embedding")}
    for table, (score, keys) in SCORES.items():
        files = [folder / "tables" / f"{table}.csv" for folder in (sampled, unsampled)]
        if not all(file.exists() for file in files):
            continue
        some, every = (pd.read_csv(file)[[*keys, score, "ci_low", "ci_high"]] for file in files)
        both = some.merge(every, on=keys, suffixes=("", "_all")).dropna(subset=[score, f"{score}_all"])
        bounded = both.dropna(subset="ci_low")
        found[table] = {
            "scores": len(both),
            "with_intervals": len(bounded),
            "within": int(bounded[f"{score}_all"].between(bounded["ci_low"], bounded["ci_high"]).sum()),
            "mean_difference": round((both[score] - both[f"{score}_all"]).abs().mean(), 3),
        }
        if table == "style":
            found[table]["by_model"] = json.loads(both.set_index("model").round(3).to_json(orient="index"))
    return found


def _commit(checkout: Path) -> str:
    asked = subprocess.run(
        ["git", "rev-parse", "--short", "HEAD"], cwd=checkout, capture_output=True, check=False
    )
    return asked.stdout.decode().strip() or checkout.name


def _merge(result: Path, corpus: str, item: str, figures: Figures) -> None:
    machine = f"{host()}, {os.cpu_count()} cores"
    results = json.loads(result.read_text()) if result.exists() else {}
    results.setdefault(corpus, {})[item] = {"machine": machine, **figures}
    result.write_text(json.dumps(results, indent=2) + "\n")
    print(corpus, item, json.dumps(_without_stages(figures)), flush=True)


def _without_stages(figures: Figures) -> Figures:
    return {
        name: _without_stages(value) if isinstance(value, dict) else value
        for name, value in figures.items()
        if name != "stages"
    }


def main() -> None:
    items = ["bare", "named", "warm", "agreement"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("--work", type=Path, required=True, help="where the runs are kept")
    parser.add_argument("--corpus", nargs="+", choices=OLD_MODELS, default=list(OLD_MODELS))
    parser.add_argument("--item", nargs="+", choices=["sample", *items], default=items)
    parser.add_argument("--result", type=Path, default=CHECKOUT / "benchmarks" / "results" / "laptop.json")
    options = parser.parse_args()
    work, commit = options.work.resolve(), _commit(CHECKOUT)
    release, current = Version(options.release.resolve(), work / "release"), Version(CHECKOUT, work / commit)

    _merge(options.result, "sample", "first_run", {"commit": commit, **first_runs(release, current)})
    for corpus in options.corpus:
        measured = Items(release, current, (options.data / corpus).resolve())
        for item in filter(items.__contains__, options.item):
            _merge(options.result, corpus, item, {"commit": commit, **getattr(measured, item)()})


if __name__ == "__main__":
    main()
