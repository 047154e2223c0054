"""What is installed, and the conformance suite's verdict on each back end."""

import platform
import signal
import textwrap
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from importlib.metadata import distributions
from multiprocessing import get_context

from stylescope.runtime.paths import default_cache
from stylescope.runtime.versions import versions
from stylescope_kernels.apple import is_apple_silicon
from stylescope_kernels.backend import Backend
from stylescope_kernels.conformance import CHECKS, Outcome, checks_for, run_check
from stylescope_kernels.driver import find_card, torch_obstacle
from stylescope_kernels.first_use import device_fault
from stylescope_kernels.selection import BackendError, BrokenBackendError, open_backend

TESTED = ("cpu", "cuda", "rapids", "reference")
_CRASH = "the process died, probably in a library or the driver"


def describe_machine() -> None:
    _line("System", f"{platform.system()} {platform.machine()}, {Backend().threads} threads")
    if card := find_card():
        _line(
            "GPU", "{}, compute capability {}.{}, CUDA {}.{}".format(card.name, *card.capability, *card.cuda)
        )
        obstacle = torch_obstacle(card)
        _line("Models", f"run on the CPU: {obstacle}" if obstacle else "run on the GPU, unless backend=cpu")
    elif is_apple_silicon():
        fault = device_fault("mps", None, nullcontext)
        _line("GPU", "Apple silicon")
        _line("Models", f"run on the CPU: {fault}" if fault else "run on the GPU, unless backend=cpu")
    else:
        _line("GPU", "none that an NVIDIA driver shows")
    _line("Libraries", ", ".join(f"{name}=={version}" for name, version in versions().items()))
    pipelines = {found.name for found in distributions() if found.entry_points.select(group="spacy_models")}
    _line("spaCy", ", ".join(sorted(pipelines)) or "no pipeline is installed; a run fetches the one it needs")
    _line("Cache", str(default_cache()))


def examine(names: Sequence[str], *, required: bool) -> bool:
    """Print each back end's checks as they end. False if one fails or, if they are `required`, cannot run."""
    verdicts = {name: _examine(name) for name in names}
    print("\n" + "; ".join(f"{name} {verdict}" for name, verdict in verdicts.items()) + ".")
    if verdicts.get("rapids") == "passed":
        print("backend=auto never picks rapids. To use it, set backend=rapids.")
    return all(
        verdict == "passed" or (verdict == "cannot run" and not required) for verdict in verdicts.values()
    )


def _examine(name: str) -> str:
    print(f"\nbackend={name}", flush=True)
    # In a process of its own: a GPU library may abort, and one CUDA error spoils every later call.
    with ProcessPoolExecutor(1, get_context("spawn"), _quieten) as pool:
        try:
            note = pool.submit(_start, name).result()
        except (BrokenBackendError, BrokenProcessPool) as error:
            _line("  FAILED", _CRASH if isinstance(error, BrokenProcessPool) else str(error))
            return "FAILED"
        except BackendError as error:
            _line("  skipped", str(error))
            return "cannot run"
        print(f"  {note}", flush=True)
        passed = True
        for check in checks_for(name):
            try:
                outcome = pool.submit(_run, name, check.name).result()
            except BrokenProcessPool:
                _show(Outcome(check.name, False, _CRASH))
                return "FAILED"
            _show(outcome)
            passed &= outcome.passed
    return "passed" if passed else "FAILED"


def _show(outcome: Outcome) -> None:
    print(f"  {'ok' if outcome.passed else 'FAILED':<9}{outcome.check:<23}{outcome.detail}", flush=True)


def _line(label: str, text: str) -> None:
    lines = textwrap.wrap(text, 99, break_long_words=False, break_on_hyphens=False)
    print(f"{label:<11}" + f"\n{'':<11}".join(lines), flush=True)


def _quieten() -> None:
    """Ctrl-C ends a worker at once and without a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    warnings.simplefilter("ignore")


@cache
def _backend(name: str) -> Backend:
    backend = open_backend(name)
    # Each further process of the reference back end would compile umap-learn again.
    return replace(backend, threads=1) if name == "reference" else backend


def _start(name: str) -> str:
    if gpu := _backend(name).gpu:
        return f"On the {gpu.name}."
    if name == "reference":
        return "umap-learn compiles on every run, so this takes a few minutes."
    return "The kernels compile on first use, which may take a minute."


def _run(name: str, check: str) -> Outcome:
    return run_check(CHECKS[check], _backend(name))
