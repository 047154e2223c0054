"""Each kind of evidence for passages of one length, from models that have not seen the passage's work."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property, partial

import numpy as np
import pandas as pd

from stylescope.analyses.detection import lexical
from stylescope.analyses.detection.known import FOLDS
from stylescope.analyses.detection.measures import Measures
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.methods.calibration import standardise
from stylescope.text.passages import first_words

# The way in which LLM prose leans, whoever it imitates.
LEANINGS = {
    "word_length": 1,
    "nouns": 1,
    "adjectives": 1,
    "function_words": -1,
    "sentence_variation": -1,
    "other_marks": -1,
}
LEAST_IMITATIONS = 10  # passages
_MOST_LEARNT = 1500  # passages of each class
_NEIGHBOURS = 3
_MOST_UNUSED = 8


class Evidence:
    """The corpus's passages and then the questioned ones, as rows of one table, all cut to `words`.

    A questioned row has a `number`, its text's, and has a fold only if the corpus holds it or its work.
    """

    def __init__(
        self, known: pd.DataFrame, asked: pd.DataFrame, words: int, language: str, config: DetectConfig
    ) -> None:
        self.words, self._config = words, config
        self.rows = rows = pd.concat([known, asked], ignore_index=True)
        rows["whole"] = rows["text"]
        if words < config.passage_words:
            rows["text"] = [first_words(text, words) for text in rows["text"]]
        self.asked = np.arange(len(rows)) >= len(known)
        self._fold = rows["fold"].to_numpy(int)
        self._genuine = ~self.asked & (rows["generator"] == "").to_numpy()
        self._sampled = self._genuine & (rows["turn"] < config.sample_size).to_numpy()
        self.authors = sorted(rows.loc[self._genuine, "author"].unique())
        self._tokens = lexical.Tokens(rows["text"].tolist(), language)

    def _own(self, author: str) -> np.ndarray:
        return self._genuine & (self.rows["author"] == author).to_numpy()

    def held_out(self, author: str) -> np.ndarray:
        """The rows that give the author's range."""
        return self._sampled & self._own(author)

    def _unseen(
        self, score: Callable[[np.ndarray, np.ndarray], np.ndarray], rows: np.ndarray, folds: Collection[int]
    ) -> np.ndarray:
        """`score(reference, rows)` without a row's own fold; for a row in none, the mean over `folds`."""
        free, total = ~np.isin(self._fold, list(folds)), None
        for fold in folds:
            scored = rows & (free | (self._fold == fold))
            values = score(~self.asked & (self._fold != fold), scored)
            total = np.zeros((len(rows), *values.shape[1:])) if total is None else total
            total[scored] += (values.T / np.where(free[scored], len(folds), 1)).T
        return np.asarray(total)

    def _against(
        self, author: str, score: Callable[[np.ndarray, np.ndarray], np.ndarray], rows: np.ndarray
    ) -> np.ndarray:
        own = self._own(author)
        folds = np.unique(self._fold[self.held_out(author)])
        return self._unseen(lambda seen, scored: score(seen & own, scored), rows, folds)[rows]

    @cached_property
    def margins(self) -> pd.DataFrame:
        """The impostors method's margin for each author, who needs a rival to have one."""
        if len(self.authors) < 2:
            return pd.DataFrame(0.0, self.rows.index, self.authors)
        owns, seed = [self._own(author) for author in self.authors], self._config.seed

        def score(seen: np.ndarray, scored: np.ndarray) -> np.ndarray:
            return lexical.impostors(self._tokens, [own & seen for own in owns], scored, seed)

        return pd.DataFrame(
            self._unseen(score, self.asked | self._sampled, range(FOLDS)), columns=self.authors
        )

    @cached_property
    def learnt(self) -> np.ndarray | None:
        """The decision of a linear SVM on character n-grams: above 0, more like the known imitations."""
        generated = ~self.asked & ~self._genuine
        if generated.sum() < LEAST_IMITATIONS:
            return None
        from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        turns = self.rows["turn"].astype(float).groupby(generated).rank(method="first")
        taught, rows = (turns <= _MOST_LEARNT).to_numpy(), self.asked | self._sampled
        hasher = HashingVectorizer(
            analyzer="char", ngram_range=(3, 5), n_features=2**18, alternate_sign=False, norm=None
        )
        counts = hasher.transform(self.rows["text"].where(taught | rows, ""))

        def score(seen: np.ndarray, scored: np.ndarray) -> np.ndarray:
            svm = LinearSVC(class_weight="balanced", random_state=self._config.seed)
            model = make_pipeline(TfidfTransformer(sublinear_tf=True), svm)
            model.fit(counts[seen & taught], generated[seen & taught])
            return model.decision_function(counts[scored]) if scored.any() else np.empty(0)

        return self._unseen(score, rows, range(FOLDS))

    @cached_property
    def phrasing(self) -> pd.DataFrame:
        """The surprisal of the questioned and the sampled rows under each author's word pairs."""
        rows, score = self.asked | self._sampled, partial(lexical.phrasing, self._tokens)
        columns = {author: self._against(author, score, rows) for author in self.authors}
        return pd.DataFrame(columns, self.rows.index[rows])

    def unused_words(self, author: str, texts: Iterable[np.ndarray]) -> list[str]:
        """For the rows of each text, a few of its words that the author's passages lack."""
        used = self._own(author) @ self._tokens.counts > 0
        return [" ".join(lexical.unused_words(self._tokens, used, rows)[:_MOST_UNUSED]) for rows in texts]

    def weigh(self, author: str, rows: np.ndarray, measures: Measures) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The features of `rows`, and the standard score of each kind of evidence, higher if less usual.

        `rows` must include the author's held-out ones.
        """
        own, texts = self.held_out(author)[rows], self.rows.loc[rows, "text"]
        features = measures.features.loc[texts].set_axis(texts.index)
        features["phrasing"] = self.phrasing[author]
        z = pd.DataFrame(standardise(features.to_numpy(float), own), features.index, features.columns)

        raw = pd.DataFrame({"phrasing": features["phrasing"]})
        raw["style"] = sum(sign * z[name] for name, sign in LEANINGS.items() if name in z)
        if "surprisal" in z:
            # Either way: a small model finds plain LLM prose too easy, and a large LLM's ornament too hard.
            raw["predictability"] = np.hypot(z["surprisal"], z["conformity"])
        if measures.vectors is not None:
            raw["embedding"] = self._embedding(author, rows, measures.vectors.loc[texts].to_numpy())
        if len(self.authors) > 1:
            raw["impostors"] = -self.margins.loc[rows, author]
            raw["rivalry"] = raw["phrasing"] - self.phrasing.drop(columns=author).min(axis="columns")
        raw["delta"] = self._against(author, partial(lexical.delta, self._tokens), rows)
        if self.learnt is not None:
            raw["learnt"] = self.learnt[rows]
        return features, pd.DataFrame(standardise(raw.to_numpy(float), own), raw.index, raw.columns)

    def _embedding(self, author: str, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The cosine distance to the nearest few of the author's sampled passages."""
        units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

        def score(seen: np.ndarray, scored: np.ndarray) -> np.ndarray:
            cosines = units[scored[rows]] @ units[seen[rows]].T
            return 1 - np.sort(cosines, axis=1)[:, -_NEIGHBOURS:].mean(axis=1)

        return self._against(author, score, rows)
