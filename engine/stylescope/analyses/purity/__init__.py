"""How well k-means recovers the classes of the corpus in each space (Icard et al., section 4.1)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.analyses.purity.clustering import Problem, score
from stylescope.analyses.purity.equal_lengths import rows_alike
from stylescope.corpus.design import ALL
from stylescope.corpus.limits import TEXTS
from stylescope.corpus.sampling import hash_ids
from stylescope.report import Subject
from stylescope.runtime.options import setting
from stylescope.workspace import Workspace
from stylescope.workspace.settings import FULL
from stylescope.workspace.spaces import STRAYS, UNPROJECTED, Placement

_SCORES = ["purity", "floor", "ari"]
_TOO_MANY_PARTS = "UMAP has more unconnected clusters than there are classes"
UNEQUAL = "length alone would separate the classes, and too few of their texts are alike in it"
_NOT_IN_MEAN = "some of the models have no purity"
_OWED_TO_LENGTH = 0.05  # the fall in the adjusted Rand index from which only like lengths are scored
_TEXTS_A_CLASS = 10  # the fewest that a sample may have
_SAMPLED_CENTRES = 300  # in all the starts of one fit, beyond which starts are dropped


@dataclass
class PurityOptions:
    """The `purity.*` keys."""

    classes: str = setting("auto", "What k-means should recover", choices=("auto", "role", "group", "author"))
    starts: int = setting(10, "k-means starts", ge=1, le=1000)
    max_texts: int = setting(10_000, "Beyond so many texts, k-means runs on a sample", ge=20, le=TEXTS)


def check(work: Workspace) -> Skip | None:
    kind, classes = _classes(work)
    count, limit = classes.max() + 1, work.options(PurityOptions).max_texts
    if not 1 < count < len(classes):
        return Skip(
            f"it needs at least two classes, and more texts than classes. By {kind}, the {len(classes)} "
            f"texts fall into {count}. Add texts, or set purity.classes.",
            unexpected=True,
        )
    sampled = _most_classes_in_a_sample(work, classes)
    if sampled * _TEXTS_A_CLASS > limit:
        return Skip(
            f"a sample of purity.max_texts={limit} is too small to find {sampled:,} clusters. Raise it to "
            f"{sampled * _TEXTS_A_CLASS}, or set purity.classes.",
            unexpected=True,
        )
    return None


def run(work: Workspace, earlier: Tables) -> Tables:
    """Return purity by model and space, over seeds and sets, and each projection's error against full."""
    (kind, classes), options, placements = _classes(work), work.options(PurityOptions), work.placements
    by_set = [np.unique(classes[rows], return_inverse=True)[1] for rows in work.sweep.sets]
    matched = _matched(work, by_set)
    unmatched = any(rows is not None and not len(rows) for rows in matched)
    notes = [UNEQUAL if unmatched else _why_not(placed, by_set) for placed in placements]
    problems = [
        Problem(points, own, standardize=placed.space == FULL, matched=rows)
        for placed, note in zip(placements, notes, strict=True)
        if not note
        for own, rows, points in zip(by_set, matched, placed.points, strict=True)
    ]
    sample = options.max_texts, _starts_in_a_sample(work, classes)
    with work.log.stage("Clustering", len(problems)) as advance:
        scores = score(problems, options.starts, sample, work.backend, advance)
    means = np.full((len(placements), len(_SCORES)), np.nan)
    means[np.equal(notes, "")] = _means(work, scores, matched)
    rows = [[placed.model, placed.space, *own] for placed, own in zip(placements, means, strict=True)]
    table = pd.DataFrame(rows, columns=["model", "space", *_SCORES])
    together = table.groupby("space", sort=False, as_index=False)[_SCORES].mean().assign(model=ALL)
    partial = together["space"].isin(table.loc[table["purity"].isna(), "space"])
    together.loc[partial, _SCORES] = np.nan
    notes += [(UNEQUAL if unmatched else _NOT_IN_MEAN) if lacking else "" for lacking in partial]
    tables = {"purity": pd.concat([table, together], ignore_index=True).assign(classes=kind, note=notes)}

    by_space = table.pivot(index="model", columns="space", values="purity")[together["space"]]
    if FULL in by_space and len(together) > 1:
        errors = by_space.drop(columns=FULL).sub(by_space[FULL], axis="index").abs()
        summary = pd.DataFrame({"mean_error": errors.mean(), "max_error": errors.max()})
        tables["purity_error"] = summary.reset_index()
    return tables


