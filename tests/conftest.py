import os
from pathlib import Path

import pytest

# Tests use the pipelines that are installed, and never fetch one.
os.environ["STYLESCOPE_SPACY_URL"] = "off"


@pytest.fixture(scope="session")
def data():
    """The folder of outside corpora and expected values, which is not part of the project."""
    folder = os.environ.get("STYLESCOPE_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs outside data: set STYLESCOPE_TEST_DATA (see docs/development.md)")
    return Path(folder).resolve()
