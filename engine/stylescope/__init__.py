"""How text embeddings respond to authorial style, and how closely LLMs imitate an author.

The names below are the whole public interface. They load on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stylescope.api.studies import detect_imitations, run_study
    from stylescope.corpus import Corpus, load_corpus
    from stylescope.pipeline.folder import save_results
    from stylescope.pipeline.results import Results
    from stylescope.runtime.errors import InputError

__all__ = ["Corpus", "InputError", "Results", "detect_imitations", "load_corpus", "run_study", "save_results"]

_HOMES = {
    "Corpus": "corpus",
    "InputError": "runtime.errors",
    "Results": "pipeline.results",
    "detect_imitations": "api.studies",
    "load_corpus": "corpus",
    "run_study": "api.studies",
    "save_results": "pipeline.folder",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stylescope' has no attribute '{name}'")
    return getattr(import_module(f"stylescope.{_HOMES[name]}"), name)
