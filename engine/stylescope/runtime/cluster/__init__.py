"""`executor=dask`: embedding, parsing and the sweep on worker processes. See docs/clusters.md.

Wherever an `executor` is optional, None means this process. Dask is imported only when one is opened.
"""

from stylescope.runtime.cluster.connection import open_executor
from stylescope.runtime.cluster.executor import Executor, Task
from stylescope.runtime.cluster.options import DaskOptions, check_dask
from stylescope.runtime.cluster.parcels import Parcel
from stylescope.runtime.cluster.station import Station

__all__ = ["DaskOptions", "Executor", "Parcel", "Station", "Task", "check_dask", "open_executor"]
