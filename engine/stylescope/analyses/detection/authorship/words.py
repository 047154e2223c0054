"""The words that speak most for and against an author: the largest terms of the similarity's sum."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses.detection.authorship.blocks import Model
from stylescope.analyses.detection.authorship.known import Known
from stylescope.analyses.detection.authorship.markers import Markers
from stylescope.text.streams import Stream

_EACH_WAY = 10


class TellingWords:
    """Holds how often each of the markers' words is used, in a thousand words, by each text and author."""

    def __init__(self, known: Known, markers: Markers, texts: Stream) -> None:
        self._words = markers.words
        self._in_texts = self._rates(texts, np.arange(len(texts.lengths)))
        self._of_authors = self._rates(known.stream, known.pieces["author"].to_numpy())
        self._of_all = self._of_authors.sum(axis=0)

    def _rates(self, stream: Stream, owners: np.ndarray) -> csr_array:
        columns = self._words.get_indexer(stream.terms)[stream.codes]
        rows, words = owners[stream.texts[columns >= 0]], np.bincount(owners, stream.lengths)
        return csr_array((1000 / words[rows], (rows, columns[columns >= 0])), (len(words), len(self._words)))

    def table(self, model: Model, means: csr_array, texts: np.ndarray, authors: np.ndarray) -> pd.DataFrame:
        """Return the words of these texts, whose blocks have these `means`, for these authors."""
        space = model.space
        is_word = space.columns < len(self._words)
        columns = space.columns[is_word]
        points = (means[:, space.columns].toarray() - space.centre) * space.scale
        norms = np.linalg.norm(space.shrink(points), axis=1) * np.linalg.norm(model.profiles[authors], axis=1)
        weights = (points * space.shrink(model.profiles[authors]))[:, is_word] / np.maximum(norms, 1e-12)[
            :, None
        ]

        in_text, own = (
            rates[:, columns].toarray() for rates in (self._in_texts[texts], self._of_authors[authors])
        )
        others = (self._of_all[columns] - own) / (len(model.profiles) - 1)
        # A word is shown only if its plain rates tell the same story, so that a reader can check it.
        sides_with_author = (in_text - (own + others) / 2) * (own - others) > 0
        weights[sides_with_author != (weights > 0)] = 0
        order = np.argsort(-weights, axis=1)
        extreme = np.zeros(weights.shape, bool)
        np.put_along_axis(extreme, np.hstack([order[:, :_EACH_WAY], order[:, -_EACH_WAY:]]), True, axis=1)
        cells = np.nonzero(extreme & (weights != 0))
        return pd.DataFrame(
            {
                "number": texts[cells[0]],
                "word": self._words[columns[cells[1]]],
                "weight": weights[cells],
                "text_rate": in_text[cells],
                "author_rate": own[cells],
                "others_rate": others[cells],
            }
        )
