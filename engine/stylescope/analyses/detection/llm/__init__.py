"""A person, or an LLM?"""

import math
from dataclasses import asdict

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis as Analysis
from stylescope.analyses import Tables
from stylescope.analyses.detection.llm.evidence import Evidence
from stylescope.analyses.detection.llm.judge import Claim, Judge
from stylescope.analyses.detection.llm.known import LEAST_PASSAGES, known_passages, usable_passages
from stylescope.analyses.detection.llm.language_model import LanguageModel
from stylescope.analyses.detection.llm.measures import measure
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.analyses.detection.wording import EVIDENCE as EVIDENCE
from stylescope.corpus import Corpus as Corpus
from stylescope.corpus.ties import find_copies
from stylescope.corpus.ties import overlap_numbers as overlap_numbers
from stylescope.report import Subject as Subject
from stylescope.runtime.errors import InputError, listing
from stylescope.text.passages import cut
from stylescope.workspace import Workspace

_NO_FOLD = -1
_LEAST_TAIL = 0.1  # of a passage
_MOST_OF_ONE, _MOST_OF_ALL = 3000, 60_000  # passages to learn from: one author's, and all authors'


def weigh_signs(texts: pd.DataFrame, known: pd.DataFrame, work: Workspace) -> Tables:
    """Return the tables on the signs of an LLM. `detection` is indexed as `texts`.

    `texts` has `id`, levelled `text`, `words`, `author`, and as `held_out` the units that must not vouch for
    it. `known` has the corpus's `id`, `author`, `generator`, `work`, `text`, `unit` and `overlap`.
    """
    config, log, model = work.options(DetectConfig), work.log, None
    if config.weights.predictability and len(texts):
        model = LanguageModel.find(config.language_model)
    least_words = LEAST_PASSAGES * config.passage_words
    known = known if config.learn else known[known["generator"] == ""]
    known = usable_passages(known_passages(known, config.passage_words, config.seed, log), least_words, log)
    authors = sorted(known.loc[known["generator"] == "", "author"].unique())
    if not authors:
        raise InputError(
            f"No author of '{work.corpus.name}' has over {least_words:,} words of genuine text, "
            "which is too little to show a range. Add texts, and check with `stylescope inspect` that they "
            "are grouped by author."
        )
    weighted = [kind for kind, weight in asdict(config.weights).items() if weight]
    if weighted == ["impostors"] and len(authors) < 2:
        raise InputError("weights.impostors needs a second author in the corpus. Set another weight too.")
    work.record["corpus"]["generators"] = sorted(set(known["generator"]) - {""})
    lengths = [max(length for length in config.lengths if length <= words) for words in texts["words"]]
    texts = texts.assign(passage_words=lengths, work=texts.get("work", ""), reason="")
    texts.loc[~texts["author"].isin(["", *authors]), "reason"] = (
        f"the corpus has under {least_words:,} words by " + texts["author"]
    )
    texts, claims = _claims(texts, known, work)
    tables = {"detection": pd.DataFrame(columns=["verdict", "reason", "llm", "llm_reason"])}
    if claims:
        measures = measure(pd.concat(claim.evidence.rows[claim.rows] for claim in claims), model, work)
        parts = [Judge(claim, measures, config).tables() for claim in claims]
        tables = {name: pd.concat(part[name] for part in parts) for name in parts[0]}
    table = texts[["author", "nearest", "in_corpus", "passage_words"]].join(tables["detection"])
    tables["detection"] = table.fillna(
        {"reason": texts["reason"], "llm": "no", "llm_reason": texts["reason"]}
    )
    _warn_of_limits(tables, work)
    return tables


def _claims(texts: pd.DataFrame, known: pd.DataFrame, work: Workspace) -> tuple[pd.DataFrame, list[Claim]]:
    """Return the texts with their `nearest` author, and the claims. An unclaimed text goes to its nearest."""
    judged = texts["reason"] == ""
    passages = questioned_passages(texts[judged], known)
    texts = texts.assign(in_corpus=passages.groupby("number")["copied"].mean(), nearest="")
    most = min(_MOST_OF_ONE, _MOST_OF_ALL // known["author"].nunique())
    known = known[known["turn"] < max(most, work.options(DetectConfig).sample_size)]
    evidence = {}
    with work.log.stage("Finding the nearest authors"):
        for length, alike in passages.groupby(passages["number"].map(texts["passage_words"])):
            evidence[length] = Evidence(known, alike, int(length), work)
            texts.update(evidence[length].nearest_authors().rename("nearest"))
    texts["author"] = texts["author"].mask(texts["author"] == "", texts["nearest"])
    groups = texts[judged].groupby(["passage_words", "author"])
    return texts, [Claim(str(author), claimed, evidence[length]) for (length, author), claimed in groups]


def questioned_passages(texts: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Return the passages of these texts, each with its text's `number` and its `start` in words.

    One that is `copied` from the corpus, or whose work the corpus has, gets that work's `fold`.
    """
    genuine = known[(known["generator"] == "") & known["by_work"] & (known["work"] != "")]
    folds = genuine.groupby(["author", "work"])["fold"].first().to_dict()
    rows = [
        (number, start, passage, folds.get((text["author"], text["work"]), _NO_FOLD))
        for number, text in texts.iterrows()
        for start, passage in cut(text["text"], text["passage_words"], _LEAST_TAIL)
    ]
    passages = pd.DataFrame(rows, columns=["number", "start", "text", "fold"])
    originals = find_copies(passages["text"].tolist(), known["text"])
    copied = originals >= 0
    return passages.assign(
        copied=copied, fold=np.where(copied, known["fold"].iloc[originals], passages["fold"])
    )


def _warn_of_limits(tables: Tables, work: Workspace) -> None:
    config, log = work.options(DetectConfig), work.log
    if "detection_ranges" not in tables:
        return
    ranges = tables["detection_ranges"].drop_duplicates("author")
    single = ranges.loc[ranges["held_out"] == "parts", "author"]
    if len(single):
        log.warn(
            f"The corpus has one work by {listing(single)}, or nearly, or names none, so parts were held out "
            "in place of whole works. Text from another book will be accused more often than "
            "false_accusations says. Add a second work, or a `work` column."
        )
    for row in ranges[ranges["threshold"].isna()].to_dict("records"):
        log.warn(
            f"'{row['author']}' has {row['passages']} passages, too few to hold false accusations to "
            f"{config.false_accusations:g}, so those texts are scored but undecided. Give about "
            f"{config.passage_words / config.false_accusations:,.0f} words or more, or set "
            f"false_accusations={math.ceil(1000 * row['least_p']) / 1000:g}."
        )
    default_model = config.weights.predictability and config.language_model == DetectConfig.language_model
    if default_model and work.language != "en":
        log.note(
            f"The language model was trained mostly on English, so it tells less in '{work.language}'. For "
            "one that knows the language, set language_model=."
        )
