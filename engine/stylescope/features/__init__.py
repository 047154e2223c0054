"""Style features: the five families of Icard et al. 2026, and the measures that each is made of."""

from stylescope.features.measures import FAMILIES, MEASURES
from stylescope.features.misfits import empty_misfits
from stylescope.features.table import compute_features
from stylescope.features.tagging import SharedParse

__all__ = ["FAMILIES", "MEASURES", "SharedParse", "compute_features", "empty_misfits"]
