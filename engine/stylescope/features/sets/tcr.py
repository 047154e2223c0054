"""From texts to the TCR table, with an account of every empty cell."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat

import numpy as np
import pandas as pd

from stylescope.features.annotations import Counts
from stylescope.features.parsing import SYNTAX
from stylescope.features.pipelines import PipelineUnavailable
from stylescope.features.remembering import remembered
from stylescope.features.sets.diversity import measure_diversity
from stylescope.features.sets.grammar import measure_grammar
from stylescope.features.sets.meanings import GRAMMAR, GROUPS, MEANINGS, READABILITY
from stylescope.features.sets.prose import NO_WORDS, Measures, Unfit, read_prose
from stylescope.features.sets.quality import measure_quality
from stylescope.features.sets.readability import READING_EASE, SYLLABIC, measure_readability
from stylescope.features.sets.syllables import SYLLABIFIED
from stylescope.features.tagging import SharedParse, count_tags
from stylescope.runtime.errors import listing
from stylescope.runtime.resources import Resources
from stylescope.runtime.scratch import Matrix
from stylescope.text.fitness import is_foreign
from stylescope.text.lazy import Texts
from stylescope.text.normalising import normalise

_UNSPACED = {"bo", "dz", "ja", "km", "lo", "my", "th", "zh"}


def tcr_features(
    texts: Sequence[str],
    *,
    ids: Sequence[str],
    language: str,
    resources: Resources,
    shared: SharedParse | None = None,
) -> pd.DataFrame:
    """Return a row for each text and a column for each of MEANINGS, in any language.

    A measure that does not fit the language or a text's length is NaN, as are those that need a spaCy
    pipeline when there is none. One warning says which and why.
    """
    unfit, plain, log = _unfit_for(language), Texts(texts, clean=normalise), resources.log
    parses: Iterable[Counts] = repeat({})
    remedy = []
    try:
        parses = count_tags(plain, [SYNTAX], language, resources, shared)
    except PipelineUnavailable as reason:
        unfit |= dict.fromkeys(GRAMMAR, Unfit("since they need spaCy"))
        remedy.append(str(reason))
    values, gaps = Matrix(len(texts), len(MEANINGS), float), _Gaps(unfit)
    measured = remembered(partial(_measure, language=language), plain, ["tcr", language], resources.cache)
    with log.stage("Measuring complexity", len(texts)) as advance:
        for number, (name, text, found, counts) in enumerate(zip(ids, plain, measured, parses, strict=False)):
            row = {column: Unfit(cell) if isinstance(cell, str) else cell for column, cell in found.items()}
            row |= measure_grammar(counts)
            if is_foreign(text, language):
                row |= dict.fromkeys([*GRAMMAR, *READABILITY, *SYLLABIC], Unfit("in another language"))
            row |= unfit
            gaps.add(name, row)
            cells = [row[column] for column in MEANINGS]
            values.write(number, [np.nan if isinstance(cell, Unfit) else cell for cell in cells])
            advance(1)

    if language != "en" and language in READING_EASE:
        authors = READING_EASE[language][0]
        log.note(f"flesch_reading_ease is the formula as refitted to '{language}' by {authors}.")
    said = " ".join([*gaps.sentences(), *remedy])
    if said:
        log.warn(f"Some TCR measures do not fit and are left empty; the rest are computed. {said}")
    return values.table(list(MEANINGS))


def _unfit_for(language: str) -> dict[str, Unfit]:
    """Return the columns that no text in the language can have."""
    if language in _UNSPACED:
        reason = Unfit(f"since '{language}' is written without spaces between words")
        return {column: reason for column in MEANINGS if column not in GRAMMAR}
    unfit = {}
    if language != "en":
        unfit = dict.fromkeys(READABILITY, Unfit(f"since the formulas were not fitted to '{language}'"))
        if language in READING_EASE:
            del unfit["flesch_reading_ease"]
    if language not in SYLLABIFIED:
        unfit |= dict.fromkeys(
            SYLLABIC, Unfit("since syllables are counted only in English, French and German")
        )
    # German's parser follows the TIGER treebank, where a clause has the same label as a phrase in its role.
    if language == "de":
        unfit["subordinate_clauses"] = Unfit("since the German parser does not mark them")
    return unfit


def _measure(text: str, language: str) -> dict[str, float | str]:
    """Return the measures that need no pipeline, with the reason in place of one that does not fit."""
    if language in _UNSPACED:
        return {}
    prose = read_prose(text, language)
    if not prose.vocabulary:
        return dict.fromkeys(MEANINGS, NO_WORDS.reason)
    found = measure_readability(prose, language) | measure_diversity(prose) | measure_quality(prose)
    return {name: cell.reason if isinstance(cell, Unfit) else float(cell) for name, cell in found.items()}


class _Gaps:
    """The cells that are left empty, by reason. The columns in `unfit` are empty in every text."""

    def __init__(self, unfit: dict[str, Unfit]) -> None:
        self._unfit = unfit
        self._columns: dict[Unfit, dict[str, None]] = {}
        self._texts: dict[Unfit, dict[str, None]] = {}

    def add(self, name: str, row: Measures) -> None:
        for column, cell in row.items():
            if isinstance(cell, Unfit) and column not in self._unfit:
                self._columns.setdefault(cell, {})[column] = None
                self._texts.setdefault(cell, {})[name] = None

    def sentences(self) -> Iterator[str]:
        """Yield a sentence for each reason, with its columns and texts."""
        unfit = self._unfit
        for reason in dict.fromkeys(unfit.values()):
            everywhere = [column for column in unfit if unfit[column] == reason]
            yield f"In every text: {_name(everywhere, {})}, {reason.reason}."
        for reason, names in self._texts.items():
            count = f"{len(names):,} text{'s' * (len(names) > 1)}"
            columns = _name(list(self._columns[reason]), unfit)
            yield f"In {count} {reason.reason} ({listing(names, 2)}): {columns}."


def _name(columns: list[str], unfit: dict[str, Unfit]) -> str:
    """List the columns, with a group's name in place of all of it that the language has."""
    names = []
    for name, group in GROUPS.items():
        members = group.keys() - unfit.keys()
        if len(members) > 1 and members <= set(columns):
            names.append(name)
            columns = [column for column in columns if column not in members]
    return ", ".join(names + columns)
