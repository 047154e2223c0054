"""The counts that need no trained pipeline: words, sentences and letters."""

import math
import unicodedata
from collections import Counter
from functools import cache
from string import ascii_lowercase

from stylescope.text.sentences import sentence_tokens

_LETTER_COLUMNS = [*(f"letter_{letter}" for letter in ascii_lowercase), "letter_other"]


def count_surface(text: str, language: str) -> dict[str, float]:
    """Count a normalised text, a sentence at a time."""
    vocabulary: Counter[str] = Counter()
    sentences = marks = 0
    for words, punctuation in sentence_tokens(text, language):
        vocabulary.update(words)
        sentences += 1
        marks += len(punctuation)
    total = vocabulary.total()
    return {
        "words": total,
        "tokens": total + marks,
        "sentences": sentences,
        "word_characters": sum(len(word) * n for word, n in vocabulary.items()),
        "Entropy": math.fsum(n / total * math.log2(total / n) for n in vocabulary.values()),
        "characters": len(text),
        **_count_letters(text),
    }


def _count_letters(text: str) -> dict[str, int]:
    counts = dict.fromkeys([*_LETTER_COLUMNS, "capitals"], 0)
    for character, n in Counter(text).items():
        if character.isalpha():
            counts[_letter_column(character)] += n
            counts["capitals"] += n * character.isupper()
    return counts


@cache
def _letter_column(letter: str) -> str:
    base = unicodedata.normalize("NFD", letter)[0].lower()
    return f"letter_{base}" if base in ascii_lowercase else "letter_other"
