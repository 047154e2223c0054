"""From texts to the table of features."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import repeat

import numpy as np
import pandas as pd

from stylescope.features.annotations import Counts
from stylescope.features.measures import COLUMNS, families_of, measure
from stylescope.features.parsing import COUNTERS
from stylescope.features.pipelines import PipelineUnavailable
from stylescope.features.remembering import remembered
from stylescope.features.surface import count_surface
from stylescope.features.tagging import SharedParse, count_tags
from stylescope.runtime.errors import listing
from stylescope.runtime.resources import Resources
from stylescope.runtime.scratch import Matrix
from stylescope.text.lazy import Texts
from stylescope.text.normalising import normalise


def compute_features(
    texts: Sequence[str],
    names: Sequence[str],
    *,
    ids: Sequence[str],
    language: str,
    resources: Resources,
    shared: SharedParse | None = None,
) -> pd.DataFrame:
    """Return a row for each text: `words`, the columns in `names`, and the measures of each family named.

    Without a spaCy pipeline the columns of TAG and NER are absent. A text without words has NaN in all
    but `words`. Both are explained in a warning.
    """
    families, plain, log = families_of(names), Texts(texts, clean=normalise), resources.log
    tagged = [family for family in families if family in COUNTERS]
    tags: Iterable[Counts] = repeat({})
    if tagged:
        try:
            tags = count_tags(plain, tagged, language, resources, shared)
        except PipelineUnavailable as reason:
            log.warn(f"The run goes on without {' and '.join(tagged)}: {reason}")
            families = [family for family in families if family not in tagged]

    columns: list[str] = []
    for family in families:
        named = [name for name in dict.fromkeys(names) if name in COLUMNS[family]]
        columns += COLUMNS[family] if family in named else named
    words, measures = np.zeros(len(texts), np.int64), Matrix(len(texts), len(columns), float)
    count = partial(_count_surface, language=language)
    surfaces = remembered(count, texts, ["surface", language], resources.cache)
    with log.stage("Counting words", len(texts)) as advance:
        for row, (surface, tagging) in enumerate(zip(surfaces, tags, strict=False)):
            counts = surface | tagging
            words[row] = counts["words"]
            found = measure(families, counts) if counts["words"] else {}
            if columns:
                measures.write(row, [found.get(column, np.nan) for column in columns])
            advance(1)
    wordless = Texts(ids, np.flatnonzero(words == 0))
    if wordless:
        log.warn(f"No words in {listing(wordless)}, so their features are empty. Remove them or add text.")
    table = measures.table(columns)
    table.insert(0, "words", words)
    return table


def _count_surface(text: str, language: str) -> dict[str, float]:
    return count_surface(normalise(text), language)
