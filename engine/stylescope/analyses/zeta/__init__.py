"""Craig's Zeta: the words that one side prefers and avoids, as R stylo's `oppose` finds them."""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.analyses.zeta.editions import plain_counts
from stylescope.analyses.zeta.options import ZetaOptions
from stylescope.analyses.zeta.scores import Sliced, fitting_slice, zeta_table
from stylescope.analyses.zeta.sides import Pair, each_against_the_rest, named_pair, usual_pairs
from stylescope.corpus.apostrophes import report_apostrophes
from stylescope.report import Subject
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.fitness import UNSEGMENTED
from stylescope.text.lazy import each
from stylescope.text.sequences import NumberedWords, number_words
from stylescope.text.words import WordRule
from stylescope.workspace import View, Workspace

_MOST_AGAINST_THE_REST = 30
_ROLES = ("primary", "secondary")


def check(work: Workspace) -> Skip | None:
    if _pairs(work):
        return None
    if len(work.design.groups) < 2:
        return Skip("it needs two groups, and the corpus has one. Add texts by another author.")
    return Skip(
        "no author has imitations. Name the sides, as in zeta.primary=Austen zeta.secondary=[Eliot,Sterne]."
    )


def run(work: Workspace, earlier: Tables) -> Tables:
    """Return `zeta`, with a row for each pair and listed word, and `zeta_sides`, with a row for each side."""
    options, pairs = work.options(ZetaOptions), _pairs(work)
    view = _texts(work, pairs)
    asked = bool(work.settings.analyses) or _names_sides(work)
    with work.log.warning_only_if(asked), work.log.stage("Measuring Zeta"):
        if view.unsegmented.any():
            unread = listing(view.table["id"][view.unsegmented], 3)
            work.log.warn(f"Zeta was skipped because of {unread}: {UNSEGMENTED}.")
            return {}
        if options.word_rule == "stylo":
            report_apostrophes(view.table, "zeta", work.log)
        words = number_words(each(view.table["text"]), rule=cast(WordRule, options.word_rule))
        texts = view.table[["id", "group", "generator", "source"]].join(_works(view.table))
        plain = plain_counts(each(view.table["text"]), words.terms)
        found = (_compare(pair, texts, words, plain, options, work.log) for pair in pairs)
        compared = list(filter(None, found))
    if not compared:
        return {}
    scores, sides = (pd.concat([tables[name] for tables in compared]) for name in ("zeta", "zeta_sides"))
    if options.word_rule != "stylo":
        scores["word"] = scores["word"].str.replace("^", "'")
    return {"zeta": scores, "zeta_sides": sides}


def _names_sides(work: Workspace) -> bool:
    options = work.options(ZetaOptions)
    return bool(options.primary or options.secondary)


def _pairs(work: Workspace) -> list[Pair]:
    """Return the named sides, or the usual ones. Failing those, a user who asked gets every group."""
    pairs = named_pair(work.design, work.options(ZetaOptions)) or usual_pairs(work.design)
    if not pairs and work.settings.analyses and len(work.design.groups) <= _MOST_AGAINST_THE_REST:
        return each_against_the_rest(work.design)
    return pairs


def _texts(work: Workspace, pairs: list[Pair]) -> View:
    """Return the sides' texts and those that they rewrite, whole unless the user drew a sample."""
    view = work.texts if isinstance(work.settings.corpus.sample, int) else work.view(work.given)
    groups = {group for pair in pairs for side in pair for group in side.groups}
    taken = view.table["group"].isin(groups)
    if len(sources := view.table["source"][taken & (view.table["source"] != "")]):
        taken |= view.table["id"].isin(sources)
    view = view.take(np.flatnonzero(taken))
    if not work.is_large(view):
        return view
    rows = view.sampler.texts(work.settings.corpus.max_texts)
    work.record_sampling(
        "zeta",
        f"Zeta uses {len(rows):,} of the {len(view):,} texts, drawn at random and evenly from the groups.",
        "Raise corpus.max_texts for more.",
        texts=len(rows),
        of=len(view),
        used_for="Zeta",
    )
    return view.take(rows)


def _works(table: pd.DataFrame) -> pd.DataFrame:
    """Return the number and name of each text's work. One of no work goes by its source, or alone."""
    names = table["work"].mask(table["work"] == "", table["source"])
    names = names.mask(names == "", table["id"])
    # Imitations of one work or on one theme share their subject, whoever is imitated.
    authors = table["author"].where(table["generator"] == "", "")
    return pd.DataFrame({"number": names.groupby([authors, names]).ngroup(), "name": names})


def _compare(
    pair: Pair, texts: pd.DataFrame, words: NumberedWords, plain: csr_array, options: ZetaOptions, log: Log
) -> Tables:
    """Return one pair's rows of the tables, or none if its texts are too short."""
    rows = [np.flatnonzero(texts["group"].isin(side.groups)) for side in pair]
    lengths = [words.take(own).lengths for own in rows]
    size = options.slice_words or fitting_slice(lengths)
    if not size or min((own // size).sum() for own in lengths) < 2:
        _explain_skip(pair, lengths, options, log)
        return {}
    names = {role: side.name for role, side in zip(_ROLES, pair, strict=True)}
    sliced, sides = [], []
    for role, side, own, counts in zip(_ROLES, pair, rows, lengths, strict=True):
        sources = np.setdiff1d(
            np.flatnonzero(texts["id"].isin(texts["source"].iloc[own].unique())), np.concatenate(rows)
        )
        found = Sliced.of(words.take(own), plain[own], texts.iloc[own], size)
        sliced.append(replace(found, sources=words.take(sources).totals()) if len(sources) else found)
        if options.slice_words and (short := counts < size).any():
            log.warn(
                f"Zeta leaves out {listing(texts['id'].iloc[own[short]], 3)}, with fewer words than "
                f"zeta.slice_words={size}. Set it to null for a slice that fits."
            )
        slices = int(found.slices.sum())
        sides.append(
            names
            | {
                "side": role,
                "group": side.groups[0] if len(side.groups) == 1 else "",
                "imitations": (texts["generator"].iloc[own] != "").all(),
                "works": len(found.works),
                "slice_words": size,
                "slices": slices,
                "words_used": slices * size / counts.sum(),
            }
        )
    table = zeta_table(sliced[0], sliced[1], words.terms, options)
    return {"zeta": table.assign(**names)[[*names, *table.columns]], "zeta_sides": pd.DataFrame(sides)}


def _explain_skip(pair: Pair, lengths: list[np.ndarray], options: ZetaOptions, log: Log) -> None:
    fitting = fitting_slice(lengths)
    reason = f"a side has under two slices of {options.slice_words:,} words" if options.slice_words else ""
    remedy = f"Set zeta.slice_words={fitting}." if fitting else "Add longer texts."
    log.warn(
        f"Zeta was skipped for {pair[0].name} against {pair[1].name}: "
        f"{reason or 'the texts are too short or too few to cut into slices'}. {remedy}"
    )


ANALYSIS = Analysis("zeta", Subject.TEXTS, run, check, options={"zeta": ZetaOptions}, called_for=_names_sides)
