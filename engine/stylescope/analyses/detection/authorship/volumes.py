"""Which of an author's works are volumes of one book, by their titles or by the names in them."""

import numpy as np
import pandas as pd
import regex
from scipy.sparse import csr_array, triu

from stylescope.corpus.ties import connect
from stylescope.text.streams import Stream

_VOLUME = regex.compile(
    r"(?i)[\W_]*(?:(?<![^\W_\d])|(?-i:(?<=\p{Ll})(?=\p{Lu})))"
    r"(?:v|vol|volume|volumen|tome|tomo|band|bd|deel|part|partie|teil|book|livre|buch|том|часть)"
    r"[\W_]*(?:\d+|[ivx]+|one|two|three|four|five)[\W_]*$"
)
# Two works are one book if they share so many of their chief names. A name is used at least so often in a
# work, and so many times more often by its author than by the others.
_CHIEF_NAMES, _SHARED_NAMES, _LEAST_USES, _OWN_NAME = 10, 3, 5, 5


def tie_volumes(genuine: pd.DataFrame, pieces: pd.DataFrame, stream: Stream, count: int) -> np.ndarray:
    """Return a new number for each of `count` units, which the volumes of one book share."""
    works = genuine.drop_duplicates(["author", "work"])
    titles = works["work"].map(lambda title: _VOLUME.sub("", title))
    volumes = works[titles != works["work"]]
    by_title = np.full(count, -1)
    by_title[volumes["unit"]] = volumes.groupby(["author", titles[volumes.index]])["unit"].transform("first")
    return connect(by_title, *_by_names(pieces, stream, count))


def _by_names(pieces: pd.DataFrame, stream: Stream, count: int) -> list[np.ndarray]:
    """Return for each unit an earlier and a later one that has the same people in it, or -1."""
    uses, named = stream.uses(), stream.are_names()[stream.codes]
    authors = pd.factorize(pieces["author"])[0]
    texts = stream.texts[named]
    found = pd.DataFrame(
        {"author": authors[texts], "unit": pieces["unit"].to_numpy()[texts], "name": stream.codes[named]}
    )
    names = found.value_counts().reset_index(name="uses")
    own = names.groupby(["author", "name"])["uses"].transform("sum")
    words = np.bincount(authors, stream.lengths)[names["author"]]
    elsewhere = (uses.to_numpy()[names["name"]] - own) / np.maximum(stream.lengths.sum() - words, 1)
    names = names[(names["uses"] >= _LEAST_USES) & (own / words >= _OWN_NAME * elsewhere)]
    chief = names.groupby(["author", "unit"]).head(_CHIEF_NAMES)

    columns = chief.groupby(["author", "name"]).ngroup()
    holds = csr_array((np.ones(len(chief)), (chief["unit"], columns)), (count, len(chief) + 1))
    first, second = triu(holds @ holds.T >= _SHARED_NAMES, k=1).nonzero()
    earlier, later = np.full(count, -1), np.full(count, -1)
    earlier[second], later[first] = first, second
    return [earlier, later]
