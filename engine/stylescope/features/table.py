"""From texts to the table of features."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stylescope.cache import Cache
from stylescope.errors import InputError, listing, suggestion
from stylescope.features.language import check_language
from stylescope.features.measures import MEASURES, families_of, measure_family
from stylescope.features.pipelines import PipelineUnavailable
from stylescope.features.surface import count_surface
from stylescope.features.tagging import COMPONENTS, SharedParse, count_tags
from stylescope.features.text import normalise
from stylescope.log import Log


def compute_features(
    texts: Sequence[str],
    *,
    ids: Sequence[str],
    language: str,
    names: Sequence[str],
    cache: Cache | None,
    download_dir: Path,
    log: Log,
    shared: SharedParse | None = None,
) -> pd.DataFrame:
    """A row for each text: `words`, the columns in `names`, and the measures of each family among them.

    Without a spaCy pipeline the columns of TAG and NER are absent. A text without words has NaN in all
    but `words`. Both are explained in a warning. A run that also calls `tcr_features` gives both the same
    `shared`, so that spaCy reads each text once.
    """
    _check(names, language)
    families = families_of(names)
    plain, rows = [], []
    with log.stage("Counting words", len(texts)) as advance:
        for text in texts:
            plain.append(normalise(text))
            rows.append(count_surface(plain[-1], language))
            advance(1)
    table = pd.DataFrame({"words": [row["words"] for row in rows]}, dtype="int64")
    counts = pd.DataFrame(rows)

    if tagged := [family for family in families if family in COMPONENTS]:
        try:
            tags = count_tags(
                plain,
                tagged,
                language=language,
                shared=shared,
                cache=cache,
                download_dir=download_dir,
                log=log,
            )
            counts = counts.join(pd.DataFrame(tags))
        except PipelineUnavailable as reason:
            log.warn(f"The run goes on without {' and '.join(tagged)}: {reason}")
            families = [family for family in families if family not in tagged]

    counts = counts[table["words"] > 0]
    for family in families:
        measures = measure_family(family, counts)
        table = table.join(measures if family in names else measures.filter(names))
    if wordless := [name for name, words in zip(ids, table["words"], strict=True) if not words]:
        log.warn(f"No words in {listing(wordless)}, so their features are empty. Remove them or add text.")
    return table


def _check(names: Sequence[str], language: str) -> None:
    for name in names:
        if name not in MEASURES:
            raise InputError(f"There is no feature '{name}'. {suggestion(name, MEASURES)}")
    check_language(language)
