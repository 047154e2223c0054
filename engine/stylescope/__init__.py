"""How text embeddings respond to authorial style, and how closely LLMs imitate an author.

The names below are the whole public interface. They load on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stylescope.corpus import Corpus, load_corpus
    from stylescope.detection.detect import detect_imitations
    from stylescope.output import save_results
    from stylescope.results import Results
    from stylescope.runtime.errors import InputError
    from stylescope.study import run_study

__all__ = ["Corpus", "InputError", "Results", "detect_imitations", "load_corpus", "run_study", "save_results"]

_HOMES = dict(
    zip(
        __all__,
        ["corpus", "runtime.errors", "results", "detection.detect", "corpus", "study", "output"],
        strict=True,
    )
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stylescope' has no attribute '{name}'")
    return getattr(import_module(f"stylescope.{_HOMES[name]}"), name)
