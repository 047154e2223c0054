"""Lines from an author and from the imitations that show each habit."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

import numpy as np
import pandas as pd

from stylescope.analyses.scorecard.habit_vocabulary import Vocabulary
from stylescope.analyses.scorecard.habits import MEASURE, PUNCTUATION, WORDS, chief_habits, habit_pattern
from stylescope.analyses.scorecard.nearness import LABELS, find_cards
from stylescope.report.wording import opening
from stylescope.text.normalising import lower_case
from stylescope.text.sentences import split_sentences
from stylescope.text.words import split_tokens

SIDES = ("own", "imitation")
_COLUMNS = [*LABELS, "kind", "feature", "side", "id", "line"]
_TEXTS_TRIED, _MOST_CARDS, _PRIOR_USES = 4, 40, 5
_SHORTEST, _LONGEST, _READ = 120, 420, 20_000  # characters of a line, and of a text

Score = Callable[[str], float]


def lines_table(
    habits: pd.DataFrame, texts: pd.DataFrame, vocabulary: Vocabulary, measures: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """Return a line from each side for every card's chief habits: one with much of it, and one with little.

    `texts` is normalised, and `measures` has each text's values by kind of habit.
    """
    lines_of = cache(lambda row: list(_lines(texts["text"].iloc[row][:_READ], vocabulary.language)))
    found = []
    for card in find_cards(texts)[:_MOST_CARDS]:
        own = habits[(habits[LABELS] == pd.Series(card.labels)).all(axis="columns")]
        sides = dict(zip(SIDES, (card.originals, card.imitations), strict=True))
        for kind, feature, effect in chief_habits(own)[["kind", "feature", "effect"]].to_numpy():
            if kind in WORDS:
                values = vocabulary.counts.shares(np.flatnonzero(vocabulary.counts.terms == feature))[:, 0]
            else:
                values = measures[kind][feature].to_numpy(float)
            score = _direct_score(kind, feature, vocabulary) or _by_words(values, sides.values(), vocabulary)
            for side, rows in sides.items():
                sign = 1 if (effect > 0) == (side == "imitation") else -1
                tried = rows[np.argsort(-sign * values[rows], kind="stable")[:_TEXTS_TRIED]]
                lines = [(row, line) for row in tried for line in lines_of(row)]
                if lines:
                    ranks = [(sign * score(line), -len(line)) for _, line in lines]
                    row, line = lines[ranks.index(max(ranks))]
                    found.append(
                        (*card.labels.values(), kind, feature, side, texts["id"].iloc[row], _marked(line))
                    )
    return pd.DataFrame(found, columns=_COLUMNS)


def _lines(text: str, language: str) -> Iterator[str]:
    """Yield runs of whole sentences that are long enough to quote. An endless one comes in pieces."""
    line, any_yet = "", False
    for sentence in split_sentences(text, language):
        line = " ".join([*line.split(), *sentence.split()])
        while len(line) >= _SHORTEST:
            yield (piece := opening(line, _LONGEST))
            rest = line[len(piece) - 1 :].strip() if len(line) > _LONGEST else ""
            line, any_yet = f"…{rest}" if len(rest) >= _SHORTEST else "", True
    if line and not any_yet:
        yield line


def _marked(line: str) -> str:
    """Return a line with an ellipsis where it starts or ends within a sentence, as a passage may."""
    breaks_off = line[-1].isalnum() or line[-1] in ",;"
    return f"{'…' if line[0].islower() else ''}{line}{'…' if breaks_off else ''}"


def _direct_score(kind: str, feature: str, vocabulary: Vocabulary) -> Score | None:
    """Return what says how much of a habit a line has, if the line alone can tell."""
    if kind in (*WORDS, PUNCTUATION):
        pattern = habit_pattern(kind, feature)
        return lambda line: len(pattern.findall(line)) / len(line)

    def words(line: str) -> list[str]:
        return split_tokens(lower_case(line), vocabulary.language)[0] or [""]

    def sentences(line: str) -> list[int]:
        return [len(sentence) for sentence in split_sentences(line, vocabulary.language)]

    def word_length(line: str) -> float:
        return float(np.mean([len(word) for word in words(line)]))

    def variety(line: str) -> float:
        first = words(line)[:20]
        return len(set(first)) / len(first)

    def hardness(line: str) -> float:
        """The automated readability index, which the other formulas follow closely."""
        return 4.71 * word_length(line) + 0.5 * len(words(line)) / len(sentences(line))

    # By what the measure's name holds; the first that fits is taken.
    scores: dict[tuple[str, ...], Score] = {
        ("sentence_characters_sd", "sentence_words_sd", "sentence_syllables_sd"): lambda line: float(
            np.std(sentences(line))
        ),
        ("sentence_", "depth_mean", "distance_mean", "clauses"): lambda line: float(np.mean(sentences(line))),
        ("word_characters", "word_syllables", "polysyllables"): word_length,
        ("reading_ease",): lambda line: -hardness(line),
        ("kincaid", "smog", "readability", "dale_chall", "linsear", "gunning", "coleman"): hardness,
        ("maas", "dis_legomena"): lambda line: -variety(line),
        (
            "ttr",
            "mtld",
            "hdd",
            "hapax",
            "entropy_mean",
            "perplexity_mean",
            "word_entropy",
            "word_perplexity",
        ): variety,
    }
    fitting = (score for parts, score in scores.items() if any(part in feature for part in parts))
    return next(fitting, None) if kind == MEASURE else None


def _by_words(values: np.ndarray, sides: Iterable[np.ndarray], vocabulary: Vocabulary) -> Score:
    """Return a score for a line: how high a measure is in the texts that use its words."""
    weights = np.zeros(len(vocabulary.counts.terms))
    for rows in sides:
        used = vocabulary.counts.matrix[rows]
        excess = np.nan_to_num(values[rows] - np.nanmean(values[rows]))
        weights += excess @ used / (used.sum(axis=0) + _PRIOR_USES)
    weight_of = dict(zip(vocabulary.counts.terms.tolist(), weights.tolist(), strict=True))

    def score(line: str) -> float:
        words = split_tokens(lower_case(line), vocabulary.language)[0]
        return sum(weight_of.get(word, 0) for word in words) / max(len(words), 1)

    return score
