"""`executor=dask`: embedding, parsing and the sweep on worker processes. See docs/clusters.md.

Wherever an `executor` is optional, None means this process. Dask is imported only when one is opened.
"""

from stylescope.execution.connection import open_executor
from stylescope.execution.executor import Executor, Task
from stylescope.execution.options import DaskOptions, check_dask
from stylescope.execution.parcels import Parcel
from stylescope.execution.station import Station

__all__ = ["DaskOptions", "Executor", "Parcel", "Station", "Task", "check_dask", "open_executor"]
