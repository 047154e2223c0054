"""The `dask.*` settings."""

import re
from dataclasses import dataclass

from stylescope.runtime.errors import InputError
from stylescope.runtime.options import setting

_ADDRESS = re.compile(r"(?:(?:tcp|tls|ucxx?)://)?(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})")


@dataclass
class DaskOptions:
    """Which cluster `executor=dask` uses. See docs/clusters.md."""

    address: str | None = setting(None, "a running scheduler; without one, workers start on this machine")
    workers: int | None = setting(None, "how many workers to start, or to wait for", ge=1, le=1024)
    timeout: float = setting(60.0, "seconds to wait for the scheduler and workers", gt=0, le=86_400)

    def check(self) -> None:
        if self.address is None:
            return
        match = _ADDRESS.fullmatch(self.address)
        if not match or not 0 < int(match[1]) < 2**16:
            raise InputError(
                f"dask.address={self.address} is not a scheduler's address. Give the one that "
                "'dask scheduler' prints, as in tcp://node1:8786."
            )
