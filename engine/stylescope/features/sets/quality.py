"""Signs of mechanical or unpolished text: lists, symbols and repetition."""

from collections import Counter

import numpy as np

from stylescope.features.sets.meanings import PHRASES, REPEATED_PHRASES, TOP_PHRASES
from stylescope.features.sets.prose import Measures, Prose, too_few

# Room for the longest phrase to occur twice.
_LEAST_WORDS = 2 * REPEATED_PHRASES[-1]
_ELLIPSES = ("...", ". . .")


def measure_quality(prose: Prose) -> Measures:
    """Return the columns of QUALITY."""
    paragraphs = prose.text.split("\n")
    alphabetic = np.array([any(map(str.isalpha, word)) for word in prose.vocabulary])[prose.words]
    repeated = sum(len(paragraph) * (n - 1) for paragraph, n in Counter(paragraphs).items())
    return {
        "alphabetic_tokens": alphabetic.sum() / (len(prose.words) + prose.marks),
        "hash_signs": prose.text.count("#") / len(prose.words),
        "bullet_paragraphs": np.mean([line.startswith(("- ", "* ", "•")) for line in paragraphs]),
        "ellipsis_paragraphs": np.mean([line.rstrip("\"'» ").endswith(_ELLIPSES) for line in paragraphs]),
        "repeated_paragraphs": repeated / sum(map(len, paragraphs)),
        **_repeated_phrases(prose),
    }


def _repeated_phrases(prose: Prose) -> Measures:
    """Return shares of the text's letters. A word that lies in several phrases counts once."""
    if len(prose.words) < _LEAST_WORDS:
        return dict.fromkeys(PHRASES, too_few(_LEAST_WORDS, "words"))
    found: Measures = {}
    phrases = prose.words
    for n in range(TOP_PHRASES.start, REPEATED_PHRASES.stop):
        column = f"top_{n}gram" if n in TOP_PHRASES else f"repeated_{n}grams"
        # A phrase is the phrase one word shorter, and its last word.
        pairs = phrases[:-1] * len(prose.vocabulary) + prose.words[n - 1 :]
        _, phrases, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        uses = counts[phrases]
        chosen = uses > 1
        if n in TOP_PHRASES:
            # Of several that are as frequent, the one that comes first.
            chosen &= phrases == phrases[uses.argmax()]
        covered = np.convolve(chosen, np.ones(n)) > 0
        found[column] = prose.letters[covered].sum() / prose.letters.sum()
    return found
