import pytest

from stylescope import run_study


@pytest.fixture(scope="session")
def study():
    """A quick study that needs no model and no spaCy pipeline."""

    def run(corpus, analyses=("transfer", "delta", "attribution"), attribution=None, **settings):
        attribution = {"sets": ["amnp"], "trees": 20, "map_texts": 0} | (attribution or {})
        analyses = analyses and list(analyses)
        settings = {"language": "en", "cache": None, "backend": "cpu"} | settings
        return run_study(corpus, analyses=analyses, attribution=attribution, **settings)

    return run


@pytest.fixture(scope="session")
def imitated(study):
    from support.writers import with_imitations

    return study(with_imitations(), attribution={"map_texts": 40})
