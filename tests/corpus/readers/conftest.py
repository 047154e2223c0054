import pytest

from stylescope.corpus import load_corpus


@pytest.fixture
def read(write):
    """Return the text that is read from one file."""
    return lambda name, content: load_corpus(write({name: content}) / name).table["text"][0]
