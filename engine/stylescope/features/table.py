"""From texts to the table of features."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stylescope.cache import Cache
from stylescope.errors import InputError, listing, suggestion
from stylescope.features.measures import COLUMNS, FAMILIES, MEASURES, measure_family
from stylescope.features.pipelines import PipelineUnavailable, pipeline_folder
from stylescope.features.surface import count_surface
from stylescope.features.tagging import COMPONENTS, count_tags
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
) -> pd.DataFrame:
    """A row for each text: `words`, the columns in `names`, and the measures of each family among them.

    Without a spaCy pipeline the columns of TAG and NER are absent. A text without words has NaN in all
    but `words`. Both are explained in a warning.
    """
    _check(names, language)
    families = [family for family in FAMILIES if not COLUMNS[family].keys().isdisjoint(names)]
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
            pipeline = pipeline_folder(language, download_dir, log)
            tags = count_tags(plain, tagged, pipeline=pipeline, cache=cache, log=log)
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
    if not re.fullmatch("[a-z]{2,3}", language):
        raise InputError(f"language={language} is not an ISO 639 code. Give one such as en, fr or de.")
