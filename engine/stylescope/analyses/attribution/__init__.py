"""Which groups a random forest can tell apart, on each feature set (Mikros 2025, sections 4.2 and 4.3)."""

from itertools import chain

import pandas as pd

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.analyses.attribution.forests import AttributionOptions, attribution_tables
from stylescope.report import Subject
from stylescope.runtime.errors import InputError, listing
from stylescope.workspace import View, Workspace
from stylescope.workspace.features import TEXT_SETS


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
    parts, options = work.described, work.options(AttributionOptions)
    tables = {name: _measures(part.view, table) for part in parts for name, table in part.measures.items()}
    usable = [part for part in parts if part.sets and _two_groups_of_two(part.view.table["group"])]
    if parts and not usable:  # Only computing the sets shows this.
        work.log.warn(
            "Attribution was skipped: none of its feature sets fits two groups. Set attribution.sets."
        )
    found = []
    for part in usable:
        ids = part.view.table["id"] if part.matched else work.classified.table["id"]
        if len(part.view) < len(ids):
            wordless = listing(ids[~ids.isin(part.view.table["id"])], 3)
            work.log.warn(f"Attribution leaves out {wordless}: there are no words to count.")
        found.append(attribution_tables(part.sets, part.view.plain, options, work.backend, work.resources))
    for name in dict.fromkeys(chain.from_iterable(found)):
        tables[name] = pd.concat([some[name] for some in found if name in some], ignore_index=True)
    return tables


def _measures(view: View, table: pd.DataFrame) -> pd.DataFrame:
    """Return the measures with each text's id, and with which of its words they describe."""
    read = pd.DataFrame({"first_word": view.skipped + 1, "words_read": view.lengths})
    return pd.concat([view.table["id"], table, read], axis="columns")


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
    "attribution", Subject.TEXTS, run, check, prepare, options={"attribution": AttributionOptions}, waits=True
)
