"""Counts what LLMs do more or less often than people, in a form that adds up over any run of passages."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.text.counts import count_words
from stylescope.text.sentences import split_sentences
from stylescope.text.words import word_count

_LISTS = Path(__file__).parent / "habits"
_HALLMARK = 3  # A hallmark counts as so many favourites.
_ONCE_IN = 1000  # words. A word that comes more often is the text's subject, not a habit.
# Few sentences say little about how much they vary, so one more is assumed, of the usual variation.
_USUAL_VARIATION = 0.6
_COUNTED = ["words", "sentences", "squares", "commas", "other_marks", "turns", "participles"]


class Habits:
    """One language's list of the words and turns of phrase that LLMs favour."""

    def __init__(self, file: Path) -> None:
        listed = tomllib.loads(file.read_text(encoding="utf-8"))
        self.turns = re.compile("|".join(listed["turns"]))
        self.participles = re.compile(listed["participles"])
        self.articles = listed["articles"]
        self._weights = dict.fromkeys(listed["favourites"].split(), 1)
        self._weights |= dict.fromkeys(listed["hallmarks"].split(), _HALLMARK)
        stems = sorted((entry[:-1] for entry in self._weights if entry.endswith("*")), key=len, reverse=True)
        self._stems = re.compile("|".join(stems))

    def weight(self, word: str) -> int:
        """Return how many favourites a word counts as. One with a capital may be a name, so it gets 0."""
        if word in self._weights:
            return self._weights[word]
        stem = self._stems.match(word)
        return self._weights[stem.group() + "*"] if stem else 0


@cache
def habits_of(language: str) -> Habits | None:
    files = {file.stem: file for file in _LISTS.glob("*.toml")}
    return Habits(files[language]) if language in files else None


@dataclass(frozen=True)
class Tallies:
    """A row of `counts` for each text, and of `favoured`, whose columns are the `terms` with `weights`."""

    counts: pd.DataFrame
    favoured: csr_array
    terms: np.ndarray
    weights: np.ndarray

    def pool(self, members: csr_array) -> "Tallies":
        """Return the tallies of groups of the texts. `members` is (groups, texts)."""
        counts = pd.DataFrame(members @ self.counts.to_numpy(), columns=self.counts.columns)
        return Tallies(counts, members @ self.favoured, self.terms, self.weights)

    def features(self) -> pd.DataFrame:
        """Return each text's word length, its variation in sentence length, and the rest as rates a word."""
        counts, once = self.counts, self.favoured.copy()
        most = np.maximum(counts["words"].to_numpy() / _ONCE_IN, 1)
        once.data = np.minimum(once.data, np.repeat(most, np.diff(once.indptr)))
        rates = counts[["commas", "other_marks", "turns", "participles", "articles"]]
        rates = rates.assign(favourites=once @ self.weights).div(counts["words"], axis="index")
        sentences = counts["sentences"]
        deviations = counts["squares"] * (sentences / counts["words"]) ** 2 - sentences
        return rates.assign(
            word_length=counts["letters"] / counts["runs"].clip(lower=1),
            sentence_variation=np.sqrt((deviations + _USUAL_VARIATION**2) / sentences),
        )

    def favourite_words(self, most: int) -> list[str]:
        """Return for each text some of the listed words that it has: hallmarks, and the most used, first."""
        found = []
        for start, end in zip(self.favoured.indptr, self.favoured.indptr[1:], strict=False):
            columns, counts = self.favoured.indices[start:end], self.favoured.data[start:end]
            order = np.lexsort((self.terms[columns], -counts, -self.weights[columns]))
            found.append(" ".join(self.terms[columns[order[:most]]]))
        return found


def tally(texts: Sequence[str], habits: Habits | None) -> Tallies:
    """Return the tallies of levelled texts. Without `habits`, those that need a list are 0."""
    counts = pd.DataFrame([_count(text, habits) for text in texts], columns=_COUNTED, dtype=float)
    words, articles = count_words(texts, keep_case=True), habits.articles if habits else []
    counts["runs"] = words.totals
    counts["letters"] = words.matrix @ np.array([len(word) for word in words.terms], int)
    counts["articles"] = words.matrix @ np.array([word.lower() in articles for word in words.terms], bool)
    weights = np.array([habits.weight(word) if habits else 0 for word in words.terms], int)
    listed = np.flatnonzero(weights)
    return Tallies(counts, words.matrix[:, listed], words.terms[listed], weights[listed])


def _count(text: str, habits: Habits | None) -> list[int]:
    lengths, lower = [word_count(sentence) for sentence in split_sentences(text)], text.lower()
    return [
        sum(lengths),
        len(lengths),
        sum(length**2 for length in lengths),
        text.count(", "),
        sum(map(text.count, ";:!?(")),
        len(habits.turns.findall(lower)) if habits else 0,
        len(habits.participles.findall(lower)) if habits else 0,
    ]
