"""Each kind of evidence for passages of one length, from models that have not seen the passage's work."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd

from stylescope.analyses.detection.llm.known import FOLDS, LEAST_PASSAGES
from stylescope.analyses.detection.llm.measures import Measures
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.methods.bigrams import bigram_surprisal
from stylescope.methods.calibration import standardise
from stylescope.methods.delta import delta_from_mean
from stylescope.methods.folds import Scorer, score_out_of_fold
from stylescope.methods.impostors import impostor_margins
from stylescope.text.counts import Counts, count_tokens
from stylescope.text.passages import first_words
from stylescope.text.words import tokens_in_order
from stylescope.workspace import Workspace

# The way in which LLM prose leans, whoever it imitates.
_LEANINGS = {
    "word_length": 1,
    "nouns": 1,
    "adjectives": 1,
    "function_words": -1,
    "sentence_variation": -1,
    "other_marks": -1,
}
_MOST_LEARNT = 1500  # passages of each class
_NEIGHBOURS = 3
_MOST_UNUSED = 8
_NAME = "<name>"
_STOPS = {".", "...", "!", "?", ":", "。"}


def count_passages(passages: Sequence[str], language: str) -> tuple[Counts, Counts]:
    """Return the counts of the words, without names, and the counts of the bigrams of all tokens."""
    tokens, bigrams = count_tokens([_masked_tokens(passage, language) for passage in passages])
    words = np.flatnonzero([token[0].isalpha() for token in tokens.terms])
    return Counts(tokens.matrix[:, words], tokens.terms[words], tokens.totals), bigrams


def _masked_tokens(passage: str, language: str) -> list[str]:
    """Return the words and marks in lower case. Names are masked: they tell books apart, not authors."""
    masked, previous = [], "."
    for token in tokens_in_order(passage, language):
        is_name = token[0].isupper() and token[1:2].isalpha() and previous not in _STOPS
        masked.append(_NAME if is_name else token.lower())
        previous = token
    return masked


class Evidence:
    """The corpus's passages and then the questioned ones, as `rows` of one table, all cut to `length` words.

    A questioned row has a `number`, its text's. Only those rows and a sample of each author's are scored.
    """

    def __init__(self, known: pd.DataFrame, questioned: pd.DataFrame, length: int, work: Workspace) -> None:
        config, rows = work.options(DetectConfig), pd.concat([known, questioned], ignore_index=True)
        rows["whole"] = rows["text"]
        if length < config.passage_words:
            rows["text"] = [first_words(text, length) for text in rows["text"]]
        self.rows, self.length, self._seed = rows, length, config.seed
        self._folds = rows["fold"].to_numpy(int)
        self._questioned = rows.index >= len(known)
        self._genuine = (rows["generator"] == "").to_numpy()
        self._scored = self._questioned | (self._genuine & (rows["turn"] < config.sample_size).to_numpy())
        self._authors = sorted(rows.loc[self._genuine, "author"].unique())
        self._words, self._bigrams = count_passages(rows["text"].tolist(), work.language)

    def held_out(self, author: str) -> np.ndarray:
        """Return a mask of the rows that give the author's range."""
        return self._scored & self._by(author)

    def _by(self, author: str) -> np.ndarray:
        return self._genuine & (self.rows["author"] == author).to_numpy()

    def _against(self, author: str, score: Scorer, rows: np.ndarray) -> np.ndarray:
        """Return the out-of-fold scores of `rows`, from models of the author's passages alone."""
        own, folds = self._by(author), np.unique(self._folds[self.held_out(author)]).tolist()
        return score_out_of_fold(lambda seen, scored: score(seen & own, scored), self._folds, rows, folds)

    def nearest_authors(self) -> pd.Series:
        """Return for each questioned text, by its number, the author with the widest mean margin."""
        numbers = self.rows.loc[self._questioned, "number"].astype(int)
        return self._margins.loc[numbers.index].groupby(numbers).mean().idxmax(axis="columns")

    @cached_property
    def _margins(self) -> pd.DataFrame:
        """The impostors method's margin for each author, who needs a rival to have one."""
        index, authors = self.rows.index[self._scored], [self._by(author) for author in self._authors]
        if len(authors) < 2:
            return pd.DataFrame(0.0, index, self._authors)

        def score(seen: np.ndarray, scored: np.ndarray) -> np.ndarray:
            return impostor_margins(self._words, [own & seen for own in authors], scored, self._seed)

        margins = score_out_of_fold(score, self._folds, self._scored, range(FOLDS))
        return pd.DataFrame(margins, index, self._authors)

    @cached_property
    def learnt(self) -> pd.Series | None:
        """The decision of a linear SVM on character n-grams: above 0, more like the known imitations."""
        generated = ~self._questioned & ~self._genuine
        if generated.sum() < LEAST_PASSAGES:
            return None
        from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        turns = self.rows["turn"].astype(float).groupby(generated).rank(method="first")
        training = (turns <= _MOST_LEARNT).to_numpy()
        # Hashing fixes the columns, so a text's score does not depend on the other questioned texts.
        hasher = HashingVectorizer(
            analyzer="char", ngram_range=(3, 5), n_features=2**18, alternate_sign=False, norm=None
        )
        counts = hasher.transform(self.rows["text"].where(training | self._scored, ""))

        def score(seen: np.ndarray, scored: np.ndarray) -> np.ndarray:
            svm = LinearSVC(class_weight="balanced", random_state=self._seed)
            model = make_pipeline(TfidfTransformer(sublinear_tf=True), svm)
            model.fit(counts[seen & training], generated[seen & training])
            return model.decision_function(counts[scored]) if scored.any() else np.empty(0)

        decisions = score_out_of_fold(score, self._folds, self._scored, range(FOLDS))
        return pd.Series(decisions, self.rows.index[self._scored])

    @cached_property
    def phrasing(self) -> pd.DataFrame:
        """The surprisal under each author's bigrams."""
        score = partial(bigram_surprisal, self._bigrams)
        columns = {author: self._against(author, score, self._scored) for author in self._authors}
        return pd.DataFrame(columns, self.rows.index[self._scored])

    def unused_words(self, author: str, texts: Iterable[np.ndarray]) -> list[str]:
        """Return for each text's rows a few words that the author lacks: most repeated, then longest."""
        words, found = self._words.terms, []
        unused = self._by(author) @ self._words.matrix == 0
        for rows in texts:
            totals = self._words.matrix[rows].sum(axis=0) * unused
            ranked = sorted(np.flatnonzero(totals), key=lambda column: (-totals[column], -len(words[column])))
            found.append(" ".join(words[ranked[:_MOST_UNUSED]]))
        return found

    def weigh(self, author: str, rows: np.ndarray, measures: Measures) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the features of `rows`, and each kind of evidence as a standard score.

        A higher score is less usual. The mask `rows` must include the author's held-out ones.
        """
        held_out, texts = self.held_out(author)[rows], self.rows.loc[rows, "text"]
        features = measures.features.loc[texts].set_axis(texts.index).assign(phrasing=self.phrasing[author])
        z = standardise(features, held_out)

        kinds = features[["phrasing"]].copy()
        kinds["style"] = sum(sign * z[name] for name, sign in _LEANINGS.items() if name in z)
        if "surprisal" in z:
            # Either way: a small model finds plain LLM prose too easy, and a large LLM's ornament too hard.
            kinds["predictability"] = np.hypot(z["surprisal"], z["conformity"])
        if measures.vectors is not None:
            kinds["embedding"] = self._embedding(author, rows, measures.vectors.loc[texts].to_numpy())
        if len(self._authors) > 1:
            kinds["impostors"] = -self._margins[author]
            kinds["rivalry"] = kinds["phrasing"] - self.phrasing.drop(columns=author).min(axis="columns")
        kinds["delta"] = self._against(author, partial(delta_from_mean, self._words), rows)
        if self.learnt is not None:
            kinds["learnt"] = self.learnt
        return features, standardise(kinds, held_out)

    def _embedding(self, author: str, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return the cosine distance of `rows` to the nearest few of the author's sampled passages."""
        units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

        def score(seen: np.ndarray, scored: np.ndarray) -> np.ndarray:
            cosines = units[scored[rows]] @ units[seen[rows]].T
            return 1 - np.sort(cosines, axis=1)[:, -_NEIGHBOURS:].mean(axis=1)

        return self._against(author, score, rows)
