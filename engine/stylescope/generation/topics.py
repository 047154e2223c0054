"""Topics of each author by LDA, matched across authors (Mikros 2025, who matches them by reading)."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from stylescope.generation.settings import ThemeConfig
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log

_NAME_WORDS = 4
_PASSAGES_PER_TOPIC = 4
# A word in more of an author's passages than this belongs to no one topic. Few passages cannot show it.
_COMMONEST_SHARE, _MANY_PASSAGES = 0.25, 100
_ITERATIONS = 25
_MATCHING_ROUNDS = 5


def shared_themes(
    passages: Mapping[str, Sequence[list[str]]], config: ThemeConfig, log: Log
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the themes, best match first, and all topics, from each author's passages of content words."""
    for author, own in passages.items():
        if not any(own):
            raise InputError(
                f"'{author}' has no nouns, verbs or adjectives to find topics in. Leave the author out with "
                "authors=[...], or check language=."
            )
    vectorizer = CountVectorizer(analyzer=list).fit(words for own in passages.values() for words in own)
    vocabulary = vectorizer.get_feature_names_out()
    fewest = min(passages, key=lambda author: len(passages[author]))
    count = max(1, min(config.topics, len(passages[fewest]) // _PASSAGES_PER_TOPIC))
    if count < config.topics:
        log.warn(
            f"Fitted {count} topics an author, not {config.topics}, since '{fewest}' has only "
            f"{len(passages[fewest])} passages. Add texts, or lower chunk_words."
        )
    fits = []
    with log.stage("Fitting topics", len(passages)) as advance:
        for own in passages.values():
            fits.append(_fit(vectorizer.transform(own), count, config.seed))
            advance(1)
    profiles, shares = (np.stack(part) for part in zip(*fits, strict=True))

    def keywords(weights: np.ndarray) -> list[str]:
        best = np.argsort(-weights, kind="stable")[: config.words]
        return list(vocabulary[best[weights[best] > 0]])

    themes = []
    for members in match_topics(profiles):
        matched = profiles[np.arange(len(passages)), members]
        pairs = [first * second for first, second in combinations(matched, 2)] or [matched[0] ** 2]
        # A word's weight is its part in the mean cosine between the matched topics.
        weights = np.mean(pairs, axis=0)
        if words := keywords(weights):
            themes.append(
                {
                    "theme": ", ".join(words[:_NAME_WORDS]),
                    "similarity": round(float(weights.sum()), 3),
                    "share": round(float(shares[np.arange(len(passages)), members].mean()), 3),
                    "keywords": ", ".join(words),
                    "topics": "; ".join(f"{a} {n + 1}" for a, n in zip(passages, members, strict=True)),
                }
            )
    if not themes:
        raise InputError(
            "The authors' topics have no word in common. Check that they write in one language, or write "
            "the themes yourself, one to a line, in a .txt file."
        )
    ranked = pd.DataFrame(themes).sort_values(["similarity", "share"], ascending=False, kind="stable")
    topics = pd.DataFrame(
        {"author": author, "topic": n + 1, "share": round(share, 3), "keywords": ", ".join(keywords(profile))}
        for author, own_profiles, own_shares in zip(passages, profiles, shares, strict=True)
        for n, (profile, share) in enumerate(zip(own_profiles, own_shares, strict=True))
    )
    return ranked.drop_duplicates("theme").head(config.themes).reset_index(drop=True), topics


def _fit(counts: np.ndarray, topics: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return unit profiles (topics, vocabulary) and each topic's share of the words, the largest first."""
    spread = np.asarray((counts > 0).sum(axis=0)).ravel()
    used = spread > 0
    telling = (spread > 1) & (spread <= _COMMONEST_SHARE * counts.shape[0])
    if counts.shape[0] >= _MANY_PASSAGES and telling.any():
        used = telling
    lda = LatentDirichletAllocation(topics, max_iter=_ITERATIONS, random_state=seed).fit(counts[:, used])
    assigned = (lda.components_ - lda.topic_word_prior_).clip(min=0)
    # p(word | topic) times the root of p(topic | word): frequent in the topic, and not just everywhere.
    profiles = np.zeros((topics, len(used)))
    profiles[:, used] = assigned * np.sqrt(assigned / assigned.sum(axis=0))
    shares = assigned.sum(axis=1) / assigned.sum()
    order = np.argsort(-shares, kind="stable")
    # Roots, so that one very frequent word cannot make a match alone.
    return normalize(np.sqrt(profiles))[order], shares[order]


def match_topics(profiles: np.ndarray) -> np.ndarray:
    """Return sets of one topic from each author (topics, authors), given (authors, topics, vocabulary).

    Each author in turn is matched one to one to the sum of the others. For two authors that is optimal.
    """
    authors, topics, _ = profiles.shape
    members = np.tile(np.arange(topics), (authors, 1))
    for round_ in range(_MATCHING_ROUNDS if authors > 1 else 0):
        for author in range(0 if round_ else 1, authors):
            # In the first round, only the earlier authors have been matched.
            others = [other for other in range(authors if round_ else author) if other != author]
            centres = sum(profiles[other, members[other]] for other in others)
            members[author] = linear_sum_assignment(centres @ profiles[author].T, maximize=True)[1]
    return members.T
