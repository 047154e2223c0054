"""One text as the arrays that the TCR measures are computed from."""

from dataclasses import dataclass

import numpy as np

from stylescope.text.normalising import case_rule
from stylescope.text.sentences import sentence_tokens


@dataclass(frozen=True)
class Prose:
    text: str  # Normalised: a paragraph to a line.
    vocabulary: list[str]  # The different words, in lower case.
    words: np.ndarray  # (words,) each running word's place in the vocabulary.
    letters: np.ndarray  # (words,) its letters and digits.
    starts: np.ndarray  # (sentences,) the first word of each.
    marks: int

    def by_sentence(self, by_word: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_word, self.starts)


@dataclass(frozen=True)
class Unfit:
    """Stands in place of a value that a text cannot have. `reason` follows the measures' names."""

    reason: str


Measures = dict[str, float | Unfit]
NO_WORDS = Unfit("with no words")


def read_prose(text: str, language: str) -> Prose:
    """Split a normalised text into the same words and sentences as the five families count."""
    places: dict[str, int] = {}
    words: list[int] = []
    starts = []
    marks, lower = 0, case_rule(text, language)
    for found, punctuation in sentence_tokens(text, language):
        starts.append(len(words))
        words += [places.setdefault(lower(word), len(places)) for word in found]
        marks += len(punctuation)
    running = np.array(words, dtype=np.int64)
    letters = np.array(
        [len(word) - sum(map(word.count, "'-.,\u200c\u200d")) for word in places], dtype=np.int64
    )
    return Prose(text, list(places), running, letters[running], np.array(starts, dtype=np.intp), marks)


def too_few(least: int, units: str) -> Unfit:
    return Unfit(f"with under {least} {units}")


def mean_and_deviation(name: str, values: np.ndarray, single: Unfit) -> Measures:
    """Return `name_mean` and `name_sd`. One value has no deviation, and gets `single` for it."""
    return {f"{name}_mean": values.mean(), f"{name}_sd": values.std() if len(values) > 1 else single}
