"""Tests whether groups differ in spread, with texts or whole works as the units."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stylescope.analyses.sensitivity import MOST_GROUPS_IN_PAIRS, InferenceOptions
from stylescope.corpus.design import ALL, Comparison, Design
from stylescope.methods.inference import adjust
from stylescope.methods.lengths import far_apart
from stylescope.methods.spread import FEWEST_UNITS, Cells, Contrasts, Spreads, geometric_mean, spreads
from stylescope.workspace import Workspace
from stylescope.workspace.distances import main_parts
from stylescope.workspace.settings import FULL
from stylescope.workspace.spaces import Placement

_STATISTICS = ["ratio", "ci_low", "ci_high", "p"]
_COLUMNS = (
    "model space reference author generator group ratio ci_low ci_high p p_adjusted units_reference units "
    "p_layout note"
)
_APART = "the groups lie in unconnected UMAP clusters, each on a scale of its own"
_FEW = f"a group has fewer than {FEWEST_UNITS} works or independent texts"
_UNBACKED = "UMAP distorts densities, so a test needs the full space too"
_IDENTICAL = "a group's vectors are all identical"
_UNEQUAL = "the groups' texts differ in length, and shorter texts scatter more"
UNKNOWN_LENGTH = "the length of a group's texts is not known, and shorter texts scatter more"

Columns = dict[str, np.ndarray]  # one (model, space), with a value for each comparison


def differences(work: Workspace, notes: pd.DataFrame) -> pd.DataFrame:
    """Return each comparison's ratio of spreads by (model, space). `notes` say why a group has none."""
    design = work.design
    if len(design.groups) < 2:
        return pd.DataFrame()
    cells = Cells.of(design.codes, work.texts.units)
    units = np.bincount(cells.group)
    pairs = _comparisons(design, units)
    number = {name: code for code, name in enumerate(design.groups.index)}
    references = np.array([number[pair.reference] for pair in pairs])
    contrasts = Contrasts(cells, references, [[number[name] for name in pair.groups] for pair in pairs])
    labels = pd.DataFrame(
        [(p.reference, p.author, p.generator, "" if p.generator == ALL else p.groups[0]) for p in pairs],
        columns=["reference", "author", "generator", "group"],
    ).assign(units_reference=units[references], units=contrasts.over_others(np.minimum, units))
    few = (labels[["units_reference", "units"]] < FEWEST_UNITS).any(axis="columns").to_numpy()
    words = _median_lengths(work)
    lacking = np.isnan(words) & work.settings.equal_lengths
    unknown = lacking[references] | contrasts.over_others(np.maximum, lacking)
    extremes = [contrasts.over_others(extreme, words) for extreme in (np.fmin, np.fmax)]
    # An author with one LLM has the same texts under that name and under `all`: that is one test.
    tests, _ = pd.factorize(pd.Series([(pair.reference, pair.groups) for pair in pairs]))
    distinct = np.unique(tests, return_index=True)[1]

    tables = {}
    for series, found, islands in _spreads(work, cells):
        table = contrasts.test(found)
        own = notes[series].to_numpy(object)
        unmeasured = np.maximum(own[references], contrasts.over_others(np.maximum, own))
        apart = np.zeros(len(pairs), bool)
        for island in islands:
            for extreme in (np.minimum, np.maximum):
                apart |= contrasts.over_others(extreme, island) != island[references]
        unequal = np.any([_length_explains(table, words[references], own) for own in extremes], axis=0)
        untested = apart | unknown | unequal | (unmeasured != "")
        table = {name: np.where(untested, np.nan, table[name]) for name in _STATISTICS}
        cases = [
            unmeasured != "",
            apart,
            few,
            unknown,
            unequal,
            np.isnan(table["ratio"]),
            np.isnan(table["p"]),
        ]
        reasons = [unmeasured, _APART, _FEW, UNKNOWN_LENGTH, _UNEQUAL, _IDENTICAL, _FEW]
        tables[series] = table | {"note": np.select(cases, reasons, "")}

    def corrected(p: np.ndarray) -> np.ndarray:
        return adjust(p[distinct], work.options(InferenceOptions).correction)[tests]

    finished = []
    for model, space in work.dispersion.columns:
        table = tables[model, space] | {"p_layout": np.full(len(pairs), np.nan)}
        if space != FULL:
            table = _backed(table | {"p_layout": corrected(table["p"])}, tables.get((model, FULL)))
        finished.append(table | {"p_adjusted": corrected(table["p"])})
    rows = work.dispersion.columns.to_frame(index=False).merge(labels, "cross")
    rows = rows.assign(**{name: np.concatenate([table[name] for table in finished]) for name in finished[0]})
    return rows.astype({"note": str})[_COLUMNS.split()]


