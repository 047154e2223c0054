"""How text embeddings respond to authorial style, and how closely LLMs imitate an author.

>>> import stylescope
>>> results = stylescope.run_study("novels/")
>>> results.findings
>>> stylescope.save_results(results, "results/")

The names below are the whole public interface. They load on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # For editors and type checkers, which do not run `__getattr__`.
    from stylescope.api.corpora import chunk_corpus as chunk_corpus
    from stylescope.api.corpora import load_corpus as load_corpus
    from stylescope.api.corpora import summary as summary
    from stylescope.api.saved import load_results as load_results
    from stylescope.api.saved import save_results as save_results
    from stylescope.api.studies import detect_imitations as detect_imitations
    from stylescope.api.studies import run_study as run_study
    from stylescope.api.vectors import embed as embed
    from stylescope.api.vectors import project as project
    from stylescope.corpus import Corpus as Corpus
    from stylescope.pipeline.results import Results as Results
    from stylescope.runtime.errors import InputError as InputError

_MODULES = {
    "api.corpora": ["load_corpus", "chunk_corpus", "summary"],
    "api.saved": ["save_results", "load_results"],
    "api.studies": ["run_study", "detect_imitations"],
    "api.vectors": ["embed", "project"],
    "corpus": ["Corpus"],
    "pipeline.results": ["Results"],
    "runtime.errors": ["InputError"],
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__", *(name for name in globals() if name.startswith("__"))]