def _matched(work: Workspace, by_set: list[np.ndarray]) -> list[np.ndarray | None]:
    """Return the `rows_alike` of each set."""
    sets = work.sweep.sets
    if not work.settings.equal_lengths or not work.features.known_lengths.any():
        return [None] * len(sets)
    lengths, hashes = work.features.known_lengths, hash_ids(work.texts.table["id"], work.settings.corpus.seed)
    return [rows_alike(lengths[rows], own, hashes[rows]) for rows, own in zip(sets, by_set, strict=True)]


def _means(work: Workspace, scores: list[list[float]], matched: list[np.ndarray | None]) -> np.ndarray:
    """Return the mean scores over sets: of all texts, unless some placement owes its score to length."""
    of_all, of_matched = np.reshape(scores, (-1, len(matched), 2, len(_SCORES))).mean(axis=1).swapaxes(0, 1)
    if not ((of_all - of_matched)[:, _SCORES.index("ari")] >= _OWED_TO_LENGTH).any():
        return of_all
    kept = [rows if own is None else rows[own] for rows, own in zip(work.sweep.sets, matched, strict=True)]
    work.record["purity_matched"] = len(np.unique(np.concatenate(kept)))
    return of_matched


def _why_not(placed: Placement, by_set: list[np.ndarray]) -> str:
    """Return why a placement's clusters would mean nothing, or "".

    With more unconnected parts than classes, k-means must join some, by gaps that are arbitrary.
    """
    for number, parts in placed.parts.items():
        beyond = np.sort(np.bincount(parts))[::-1][by_set[number].max() + 1 :]
        if beyond.sum() > STRAYS * len(parts):
            return _TOO_MANY_PARTS
    return "" if placed.points else UNPROJECTED


def _classes(work: Workspace) -> tuple[str, np.ndarray]:
    """Return the kind of class that k-means should recover, and each text's class from 0."""
    design, kind = work.design, work.options(PurityOptions).classes
    if kind == "auto":
        kind = "role" if design.groups["role"].nunique() == 3 else "group"
    return kind, pd.factorize(design.groups.reset_index()[kind])[0][design.codes]


def _most_classes_in_a_sample(work: Workspace, classes: np.ndarray) -> int:
    """Return the most classes in a set that is so large as to be sampled; 0 if there is no such set."""
    limit = work.options(PurityOptions).max_texts
    return max((len(pd.unique(classes[rows])) for rows in work.sweep.sets if len(rows) > limit), default=0)


def _starts_in_a_sample(work: Workspace, classes: np.ndarray) -> int:
    """Return how many starts a sample gets, and record the sampling if there is any."""
    options, clusters = work.options(PurityOptions), _most_classes_in_a_sample(work, classes)
    if not clusters:
        return options.starts
    starts = min(options.starts, max(1, _SAMPLED_CENTRES // clusters))
    fewer = f" (from only {starts} of the starts, for so many classes)" if starts < options.starts else ""
    work.record_sampling(
        "purity",
        f"The k-means centres were found in a random sample of {options.max_texts:,} texts{fewer}, and "
        "then every text was given to the nearest and scored.",
        "Raise purity.max_texts for a larger sample.",
        texts=options.max_texts,
        of=len(classes),
    )
    return starts


ANALYSIS = Analysis("purity", Subject.EMBEDDINGS, run, check, options={"purity": PurityOptions})
