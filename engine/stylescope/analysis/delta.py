"""Delta on the most frequent words, by text, work and group (Mikros 2025, section 4.1)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stylescope.analysis.purity import agreement
from stylescope.corpus.design import Design
from stylescope.methods.delta import culled, principal_components, z_scores
from stylescope.methods.neighbours import Neighbours
from stylescope.methods.trees import LINKAGES, Tree
from stylescope.runtime.errors import InputError, check_choice, check_range, listing
from stylescope.runtime.log import Log
from stylescope.text.counts import WordCounts
from stylescope_kernels.backend import Backend
from stylescope_kernels.delta import MEASURES, delta_distances

MOST_WORDS = 5000  # also the length of stylo's word list
MOST_TEXTS = 20_000
MOST_STEPS = 100
_FEWEST = 3  # the z-scores of two texts are always ±0.71, whatever they say
_SHORT_TEXT = 300
_TABLE_CELLS = 10_000_000
_MOST_GROUPS_IN_PAIRS = 1000
_MATRICES = {"text": ("delta", "id"), "work": ("delta_by_work", "work"), "group": ("delta_by_group", "group")}


@dataclass
class DeltaOptions:
    """The `delta.*` config keys, described in docs/delta.md."""

    measure: str = "cosine"
    words: int = 1000
    culling: float = 0
    keep_case: bool = False
    linkage: str = "ward"
    sweep: list[int] = field(default_factory=lambda: [100, 200, 300, 500, 750, 1000, 1500, 2000])
    max_texts: int = 5000
    frequencies: str | None = None
    wordlist: str | None = None


def check_delta(options: DeltaOptions) -> None:
    """Refuse bad settings before any work is done."""
    check_choice("delta.measure", options.measure, MEASURES)
    check_choice("delta.linkage", options.linkage, LINKAGES)
    check_range("delta.words", options.words, 2, MOST_WORDS)
    check_range("delta.max_texts", options.max_texts, _FEWEST, MOST_TEXTS)
    if len(options.sweep) > MOST_STEPS:
        raise InputError(f"delta.sweep may list at most {MOST_STEPS} word counts, as in [100,500,1000].")
    for words in options.sweep:
        check_range("delta.sweep", words, 2, MOST_WORDS)
    if not 0 <= options.culling <= 100:
        raise InputError(
            f"delta.culling={options.culling:g} must be a percentage from 0 to 100: "
            "the share of the texts in which a word has to occur."
        )


@dataclass(frozen=True)
class _Level:
    """Texts, works or groups. `leaves` has their name, group, work and the unit of texts tied by `source`."""

    name: str
    leaves: pd.DataFrame
    counts: WordCounts
    columns: np.ndarray  # the words that culling leaves
    whole: bool = True


def delta_tables(
    counts: WordCounts,
    design: Design,
    options: DeltaOptions,
    backend: Backend,
    log: Log,
    *,
    works: Sequence[str],
    unsampled: tuple[pd.DataFrame, WordCounts] | None = None,
    whole: bool = True,
) -> dict[str, pd.DataFrame]:
    """Every Delta table. `works` is the corpus's `work` column.

    If the texts are a sample, `unsampled` may give the whole corpus's table and counts for works and groups;
    a row that pools several texts tells how many in a column `texts`. Unless the texts are the `whole` of
    what is studied, they get no matrix and no table of frequencies.
    Pass the counts through `stylescope.stylo.word_counts` first, which applies the options for input.
    """
    texts = design.texts.rename(columns={"id": "name"}).assign(work=list(works), unit=design.units)
    worded = np.flatnonzero(counts.totals > 0)
    if len(worded) < _FEWEST:
        log.warn(f"Delta was skipped: it needs {_FEWEST} texts with words, not {len(worded)}. Add texts.")
        return {}
    if len(worded) < len(texts):
        log.warn(f"Delta leaves out {listing(texts['name'][counts.totals == 0], 3)}: there are no words.")
    texts, counts = texts.iloc[worded].reset_index(drop=True), counts.take(worded)
    if not options.frequencies and (length := np.median(counts.totals)) < _SHORT_TEXT:
        log.warn(
            f"The median text has {length:,.0f} words, so Delta between single texts is noisy. "
            "Longer texts, or the results by work and by group, are steadier."
        )

    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    with log.stage("Measuring Delta"):
        levels = [
            _text_level(texts, counts, options, log, whole),
            *_pooled_levels(*unsampled or (texts, counts), options, log),
        ]
        for level in levels:
            for name, table in _compare(level, options, backend, log).items():
                parts[name].append(table)
        tables = {
            name: pd.concat(found, ignore_index=True) if found[1:] else found[0]
            for name, found in parts.items()
        }
        return tables | _word_tables(levels[0], counts, options) if tables else {}


def _text_level(
    texts: pd.DataFrame, counts: WordCounts, options: DeltaOptions, log: Log, whole: bool
) -> _Level:
    rows = np.arange(len(texts))
    if len(texts) > options.max_texts:
        shuffled = texts.sort_values("name").sample(frac=1, random_state=0)
        turns = shuffled.groupby("group").cumcount().sort_values(kind="stable")
        rows = np.sort(turns.index[: options.max_texts])
        log.warn(
            f"delta.csv is not written: {len(texts):,} texts are over delta.max_texts={options.max_texts}. "
            "Delta by text uses a sample of that many, drawn evenly from the groups; by work and by group it "
            f"uses every text. The limit can be raised to {MOST_TEXTS:,}."
        )
    drawn = texts.iloc[rows].reset_index(drop=True)
    whole = whole and len(rows) == len(texts)
    return _Level("text", drawn, counts.take(rows), culled(counts, options.culling), whole)


def _pooled_levels(texts: pd.DataFrame, counts: WordCounts, options: DeltaOptions, log: Log) -> list[_Level]:
    """The works and the groups, each pooled into one text."""
    worded = np.flatnonzero(counts.totals > 0)
    total = texts["texts"].iloc[worded].sum() if "texts" in texts else len(worded)
    texts, counts = texts[["group", "work"]].iloc[worded], counts.take(worded)
    levels, groups = [], texts["group"].nunique()
    for name, keys in (("work", ["group", "work"]), ("group", ["group"])):
        leaves = texts.drop_duplicates(keys).reset_index(drop=True)
        if name == "work" and len(leaves) in (total, groups):
            continue
        if not _FEWEST <= len(leaves) <= options.max_texts:
            log.note(
                f"Delta by {name} was skipped: it compares from {_FEWEST} to {options.max_texts:,} {name}s "
                f"(delta.max_texts), and the corpus has {len(leaves):,}."
            )
            continue
        leaves = leaves.assign(
            unit=leaves.index, name=_work_names(leaves) if name == "work" else leaves["group"]
        )
        pooled = counts.pool(texts.groupby(keys, sort=False).ngroup().to_numpy())
        levels.append(_Level(name, leaves, pooled, culled(pooled, options.culling)))
    return levels


def _work_names(leaves: pd.DataFrame) -> pd.Series:
    """A group's texts that name no work go by the group. A title that recurs is told apart by its group."""
    names = leaves["work"].where(leaves["work"] != "", leaves["group"])
    return names.mask(
        names.duplicated(keep=False), (leaves["group"] + ": " + leaves["work"]).str.rstrip(": ")
    )


