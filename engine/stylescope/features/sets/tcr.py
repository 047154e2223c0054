"""From texts to the TCR table, with an account of every empty cell."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.cache import Cache
from stylescope.errors import listing
from stylescope.features.pipelines import PipelineUnavailable
from stylescope.features.sets import grammar, readability
from stylescope.features.sets.diversity import measure_diversity
from stylescope.features.sets.meanings import (
    GRAMMAR,
    LENGTHS,
    MEANINGS,
    PHRASES,
    QUALITY,
    READABILITY,
    VOCABULARY,
)
from stylescope.features.sets.prose import Measures, Unfit, read_prose
from stylescope.features.sets.quality import measure_quality
from stylescope.features.tagging import SYNTAX, SharedParse, count_tags
from stylescope.features.text import normalise
from stylescope.log import Log

_UNSPACED = {"bo", "dz", "ja", "km", "lo", "my", "th", "zh"}
_NO_WORDS = Unfit("with no words")
_GROUPS = {
    "all measures": MEANINGS,
    "coherence, syntax and parts of speech": GRAMMAR,
    "lengths": LENGTHS,
    "lexical diversity": VOCABULARY,
    "readability": READABILITY,
    "text quality": QUALITY,
    "repeated phrases": PHRASES,
}


def tcr_features(
    texts: Sequence[str],
    *,
    ids: Sequence[str],
    language: str,
    cache: Cache | None,
    download_dir: Path,
    log: Log,
    shared: SharedParse | None = None,
) -> pd.DataFrame:
    """A row for each text and a column for each of MEANINGS, in any language.

    A measure that does not fit the language or a text's length is NaN, as are those that need a spaCy
    pipeline when there is none. One warning says which and why. A run that also calls `compute_features`
    gives both the same `shared=SharedParse(names, tcr=True)`, so that spaCy reads each text once.
    """
    unfit = _unfit_for(language)
    plain: list[str] = []
    rows: list[Measures] = []
    with log.stage("Measuring complexity", len(texts)) as advance:
        for text in texts:
            plain.append(normalise(text))
            rows.append(_measure(plain[-1], language))
            advance(1)
    try:
        parses = count_tags(
            plain, [SYNTAX], language=language, shared=shared, cache=cache, download_dir=download_dir, log=log
        )
    except PipelineUnavailable as reason:
        unfit |= dict.fromkeys(GRAMMAR, Unfit(f"since {str(reason).removesuffix('.')}"))
    else:
        for row, counts in zip(rows, parses, strict=True):
            row |= grammar.measure_grammar(counts) if counts["words"] else dict.fromkeys(GRAMMAR, _NO_WORDS)

    if language != "en" and language in readability.READING_EASE:
        authors = readability.READING_EASE[language][0]
        log.note(f"flesch_reading_ease is the formula as refitted to '{language}' by {authors}.")
    if gaps := _gaps(rows, ids, unfit):
        log.warn(f"Some TCR measures do not fit and are left empty; the rest are computed. {' '.join(gaps)}")
    cells = [[unfit.get(column) or row[column] for column in MEANINGS] for row in rows]
    values = [[np.nan if isinstance(cell, Unfit) else cell for cell in row] for row in cells]
    return pd.DataFrame(values, columns=list(MEANINGS), dtype=float)


def _unfit_for(language: str) -> dict[str, Unfit]:
    if language in _UNSPACED:
        reason = Unfit(f"since '{language}' is written without spaces between words")
        return {column: reason for column in MEANINGS if column not in GRAMMAR}
    return readability.unfit_for(language) | grammar.unfit_for(language)


def _measure(text: str, language: str) -> Measures:
    """All that needs no pipeline."""
    if language in _UNSPACED:
        return {}
    prose = read_prose(text, language)
    if not prose.vocabulary:
        return dict.fromkeys(MEANINGS, _NO_WORDS)
    return (
        readability.measure_readability(prose, language) | measure_diversity(prose) | measure_quality(prose)
    )


def _gaps(rows: Sequence[Measures], ids: Sequence[str], unfit: dict[str, Unfit]) -> list[str]:
    """A sentence for each reason that leaves cells empty, with the columns and the texts."""
    gaps = []
    for reason in dict.fromkeys(unfit.values()):
        everywhere = [column for column in unfit if unfit[column] == reason]
        gaps.append(f"In every text: {_name(everywhere, {})}, {reason.reason}.")
    columns: dict[Unfit, dict[str, None]] = {}
    texts: dict[Unfit, dict[str, None]] = {}
    for name, row in zip(ids, rows, strict=True):
        for column, cell in row.items():
            if isinstance(cell, Unfit) and column not in unfit:
                columns.setdefault(cell, {})[column] = None
                texts.setdefault(cell, {})[name] = None
    for reason, names in texts.items():
        count = f"{len(names):,} text{'s' * (len(names) > 1)}"
        gaps.append(
            f"In {count} {reason.reason} ({listing(names, 2)}): {_name(list(columns[reason]), unfit)}."
        )
    return gaps


def _name(columns: list[str], unfit: dict[str, Unfit]) -> str:
    """The columns, with a group's name in place of all of it that the language has."""
    names = []
    for name, group in _GROUPS.items():
        members = group.keys() - unfit.keys()
        if len(members) > 1 and members <= set(columns):
            names.append(name)
            columns = [column for column in columns if column not in members]
    return ", ".join(names + columns)
