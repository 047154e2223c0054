"""Delta on the most frequent words, by text, work and group (Mikros 2025, section 4.1)."""

from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Skip, Tables, TextFile
from stylescope.analyses.delta import newick, stylo
from stylescope.analyses.delta.options import FEWEST_TEXTS, DeltaOptions
from stylescope.analyses.delta.passages import like_passages, like_samples
from stylescope.analyses.delta.raw_counts import with_lengths
from stylescope.analyses.delta.tables import Counted, delta_tables
from stylescope.corpus.apostrophes import report_apostrophes
from stylescope.corpus.ties import overlap_numbers
from stylescope.report import Subject
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.counts import Counts, count_pooled, count_words
from stylescope.text.fitness import UNSEGMENTED
from stylescope.text.lazy import each
from stylescope.text.sequences import count_sequences, number_words
from stylescope.text.words import WordRule
from stylescope.workspace import View, Workspace


def check(work: Workspace) -> Skip | None:
    written = work.texts.written.sum()
    if written >= FEWEST_TEXTS or work.options(DeltaOptions).frequencies:
        return None
    return Skip(f"it needs three texts, and {written} can be read. Add texts, or set chunk_words.")


def run(work: Workspace, earlier: Tables) -> Tables:
    options, corpus_options = work.options(DeltaOptions), work.settings.corpus
    view, pooled = _texts_to_compare(work), None
    if not options.frequencies and view.unsegmented.any():
        texts = listing(view.table["id"][view.unsegmented], 3)
        work.log.warn(f"Delta was skipped because of {texts}: {UNSEGMENTED}.")
        return {}
    sampled = len(view) < len(work.texts)
    counts = _counts(work, view, work.log)
    # Delta is cheap, and steadier on whole works. So a sample that nobody asked for is not pooled.
    unsampled = corpus_options.sample == "auto" and not options.frequencies and not work.given.sample
    work.record["delta_pools_sample"] = bool(work.corpus.sample) and not (unsampled and options.pooled)
    if options.pooled and work.corpus.sample and unsampled:
        work.log.note("Delta by work and by group uses every text, not only the sample.")
        pooled = _pool(work, work.chunks.table)
    elif options.pooled and sampled:
        pooled = _pool(work, work.texts.table)
    if options.word_rule == "stylo" and not options.frequencies:
        report_apostrophes(view.table, "delta", work.log)
    labels = view.table[["id", "group", "work"]].rename(columns={"id": "name"})
    labels["overlap"] = overlap_numbers(view.table, view.overlaps)
    by_text = Counted(labels.assign(unit=work.design.units[view.rows]), counts, sampled)
    if not work.settings.equal_lengths or options.frequencies:
        return delta_tables(by_text, options, work.backend, work.log, pooled)
    by_text = replace(by_text, passages=_passage_counts(work, view))
    return delta_tables(by_text, options, work.backend, work.log, pooled, partial(_work_counts, work))


def _work_counts(work: Workspace, counts: Counts, works: pd.DataFrame) -> Counts:
    """Return the works' counts, sampled down to like lengths if need be."""
    samples = like_samples(counts, works)
    if samples is not counts:
        words = work.record["delta_work_words"] = int(np.median(samples.totals))
        work.log.note(
            f"The groups' works differ in length, so Delta by work compares random samples of about "
            f"{words:,} of their words. For whole works, set equal_lengths=false."
        )
    return samples


def _passage_counts(work: Workspace, view: View) -> Counts | None:
    """Return the counts of passages of like lengths, or None if the texts can be compared as they are."""
    passages = like_passages(view)
    if passages is view:
        return None
    words = work.record["delta_passage_words"] = int(np.median(passages.lengths[passages.lengths > 0]))
    work.log.note(
        f"The groups' texts differ in length, so Delta by text compares passages of about {words:,} words. "
        "For whole texts, as in stylo, set equal_lengths=false."
    )
    return _counts(work, passages, Log())


