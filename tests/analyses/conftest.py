import pytest

from stylescope import run_study
from support.corpora import planted_corpus
from support.studies import study_texts
from support.writers import with_imitations


@pytest.fixture(scope="session")
def imitated():
    """Delta, transfer, attribution and the scorecard on Ann, Bob and two LLMs that imitate Ann."""
    return study_texts(with_imitations(), attribution={"map_texts": 40})


@pytest.fixture(scope="session")
def planted():
    """The tables of the usual study of `planted_corpus`."""
    return run_study(planted_corpus(), seeds=3).tables
