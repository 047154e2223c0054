"""How varied a text's vocabulary is."""

import math

import numpy as np

from stylescope.features.sets.meanings import VOCABULARY, WINDOW
from stylescope.features.sets.prose import Measures, Prose, Unfit, mean_and_deviation, too_few

# As in McCarthy and Jarvis 2010.
_MTLD_THRESHOLD = 0.72
_HDD_DRAWS = 42


def measure_diversity(prose: Prose) -> Measures:
    """Return the columns of VOCABULARY."""
    words = prose.words.tolist()
    n, types = len(words), len(prose.vocabulary)
    if n < WINDOW:
        return dict.fromkeys(VOCABULARY, too_few(WINDOW, "words"))
    counts = np.bincount(prose.words)
    entropy = counts @ np.log2(n / counts) / n
    segment_types, segment_entropy = _segments(prose.words, types)
    one_segment = too_few(2 * WINDOW, "words")
    return {
        "hapax_legomena": np.sum(counts == 1) / n,
        "dis_legomena": np.sum(counts == 2) / n,
        "word_entropy": entropy,
        "word_perplexity": 2**entropy,
        **mean_and_deviation("segment_entropy", segment_entropy, one_segment),
        **mean_and_deviation("segment_perplexity", 2**segment_entropy, one_segment),
        "ttr": types / n,
        "log_ttr": math.log(types) / math.log(n),
        "root_ttr": types / math.sqrt(n),
        "maas_ttr": math.log(n / types) / math.log(n) ** 2,
        "msttr": segment_types.mean() / WINDOW,
        "mattr": _moving_ttr(prose.words),
        "mtld": (_mtld(words) + _mtld(words[::-1])) / 2 if types < n else Unfit("with no repeated word"),
        "hdd": _hdd(counts),
    }


def _segments(words: np.ndarray, types: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the number of different words and their entropy, in each whole segment of WINDOW words."""
    whole = len(words) // WINDOW * WINDOW
    pairs, counts = np.unique(np.arange(whole) // WINDOW * types + words[:whole], return_counts=True)
    segments = pairs // types
    return np.bincount(segments), np.bincount(segments, counts / WINDOW * np.log2(WINDOW / counts))


def _moving_ttr(words: np.ndarray) -> float:
    """Return the mean share of different words in every run of WINDOW words."""
    runs, places = len(words) - WINDOW + 1, np.argsort(words, kind="stable")
    previous = np.where(np.diff(words[places], prepend=-1) == 0, np.roll(places, 1), -1)
    # A word counts in each run that holds it and starts after its previous use.
    first, last = np.maximum(previous + 1, places - WINDOW + 1), np.minimum(places, runs - 1)
    return int((last - first + 1).clip(min=0).sum()) / (runs * WINDOW)


def _mtld(words: list[int]) -> float:
    """Return the words per stretch, where a stretch ends when its TTR falls to the threshold."""
    seen: set[int] = set()
    stretches = length = 0
    for word in words:
        seen.add(word)
        length += 1
        if len(seen) / length <= _MTLD_THRESHOLD:
            seen.clear()
            stretches, length = stretches + 1, 0
    unfinished = (1 - len(seen) / length) / (1 - _MTLD_THRESHOLD) if length else 0
    return len(words) / (stretches + unfinished)


def _hdd(counts: np.ndarray) -> float:
    """Return the expected TTR of a sample drawn without replacement."""
    frequencies, types = np.unique(counts, return_counts=True)
    left = counts.sum() - np.arange(_HDD_DRAWS)
    never_drawn = (1 - frequencies[:, None] / left).clip(min=0).prod(axis=1)
    return types @ (1 - never_drawn) / _HDD_DRAWS
