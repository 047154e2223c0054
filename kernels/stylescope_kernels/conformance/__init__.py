"""One suite that holds every back end to the same fidelity. It needs no data, network or umap-learn."""

from dataclasses import dataclass

from stylescope_kernels.backend import Backend
from stylescope_kernels.conformance import batches, clustering, exact, layouts, moves, sample, styles
from stylescope_kernels.conformance.check import Check
from stylescope_kernels.projection import project

CHECKS = {
    check.name: check
    for module in (exact, styles, batches, clustering, moves, layouts)
    for check in module.CHECKS
}


@dataclass(frozen=True)
class Outcome:
    """Whether a check passed, with its figures or its error."""

    check: str
    passed: bool
    detail: str


def checks_for(backend: str) -> list[Check]:
    """All but those of launch paths and libraries that the named back end does not have."""
    return [check for check in CHECKS.values() if not check.only or backend in check.only]


def run_check(check: Check, backend: Backend) -> Outcome:
    """Judge a back end by an independent formula or peer."""
    try:
        found = check.run(backend)
        passed, detail = check.judge(found, check.expected())
    except Exception as error:  # the GPU libraries' errors share no base class
        return Outcome(check.name, False, f"{type(error).__name__}: {error}")
    return Outcome(check.name, bool(passed), detail)


def launch_every_kernel(backend: Backend) -> None:
    """The launches of `cuda`'s checks, with one short fit in place of their many, for a sanitizer."""
    for check in checks_for("cuda"):
        if not check.name.startswith(("layout", "sets")):
            check.run(backend)
    project([sample.sample()[0][:40]], [2], [0], transform=True, backend=backend)
