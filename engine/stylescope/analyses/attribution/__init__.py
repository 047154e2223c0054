"""Which groups a random forest can tell apart, on each feature set (Mikros 2025, sections 4.2 and 4.3)."""

import pandas as pd

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.analyses.attribution.forests import AttributionOptions, attribution_tables
from stylescope.report import Subject
from stylescope.runtime.errors import InputError, listing
from stylescope.workspace import Workspace
from stylescope.workspace.features import TEXT_SETS

_UNLIKE_LENGTHS = 1.5


def check(work: Workspace) -> Skip | None:
    sets, groups = _set_names(work), work.texts.table["group"]
    if not sets:
        return Skip("there are no texts, vectors or features to learn from. Supply some.")
    if not _two_groups_of_two(groups[work.texts.written] if TEXT_SETS.intersection(sets) else groups):
        return Skip(
            "it needs two groups with two texts each. Add texts, or set chunk_words to cut long ones."
        )
    return None


def prepare(work: Workspace) -> None:
    sets = _set_names(work)
    work.features.order_sets(sets, asked=bool(work.options(AttributionOptions).sets))
    if "embeddings" in sets:
        work.order_vectors()


def run(work: Workspace, earlier: Tables) -> Tables:
    described = work.described
    texts, ids = described.view.plain, work.classified.table["id"]
    tables = {
        name: pd.concat([texts["id"], table], axis="columns") for name, table in described.measures.items()
    }
    if not described.sets or not _two_groups_of_two(texts["group"]):  # Only computing the sets shows this.
        work.log.warn(
            "Attribution was skipped: none of its feature sets fits two groups. Set attribution.sets."
        )
        return tables
    if len(texts) < len(ids):
        wordless = listing(ids[~ids.isin(texts["id"])], 3)
        work.log.warn(f"Attribution leaves out {wordless}: there are no words to count.")
    warn_of_lengths(work)
    options = work.options(AttributionOptions)
    return tables | attribution_tables(described.sets, texts, options, work.backend, work.log)


def warn_of_lengths(work: Workspace) -> None:
    """Warn if the groups' texts differ so much in length that it can pass for style."""
    texts = work.described.view.plain
    lengths = texts[texts["words"] > 0].groupby("group")["words"].median()
    if lengths.max() > _UNLIKE_LENGTHS * lengths.min():
        work.log.warn(
            f"The median text of '{lengths.idxmax()}' has {lengths.max():,.0f} words and that of "
            f"'{lengths.idxmin()}' {lengths.min():,.0f}, so attribution and the scorecard may tell "
            "groups apart by length. Set chunk_words to cut the texts alike."
        )


def _two_groups_of_two(groups: pd.Series) -> bool:
    return (groups.value_counts() > 1).sum() > 1


def _set_names(work: Workspace) -> list[str]:
    """Return the feature sets. Supplied features stand in for the computed sets, unless those are named."""
    asked, supplied = work.options(AttributionOptions).sets, work.corpus.features is not None
    if asked and "features" in asked and not supplied:
        raise InputError("attribution.sets names 'features', but none were given. Add --features FILE.")
    complete = work.texts.written.all()
    usual = {
        "tcr": complete and not supplied,
        "amnp": complete and not supplied,
        "embeddings": complete or work.corpus.vectors,
        "lexicon": (complete and not supplied) or work.settings.lexicon,
        "features": supplied,
    }
    return asked or [name for name, wanted in usual.items() if wanted]


ANALYSIS = Analysis(
    "attribution", Subject.TEXTS, run, check, prepare, options={"attribution": AttributionOptions}
)
