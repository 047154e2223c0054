"""Style features: the five families of Icard et al. 2026, and the measures that each is made of."""

from stylescope.features.measures import FAMILIES, MEASURES
from stylescope.features.table import compute_features
from stylescope.features.tagging import SharedParse
from stylescope.text.language import detect_language

__all__ = ["FAMILIES", "MEASURES", "SharedParse", "compute_features", "detect_language"]