def _compare(level: _Level, options: DeltaOptions, backend: Backend, log: Log) -> dict[str, pd.DataFrame]:
    """One level's matrix, tree, principal components, neighbours and sweep."""
    columns = level.columns[: max([options.words, *options.sweep])]
    scores, ranks = z_scores(level.counts.frequencies(columns))
    main, *steps = (int(np.searchsorted(ranks, words)) for words in (options.words, *options.sweep))
    if main < 2:
        log.warn(
            f"Delta by {level.name} was skipped: fewer than two words vary between the {level.name}s at "
            f"delta.culling={options.culling:g}. Lower that, or add texts that differ."
        )
        return {}
    if main < options.words:
        log.note(
            f"Delta by {level.name} uses {main:,} words, not {options.words:,}: no more of the most frequent "
            f"ones both vary and pass delta.culling={options.culling:g}."
        )
    leaves, labels = level.leaves, level.leaves[["name", "group"]]
    distances = delta_distances(scores[:, :main], options.measure, backend=backend)
    tree, neighbours = Tree(distances, options.linkage), Neighbours(leaves)
    classes, groups = pd.factorize(leaves["group"])

    sweep, recurrences = [], []
    for words in sorted({main, *steps} - {0, 1}):
        found, other = distances, tree
        if words != main:
            found = delta_distances(scores[:, :words], options.measure, backend=backend)
            other = Tree(found, options.linkage)
        recurrences.append(tree.recurs_in(other))
        row = {"words": words, "main": words == main, "branches_kept": recurrences[-1][:-1].mean()}
        if 1 < len(groups) < len(leaves):
            clusters = other.cut(len(groups))[None]
            row["ari_groups"] = agreement(clusters, classes)[1].item()
            row["ari_main"] = agreement(clusters, tree.cut(len(groups)))[1].item()
            row |= neighbours.score(found)
        sweep.append(row)

    support = np.mean(recurrences, axis=0) if len(sweep) > 1 else np.full(len(leaves) - 1, np.nan)
    positions, loadings, shares = principal_components(scores[:, :main])
    vocabulary = [level.counts.words[column] for column in columns[ranks[:main]]]
    tables = {
        "delta_tree": tree.table(labels, support),
        "delta_pca": labels.assign(pc1=positions[:, 0], pc2=positions[:, 1]).assign(
            pc1_share=shares[0], pc2_share=shares[1]
        ),
        "delta_loadings": pd.DataFrame({"word": vocabulary, "pc1": loadings[:, 0], "pc2": loadings[:, 1]}),
        "delta_nearest": neighbours.nearest(distances),
        "delta_sweep": pd.DataFrame(sweep).reindex(
            columns=["words", "main", "branches_kept", "ari_groups", "ari_main", "own_group", "chance", "n"]
        ),
    }
    for table in tables.values():
        table.insert(0, "level", level.name)
    if level.name == "text" and len(groups) <= _MOST_GROUPS_IN_PAIRS:
        tables["delta_means"] = neighbours.means(distances)
    if level.whole:
        stem, key = _MATRICES[level.name]
        tables[stem] = _wide(key, leaves["name"], distances, leaves["name"])
    return tables


def _word_tables(texts: _Level, counts: WordCounts, options: DeltaOptions) -> dict[str, pd.DataFrame]:
    """stylo's two files. Like its own they precede culling, and they reach at least as far as Delta read."""
    needed = texts.columns[: max([options.words, *options.sweep])].max(initial=0) + 1
    words = counts.words[: max(needed, min(MOST_WORDS, _TABLE_CELLS // len(counts.totals)))]
    tables = {"wordlist": pd.DataFrame({"word": words})}
    if texts.whole:
        frequencies = counts.frequencies(slice(len(words))).T
        tables["table_with_frequencies"] = _wide("word", words, frequencies, texts.leaves["name"])
    return tables


def _wide(key: str, rows: Sequence[str], values: np.ndarray, columns: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(values, columns=list(columns), copy=False)
    table.insert(0, key, list(rows), allow_duplicates=True)
    return table
