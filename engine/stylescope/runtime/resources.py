"""What costly work needs beside its input, as one argument."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stylescope.runtime.cache import Cache
from stylescope.runtime.cluster import Executor
from stylescope.runtime.log import Log
from stylescope.runtime.paths import default_cache


@dataclass(frozen=True)
class Resources:
    """Without an `executor` the work is done in this process. `device` is where torch runs models."""

    log: Log = field(default_factory=Log)
    cache: Cache | None = None
    executor: Executor | None = None
    device: str = "cpu"
    config_dir: Path | None = None  # the user's own configs, which may describe models
    loaded: dict[str, Any] = field(default_factory=dict)  # small models, which a run may need several times

    @property
    def downloads(self) -> Path:
        """The folder for downloads, which are kept even when results are not cached."""
        return self.cache.folder if self.cache else default_cache()
