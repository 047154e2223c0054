import os
from pathlib import Path

import pytest

# Tests use the pipelines that are installed, and never fetch one.
os.environ["STYLESCOPE_SPACY_URL"] = "off"
# As the command does, so that a busy machine does not slow torch severalfold.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")


@pytest.fixture(scope="session")
def data():
    """The folder of outside corpora and expected values, which is not part of the project."""
    folder = os.environ.get("STYLESCOPE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs outside data: set STYLESCOPE_TEST_DATA (see docs/development.md)")
    return Path(folder).resolve()
