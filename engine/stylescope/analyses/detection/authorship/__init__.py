"""This author, or another person? Likelihood ratios from common words and their patterns."""

import numpy as np
import pandas as pd

from stylescope.analyses import Tables
from stylescope.analyses.detection.authorship.along import LONG, along, other_hands, window_words
from stylescope.analyses.detection.authorship.blocks import run_means
from stylescope.analyses.detection.authorship.candidates import rank
from stylescope.analyses.detection.authorship.known import Known
from stylescope.analyses.detection.authorship.markers import Markers
from stylescope.analyses.detection.authorship.scoring import Scales, whole_texts
from stylescope.analyses.detection.authorship.self_test import self_test
from stylescope.analyses.detection.authorship.words import TellingWords
from stylescope.methods.likelihood import strength
from stylescope.text.passages import first_words
from stylescope.text.streams import Stream

_EXCERPT_WORDS = 150
_AUTHOR_COLUMNS = ["author", "nearest", "runner_up", "unweighed", "other_hand", "candidate"]


def weigh_authors(texts: pd.DataFrame, stream: Stream, known: Known, markers: Markers, seed: int) -> Tables:
    """Return the evidence on texts, of which `stream` has the tokens. The corpus has two or more authors.

    A text has an `id`, its levelled `text`, its length in `words`, its claimed `author` or "", and the units
    to be `held_out`. The table `detection` is indexed as the texts are.
    """
    scales, authors = Scales(known, markers, seed), pd.Index(known.authors)
    numbered = texts.assign(author=authors.get_indexer(texts["author"])).reset_index(drop=True)
    summary, candidates, words = _whole(numbered, stream, scales, TellingWords(known, markers, stream))
    tables = {
        "detection_candidates": candidates.sort_values(["number", "rank"]),
        "detection_words": words.sort_values(["number", "weight"], ascending=[True, False]),
        "detection_excerpts": numbered[["id"]].assign(text=numbered["text"].map(_opening)),
        "detection_self_test": _self_tests(summary, scales),
    }
    long = numbered[(numbered["words"] >= LONG) & summary["log10_lr"].notna()]
    summary["other_hand"] = -1
    if len(long):
        long_stream = stream.take(numbered.index.isin(long.index))
        tables["detection_along"] = _along(long.assign(author=summary["author"]), long_stream, scales)
        found = other_hands(tables["detection_along"], summary["author"])
        summary["other_hand"] = found.reindex(summary.index, fill_value=-1)

    summary["strength"] = summary["log10_lr"].map(strength)
    summary["calibrated_words"] = summary.pop("size") * summary.pop("run")
    tables["detection"] = summary.set_axis(texts.index)
    names = np.array([*known.authors, ""], object)
    for table in tables.values():
        for column in table.columns.intersection(_AUTHOR_COLUMNS):
            table[column] = names[table[column]]
        if "number" in table:
            table.insert(0, "id", texts["id"].to_numpy()[table.pop("number")])
    return tables


def _whole(
    texts: pd.DataFrame, stream: Stream, scales: Scales, telling: TellingWords
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return each text's summary, candidates and words. Texts that need the same model go together."""
    summaries, candidates, words = [], [], []
    sizes = scales.sizes(texts["words"].to_numpy(), texts["author"].to_numpy())
    for size in np.unique(sizes).tolist():
        scale, numbers = scales[size], np.flatnonzero(sizes == size)
        blocks, claimed = scale.cut(stream.take(sizes == size)), texts["author"].to_numpy()[numbers]
        needs = texts.loc[numbers, ["held_out"]].assign(
            run=np.minimum(blocks.counts, scale.trials.longest_run)
        )
        for (held_out, run), alike in needs.groupby(["held_out", "run"]).indices.items():
            model = scale.model(held_out)
            for batch, scores in whole_texts(model, blocks, alike, run):
                summary, ranked = rank(numbers[batch], scores, claimed[batch], scale.calibration(run))
                summaries.append(summary.assign(size=size, run=run))
                candidates.append(ranked)
                scored, authors = summary["log10_lr"].notna().to_numpy(), summary["author"].to_numpy()
                batch = batch[scored]
                means = run_means(blocks.firsts[batch], blocks.counts[batch], blocks.roots.shape[0])
                words.append(telling.table(model, means @ blocks.roots, numbers[batch], authors[scored]))
    return pd.concat(summaries).sort_index(), pd.concat(candidates), pd.concat(words)


def _along(texts: pd.DataFrame, stream: Stream, scales: Scales) -> pd.DataFrame:
    sizes = scales.sizes(window_words(texts["words"].to_numpy()), texts["author"].to_numpy())
    tables = []
    for size in np.unique(sizes).tolist():
        scale, chosen = scales[size], texts[sizes == size]
        blocks = scale.cut(stream.take(sizes == size))
        for held_out, places in chosen.groupby("held_out").indices.items():
            model = scale.model(held_out)
            tables += [along(scale, model, blocks, place, chosen.iloc[place]) for place in places]
    return pd.concat(tables).sort_values("number", kind="stable")


def _opening(text: str) -> str:
    return first_words(text, _EXCERPT_WORDS)


def _self_tests(summary: pd.DataFrame, scales: Scales) -> pd.DataFrame:
    """Return the self-test at each length that a text was judged at."""
    lengths = summary[["size", "run"]].drop_duplicates().sort_values(["size", "run"]).to_numpy()
    return pd.DataFrame(
        {"calibrated_words": size * run, **row}
        for size, run in lengths
        for row in self_test(scales[size].cases[run], scales.known.one_work)
    )
