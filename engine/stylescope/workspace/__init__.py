"""What an analysis is handed: the corpus and all that is made from it, on demand and once."""

from stylescope.workspace.views import View
from stylescope.workspace.workspace import Workspace

__all__ = ["View", "Workspace"]