def _median_lengths(work: Workspace) -> np.ndarray:
    """Return each group's median length in words; NaN where it is not known, or is to be ignored."""
    if not work.settings.equal_lengths:
        return np.full(len(work.design.groups), np.nan)
    lengths = pd.Series(work.features.known_lengths)
    return lengths.where(lengths > 0).groupby(work.design.codes).median().to_numpy()


def _length_explains(tests: Columns, reference: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return for each test whether texts of these median lengths could rule it, or give what it shows.

    The noise in a mean over words falls with the root of their number.
    """
    by_length, low, high = np.sqrt(reference / other), tests["ci_low"], tests["ci_high"]
    return far_apart(reference, other) | ((low > 1) & (low < by_length)) | ((high < 1) & (high > by_length))


def _backed(layout: Columns, full: Columns | None) -> Columns:
    """Return a UMAP space's tests, with the p that it and the full space both show the same difference.

    UMAP gives a larger group more room, so its own p is often small where the spreads are equal.
    """
    p = np.full(len(layout["p"]), np.nan)
    if full is not None:
        opposite = (layout["ratio"] > 1) != (full["ratio"] > 1)
        p = np.maximum.reduce([layout["p"], full["p"], opposite.astype(float)])
    return layout | {
        "p": p,
        "note": np.where(np.isfinite(layout["p"]) & np.isnan(p), _UNBACKED, layout["note"]),
    }


def _comparisons(design: Design, units: np.ndarray) -> list[Comparison]:
    """Return the design's comparisons. Of too many groups for pairs, each meets the one with most units."""
    if design.reference is not None or len(design.groups) <= MOST_GROUPS_IN_PAIRS:
        return design.comparisons()
    largest = design.groups.index[units.argmax()]
    others = design.groups.drop(index=largest)
    return [
        Comparison(largest, (name,), author, generator)
        for name, author, generator in zip(others.index, others["author"], others["generator"], strict=True)
    ]


def _spreads(work: Workspace, cells: Cells) -> Iterator[tuple[tuple[str, str], Spreads, list[np.ndarray]]]:
    """Yield each (model, space) with its groups' spreads, and the `_islands` of any graph that is split."""
    to_group, to_cell = work.dispersion, None
    tied = np.bincount(cells.of_text)[cells.of_text] > 1
    if tied.any():
        # A text alone in its cell is that cell's centre, and needs none to be kept for it.
        to_cell = work.distances_within(pd.factorize(np.where(tied, cells.of_text, -1))[0])
    for space in work.sweep.spaces:
        averaged, islands = [], []
        for placement in (own for own in work.placements if own.space == space):
            series = placement.model, space
            within = np.zeros(len(tied)) if to_cell is None else tied * to_cell[series].to_numpy()
            found = spreads(cells, to_group[series].to_numpy(), within)
            own = [_islands(placement, work.design.codes)] if placement.parts else []
            yield series, found, own
            if placement.model in work.record["averaged_models"][space]:
                averaged.append(found)
                islands += own
        yield (ALL, space), geometric_mean(averaged or [found]), islands


def _islands(placement: Placement, groups: np.ndarray) -> np.ndarray:
    """Return a number for each group, shared by those in one part of the graph.

    It is 0 for the part of a set's first text, which in every triplet is the reference's.
    """
    islands = np.zeros(groups.max() + 1, int)
    for number, parts in placement.parts.items():
        members = groups[placement.sets[number]]
        main = main_parts(parts, members)
        away = main != main[0]
        islands[members[away]] = 1 + main[away]
    return islands
