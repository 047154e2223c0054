"""`executor=dask`: embedding, parsing and the sweep on worker processes. See docs/clusters.md.

Wherever an `executor` is optional, None means this process. Dask is imported only when one is opened.
"""

from stylescope.runtime.cluster.connection import open_executor
from stylescope.runtime.cluster.executor import Executor, Task
from stylescope.runtime.cluster.options import DaskOptions
from stylescope.runtime.cluster.uploads import Upload
from stylescope.runtime.cluster.worker import WorkerState

__all__ = ["DaskOptions", "Executor", "Task", "Upload", "WorkerState", "open_executor"]
