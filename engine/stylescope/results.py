"""What a study returns."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

FORMAT_VERSION = 1  # of a results folder


@dataclass(frozen=True)
class Results:
    """A study's tables, by the stem of their file, and its record, which becomes `run.json`."""

    tables: dict[str, pd.DataFrame]
    run: dict[str, Any]
