"""Coherence, syntactic complexity and parts of speech, from the counts of a parse."""

import math
from collections.abc import Mapping

from stylescope.features.sets.meanings import GRAMMAR, PARTS_OF_SPEECH
from stylescope.features.sets.prose import NO_WORDS, Measures, Unfit, too_few

# How many sentences each measure needs.
_BETWEEN_SENTENCES = {"coherence_first_order": 2, "coherence_second_order": 3, "word_overlap": 2}
_WITHIN_SENTENCES = ("dependency_distance", "adjacent_dependencies", "tree_depth")


def measure_grammar(counts: Mapping[str, float]) -> Measures:
    """Return the columns of GRAMMAR."""
    if not counts.get("words"):
        return dict.fromkeys(GRAMMAR, NO_WORDS)
    found: Measures = {column: counts.get(column, 0) / counts["tokens"] for column in PARTS_OF_SPEECH}
    found["functional_diversity"] = (
        counts["content_words"] / counts["function_words"]
        if counts["function_words"]
        else Unfit("with no function word")
    )
    found["stop_words"] = counts["stop_words"] / counts["words"]
    found["subordinate_clauses"] = counts["clauses"] / counts["tree_depth.n"]
    for name, least in _BETWEEN_SENTENCES.items():
        pairs = counts[f"{name}.n"]
        found[name] = counts[f"{name}.sum"] / pairs if pairs else too_few(least, "sentences")
    for name in _WITHIN_SENTENCES:
        n = counts[f"{name}.n"]
        found[f"{name}_mean"] = mean = counts[f"{name}.sum"] / n
        variance = max(0.0, counts[f"{name}.squares"] / n - mean**2)
        found[f"{name}_sd"] = math.sqrt(variance) if n > 1 else too_few(2, "sentences")
    return found
