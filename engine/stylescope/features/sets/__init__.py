"""The TCR and Lexicon feature sets of Mikros 2025.

`MEANINGS` has each TCR column in plain words, and `category_meaning` does the same for a lexicon's.
"""

from stylescope.features.sets.dictionaries import check_lexicon
from stylescope.features.sets.lexicon import category_meaning, lexicon_features
from stylescope.features.sets.meanings import MEANINGS, SHARES
from stylescope.features.sets.tcr import tcr_features

__all__ = ["MEANINGS", "SHARES", "category_meaning", "check_lexicon", "lexicon_features", "tcr_features"]
