"""From texts to the table of features."""

from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np
import pandas as pd

from stylescope.features.measures import COLUMNS, families_of, measure_family
from stylescope.features.pipelines import PipelineUnavailable
from stylescope.features.surface import count_surface
from stylescope.features.tagging import COMPONENTS, Counts, SharedParse, count_tags
from stylescope.runtime.errors import listing
from stylescope.runtime.resources import Resources
from stylescope.runtime.scratch import Matrix
from stylescope.text.lazy import Texts, batched
from stylescope.text.normalising import normalise

_TEXTS_PER_BLOCK = 2000


def compute_features(
    texts: Sequence[str],
    names: Sequence[str],
    *,
    ids: Sequence[str],
    language: str,
    resources: Resources,
    shared: SharedParse | None = None,
) -> pd.DataFrame:
    """A row for each text: `words`, the columns in `names`, and the measures of each family among them.

    Without a spaCy pipeline the columns of TAG and NER are absent. A text without words has NaN in all
    but `words`. Both are explained in a warning. A run that also calls `tcr_features` gives both the same
    `shared`, so that spaCy reads each text once.
    """
    names, log = list(dict.fromkeys(names)), resources.log
    families, plain = families_of(names), Texts(texts, clean=normalise)
    tags: Iterable[Counts] = repeat({}, len(texts))
    if tagged := [family for family in families if family in COMPONENTS]:
        try:
            tags = count_tags(plain, tagged, language, resources, shared)
        except PipelineUnavailable as reason:
            log.warn(f"The run goes on without {' and '.join(tagged)}: {reason}")
            families = [family for family in families if family not in tagged]

    columns = [
        column
        for family in families
        for column in (COLUMNS[family] if family in names else filter(COLUMNS[family].__contains__, names))
    ]
    words, measures = np.zeros(len(texts), np.int64), Matrix(len(texts), len(columns), float)
    with log.stage("Counting words", len(texts)) as advance:

        def count(text: str, tagging: Counts) -> Counts:
            advance(1)
            return count_surface(text, language) | tagging

        for number, rows in enumerate(batched(map(count, plain, tags), _TEXTS_PER_BLOCK)):
            counts, start = pd.DataFrame(rows), number * _TEXTS_PER_BLOCK
            words[start : start + len(counts)] = counts["words"]
            if columns:
                parts = [measure_family(family, counts[counts["words"] > 0]) for family in families]
                measures.write(start, pd.concat(parts, axis="columns").reindex(counts.index)[columns])
    if wordless := Texts(ids, np.flatnonzero(words == 0)):
        log.warn(f"No words in {listing(wordless)}, so their features are empty. Remove them or add text.")
    table = measures.table(columns)
    table.insert(0, "words", words)
    return table
