"""The `dask.*` config keys."""

import re
from dataclasses import dataclass

from stylescope.runtime.errors import InputError, check_range

_ADDRESS = re.compile(r"(?:(?:tcp|tls|ucxx?)://)?(?:[\w.-]+|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})")


@dataclass
class DaskOptions:
    """Which cluster `executor=dask` uses. See docs/clusters.md."""

    address: str | None = None
    workers: int | None = None
    timeout: float = 60.0


def check_dask(options: DaskOptions) -> None:
    if options.address is not None:
        match = _ADDRESS.fullmatch(options.address)
        if not match or not 0 < int(match[1]) < 2**16:
            raise InputError(
                f"dask.address={options.address} is not a scheduler's address. Give the one that "
                "'dask scheduler' prints, as in tcp://node1:8786."
            )
    if options.workers is not None:
        check_range("dask.workers", options.workers, 1, 1024)
    if not 0 < options.timeout <= 86_400:
        raise InputError(
            f"dask.timeout={options.timeout} must be a number of seconds, above 0 and up to a day."
        )
