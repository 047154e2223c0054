"""Running a benchmark on another checkout as on this one, and keeping what it finds."""

import json
import os
import platform
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_name

from measuring import machine
from stylescope_kernels.backend import Backend

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results"
RELEASE_HELP = "a checkout to compare with, as from `git worktree add FOLDER db3fd8e`"
_OLDER_CPU = os.environ.get("NUMBA_CPU_NAME")


def checkouts(release: Path | None) -> dict[str, Path]:
    return ({"release": release} if release else {}) | {"current": ROOT}


def run_python(checkout: Path, *arguments: object) -> tuple[float, str]:
    """The seconds and the output of a new Python process that imports this checkout's packages."""
    folders = os.pathsep.join(str(checkout.resolve() / name) for name in ("engine", "kernels"))
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": folders}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"This failed in {checkout}: {' '.join(command)}\n{done.stderr}")
    return time.perf_counter() - start, done.stdout


def run_job(checkout: Path, script: str, *arguments: object) -> Any:
    """What a benchmark prints as JSON, on its last line, when it is run on a checkout with `--job`."""
    return json.loads(run_python(checkout, script, *arguments, "--job")[1].splitlines()[-1])


def spread(times: list[float]) -> dict[str, float]:
    figures = {"median": statistics.median(times), "least": min(times), "most": max(times)}
    return {name: round(value, 2) for name, value in figures.items()} | {"repeats": len(times)}


def host() -> str:
    """The processor, with any older one that the kernels are compiled for, and the version of Python."""
    older = f" as {_OLDER_CPU}" if _OLDER_CPU else ""
    return f"{get_host_cpu_name()}{older}, Python {platform.python_version()}"


def save(name: str, figures: dict[str, Any], backend: Backend, *libraries: str) -> None:
    """Print the figures and write them, with the machine that they come from, to results/NAME.json.

    Another back end than `cpu`, or an older processor, is added to the name.
    """
    text = json.dumps({"machine": f"{host()}, {machine(backend, *libraries)}", **figures}, indent=2)
    suffix = "" if backend.name == "cpu" else f"-{backend.name}"
    suffix += f"-{_OLDER_CPU}" if _OLDER_CPU else ""
    (RESULTS / f"{name}{suffix}.json").write_text(f"{text}\n", encoding="utf-8")
    print(text)