def _texts_to_compare(work: Workspace) -> View:
    options, texts = work.options(DeltaOptions), work.texts
    if not work.is_large(texts) or options.frequencies or len(texts) <= options.max_texts:
        return texts
    rows = texts.sampler.texts(options.max_texts)
    work.record_sampling(
        "delta",
        f"Delta between single texts uses {len(rows):,} of the {len(texts):,} texts, drawn at random and "
        "evenly from the groups; by work and by group it counts every text.",
        "There is no delta.csv. Raise delta.max_texts for a larger sample.",
        texts=len(rows),
        of=len(texts),
        used_for="Delta between single texts",
    )
    return texts.take(rows)


def _counts(work: Workspace, view: View, log: Log) -> Counts:
    """Return the counts that Delta compares: those of stylo's table, of n-grams or of words."""
    options, encoding = work.options(DeltaOptions), work.settings.corpus.encoding
    if options.frequencies:
        counts = stylo.read_frequencies(options.frequencies, list(view.table["id"]), encoding, log)
        counts = with_lengths(counts, options.table, view, options.frequencies, log)
    elif not options.single_words:
        counts = _count_ngrams(work, view.table)
    elif (rule := _word_rule(work)) != "letters" or options.keep_case:
        with log.stage("Counting words"):
            counts = count_words(
                each(view.table["text"]), work.backend, keep_case=options.keep_case, rule=rule
            )
    else:
        counts = view.counts
    return stylo.apply_wordlist(options, counts, encoding, log) if options.wordlist else counts


def _word_rule(work: Workspace) -> WordRule:
    """Return the rule that is named, or else the one that a word list calls for."""
    options = work.options(DeltaOptions)
    if options.word_rule != "auto":
        return cast(WordRule, options.word_rule)
    return stylo.word_rule(stylo.read_wordlist(options, work.settings.corpus.encoding))


def _count_ngrams(work: Workspace, table: pd.DataFrame) -> Counts:
    options = work.options(DeltaOptions)
    with work.log.stage("Counting n-grams"):
        words = number_words(each(table["text"]), keep_case=options.keep_case, rule=_word_rule(work))
        return count_sequences(words, options.ngram, characters=options.features == "characters")


def _pool(work: Workspace, table: pd.DataFrame) -> Counted:
    """Return the works of a large corpus, or its groups if the works are too many, with their words."""
    labels, options = table[["group", "work"]], work.options(DeltaOptions)
    works = len(labels.drop_duplicates())
    if works > options.max_texts:
        labels = labels.assign(work="")
        if len(work.design.groups) < works < len(table):
            work.log.note(
                f"Delta by work was skipped: it compares up to {options.max_texts:,} works "
                f"(delta.max_texts), and the corpus has {works:,}."
            )
    pools = labels.groupby(["group", "work"], sort=False)
    codes = pools.ngroup().to_numpy()
    if options.single_words:
        with work.log.stage("Counting words"):
            counts = count_pooled(
                each(table["text"]), codes, work.backend, keep_case=options.keep_case, rule=_word_rule(work)
            )
    else:
        counts = _count_ngrams(work, table).pool(codes)
    if options.wordlist:  # The user has heard of the list's faults already.
        counts = stylo.apply_wordlist(options, counts, work.settings.corpus.encoding, Log())
    sizes = pools.size().reset_index(name="texts")
    return Counted(sizes.assign(overlap=overlap_numbers(sizes.assign(id=""), work.texts.overlaps)), counts)


ANALYSIS = Analysis(
    "delta",
    Subject.TEXTS,
    run,
    check,
    options={"delta": DeltaOptions},
    text_files={
        "table_with_frequencies": TextFile(stylo.write_frequencies, stylo.load_frequencies),
        "wordlist": TextFile(stylo.write_wordlist, stylo.load_wordlist),
        "delta_consensus_tree": TextFile(newick.write, newick.load, suffix="nwk"),
    },
)
