"""From word counts to Delta's tables, by text, work and group."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stylescope.analyses.delta.consensus import Consensus, consensus_level
from stylescope.analyses.delta.options import FEWEST_TEXTS, MOST_TEXTS, MOST_WORDS, DeltaOptions
from stylescope.corpus.sampling import in_turns
from stylescope.methods.clusters import agreement
from stylescope.methods.delta import culled, principal_components, z_scores
from stylescope.methods.neighbours import Neighbours
from stylescope.methods.trees import Tree
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.counts import Counts
from stylescope_kernels.backend import Backend
from stylescope_kernels.delta import ON_FREQUENCIES, delta_distances

_SHORT_TEXT = 300
_TABLE_CELLS = 10_000_000
_MOST_GROUPS_IN_PAIRS = 1000
_MATRICES = {"text": ("delta", "id"), "work": ("delta_by_work", "work"), "group": ("delta_by_group", "group")}

Equaliser = Callable[[Counts, pd.DataFrame], Counts]


@dataclass(frozen=True)
class _Level:
    """Texts, works or groups. `leaves` has their name, group, work and the unit of texts tied by `source`."""

    name: str
    leaves: pd.DataFrame
    counts: Counts
    columns: np.ndarray  # the words that culling leaves
    whole: bool = True
    consensus: bool = False  # whether it gets the consensus tree and network


@dataclass(frozen=True)
class Counted:
    """Labels for each row of `counts`. A row that pools several texts says how many in `texts`."""

    table: pd.DataFrame
    counts: Counts
    sampled: bool = False  # A sample gets no matrix and no table of frequencies.
    passages: Counts | None = None  # If given, single texts are compared by these counts.


def delta_tables(
    by_text: Counted,
    options: DeltaOptions,
    backend: Backend,
    log: Log,
    pooled: Counted | None = None,
    equalise: Equaliser | None = None,
) -> dict[str, pd.DataFrame]:
    """Return every Delta table. The texts need the columns name, group, work and unit.

    Works and groups are pooled from those texts, unless `pooled` has them from more than a sample.
    `equalise` takes the works' counts and labels, and returns the counts to compare them by.
    """
    texts, counts = by_text.table, by_text.counts
    worded = np.flatnonzero(counts.totals > 0)
    if len(worded) < FEWEST_TEXTS:
        terms, remedy = ("words", "") if options.ngram == 1 else ("n-grams", ", or lower delta.ngram")
        log.warn(
            f"Delta was skipped: it needs {FEWEST_TEXTS} texts with {terms}, not {len(worded)}. "
            f"Add texts{remedy}."
        )
        return {}
    if len(worded) < len(texts):
        log.warn(f"Delta leaves out {listing(texts['name'][counts.totals == 0], 3)}: there are no words.")
    texts, counts = texts.iloc[worded].reset_index(drop=True), counts.take(worded)
    compared = counts if by_text.passages is None else by_text.passages.take(worded)
    length = np.median(compared.totals)
    if length < _SHORT_TEXT and not options.frequencies and options.features == "words":
        log.warn(
            f"The median text has {length + options.ngram - 1:,.0f} words, so Delta between single texts is "
            "noisy. Longer texts, or the results by work and by group, are steadier."
        )

    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    with log.stage("Measuring Delta"):
        levels = [_text_level(texts, compared, options, log, by_text.sampled)]
        if options.pooled:
            levels += _pooled_levels(pooled or Counted(texts, counts), options, log, equalise)
        chosen = consensus_level({level.name: len(level.leaves) for level in levels}, options, log)
        for level in levels:
            for name, table in _compare(
                replace(level, consensus=level.name == chosen), options, backend, log
            ).items():
                parts[name].append(table)
        tables = {
            name: pd.concat(found, ignore_index=True) if found[1:] else found[0]
            for name, found in parts.items()
        }
        return tables | _word_tables(levels[0], compared, options) if tables else {}


def _text_level(
    texts: pd.DataFrame, counts: Counts, options: DeltaOptions, log: Log, sampled: bool
) -> _Level:
    rows = np.arange(len(texts))
    if len(texts) > options.max_texts:
        shuffled = texts.sort_values("name").sample(frac=1, random_state=0)
        rows = np.sort(in_turns(shuffled["group"], options.max_texts))
        log.warn(
            f"delta.csv is not written: {len(texts):,} texts are over delta.max_texts={options.max_texts}. "
            "Delta by text uses a sample of that many, drawn evenly from the groups; by work and by group it "
            f"uses every text. The limit can be raised to {MOST_TEXTS:,}."
        )
    drawn = texts.iloc[rows].reset_index(drop=True)
    whole = not sampled and len(rows) == len(texts)
    return _Level("text", drawn, counts.take(rows), culled(counts, options.culling), whole)


def _pooled_levels(
    counted: Counted, options: DeltaOptions, log: Log, equalise: Equaliser | None
) -> list[_Level]:
    """Return the works and the groups, each pooled into one text."""
    texts, counts = counted.table, counted.counts
    worded = np.flatnonzero(counts.totals > 0)
    total = texts["texts"].iloc[worded].sum() if "texts" in texts else len(worded)
    texts, counts = texts.filter(["group", "work", "overlap"]).iloc[worded], counts.take(worded)
    levels, groups = [], texts["group"].nunique()
    for name, keys in (("work", ["group", "work"]), ("group", ["group"])):
        leaves = texts.drop_duplicates(keys).reset_index(drop=True)
        if name == "work" and len(leaves) in (total, groups):
            continue
        if not FEWEST_TEXTS <= len(leaves) <= options.max_texts:
            log.note(
                f"Delta by {name} was skipped: it compares from {FEWEST_TEXTS} to {options.max_texts:,} "
                f"{name}s (delta.max_texts), and the corpus has {len(leaves):,}."
            )
            continue
        leaves = leaves.assign(
            unit=leaves.index, name=_work_names(leaves) if name == "work" else leaves["group"]
        )
        if "overlap" in leaves:  # What holds for one text does not hold for a pool of unrelated ones.
            leaves.loc[(leaves["work"] == "") | (name == "group"), "overlap"] = -1
        pooled = counts.pool(texts.groupby(keys, sort=False).ngroup().to_numpy())
        if equalise and name == "work":
            pooled = equalise(pooled, leaves)
        levels.append(_Level(name, leaves, pooled, culled(pooled, options.culling)))
    return levels


def _work_names(leaves: pd.DataFrame) -> pd.Series:
    """Return names. Texts of no work go by their group. A title that recurs is told apart by its group."""
    names = leaves["work"].where(leaves["work"] != "", leaves["group"])
    return names.mask(
        names.duplicated(keep=False), (leaves["group"] + ": " + leaves["work"]).str.rstrip(": ")
    )


def _compare(level: _Level, options: DeltaOptions, backend: Backend, log: Log) -> dict[str, pd.DataFrame]:
    """Return one level's matrix, tree, principal components, neighbours, sweep and perhaps consensus."""
    columns = level.columns[: max([options.words, *options.sweep])]
    scores, ranks = z_scores(level.counts.percentages(columns))
    values = level.counts.percentages(columns[ranks]) if options.measure in ON_FREQUENCIES else scores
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
    distances = _distances(values[:, :main], options, backend)
    tree, neighbours = Tree(distances, options.linkage), Neighbours(leaves)
    classes, groups = pd.factorize(leaves["group"])

    sweep, recurrences, consensus = [], [], Consensus(labels, options.consensus_strength)
    voting = {*steps} - {0, 1} if level.consensus else set()
    if level.consensus and len(voting) < 2:
        log.note("There is no consensus tree: it needs two counts in delta.sweep that the texts can reach.")
        voting = set()
    for words in sorted({main, *steps} - {0, 1}):
        found, other = distances, tree
        if words != main:
            found = _distances(values[:, :words], options, backend)
            other = Tree(found, options.linkage)
        if words in voting:
            consensus.add(found, other)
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
    vocabulary = list(level.counts.terms[columns[ranks[:main]]])
    tables = {
        "delta_tree": tree.table(labels, support),
        "delta_pca": labels.assign(pc1=positions[:, 0], pc2=positions[:, 1]).assign(
            pc1_share=shares[0], pc2_share=shares[1]
        ),
        "delta_loadings": pd.DataFrame({"word": vocabulary, "pc1": loadings[:, 0], "pc2": loadings[:, 1]}),
        "delta_nearest": neighbours.nearest(distances),
        "delta_sweep": pd.DataFrame(sweep)
        .reindex(
            columns=["words", "main", "branches_kept", "ari_groups", "ari_main", "own_group", "chance", "n"]
        )
        .assign(in_consensus=[row["words"] in voting for row in sweep]),
    }
    for table in tables.values():
        table.insert(0, "level", level.name)
    if voting:
        tables |= consensus.tables(level.name)
    if level.name == "text" and len(groups) <= _MOST_GROUPS_IN_PAIRS:
        tables["delta_means"] = neighbours.means(distances)
    if level.whole:
        stem, key = _MATRICES[level.name]
        tables[stem] = _wide(key, leaves["name"], distances, leaves["name"])
    return tables


def _distances(values: np.ndarray, options: DeltaOptions, backend: Backend) -> np.ndarray:
    distances = delta_distances(values, options.measure, backend=backend)
    if (options.measure, options.eder_scale) == ("eder", "stylo"):
        distances *= values.shape[1]  # pydelta takes the mean over the words, and stylo the sum.
    return distances


def _word_tables(texts: _Level, counts: Counts, options: DeltaOptions) -> dict[str, pd.DataFrame]:
    """Return stylo's two files. Like its own they precede culling, and reach as far as Delta read."""
    needed = texts.columns[: max([options.words, *options.sweep])].max(initial=0) + 1
    words = list(counts.terms[: max(needed, min(MOST_WORDS, _TABLE_CELLS // len(counts.totals)))])
    tables = {"wordlist": pd.DataFrame({"word": words})}
    if texts.whole:
        frequencies = counts.percentages(slice(len(words))).T
        tables["table_with_frequencies"] = _wide("word", words, frequencies, texts.leaves["name"])
    return tables


def _wide(key: str, rows: Sequence[str], values: np.ndarray, columns: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(values, columns=list(columns), copy=False)
    table.insert(0, key, list(rows), allow_duplicates=True)
    return table
