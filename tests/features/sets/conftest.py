import pytest

from stylescope.corpus import load_corpus
from stylescope.features import pipelines
from stylescope.features.sets import tcr_features
from stylescope.runtime.resources import Resources


@pytest.fixture
def tcr(log):
    """`tcr_features` with numbered ids."""

    def compute(texts, language="en", cache=None, **more):
        ids = [f"text{number}" for number in range(len(texts))]
        return tcr_features(texts, ids=ids, language=language, resources=Resources(log, cache), **more)

    return compute


@pytest.fixture
def no_pipeline(monkeypatch):
    monkeypatch.setattr(pipelines, "installed_folder", lambda name: None)
    monkeypatch.setenv("STYLESCOPE_SPACY_URL", "off")


@pytest.fixture(scope="session")
def sample():
    """Six texts of several hundred words, each joined from all parts of the bundled sample."""
    texts = list(load_corpus().table["text"])
    return ["\n\n".join(texts[start :: len(texts) // 5]) for start in range(6)]
