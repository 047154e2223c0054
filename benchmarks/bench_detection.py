"""How well `detect` tells imitations from genuine texts, with whole books held out.

    python benchmarks/bench_detection.py DATA [--only NAME]... [--generated CORPUS] [--imitations N]

DATA holds austen-dickens, novels-en, novels-fr, stylogen and british-fiction. CORPUS is what
`stylescope generate` made of novels-en. Every score and verdict comes from `detect_imitations`. The
exit status is 1 if a target on austen-dickens is missed.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import detection_data as data
from stylescope import detect_imitations
from stylescope.analyses.detection.settings import Weights
from stylescope.analyses.detection.verdicts import VERDICTS
from stylescope.runtime.paths import default_cache

GENUINE, RIVAL, STRANGER = "genuine", "another human, in the corpus", "another human, not in it"
UNSEEN, SEEN = "no imitation seen", "imitations seen"
LENGTHS = ((100, 150), (1000, 20))
Trials = Iterator[pd.DataFrame]


def trial(
    options: argparse.Namespace,
    setting: str,
    corpus: pd.DataFrame,
    asked: dict[str, pd.DataFrame],
    **keys: Any,
) -> pd.DataFrame:
    """One run. It is told each questioned text and its claimed author, and nothing else."""
    texts = pd.concat(asked, names=["kind", None]).reset_index(level="kind").reset_index(drop=True)
    keys.setdefault("weights", {"embedding": 1e-9})  # measured for the table of evidence, but not counted
    results = detect_imitations(corpus, texts[["text", "author"]], cache=options.cache, **keys)
    return results.tables["detection"].assign(setting=setting, kind=texts["kind"])


def book_folds(books: pd.DataFrame) -> pd.Series:
    """Fold i has each author's i-th book."""
    return books.groupby("author")["work"].rank(method="dense").astype(int) - 1


def swapped(texts: pd.DataFrame, authors: pd.Series) -> pd.DataFrame:
    """Claimed for the other of two authors."""
    first, second = authors.unique()
    return texts.assign(author=texts["author"].map({first: second, second: first}))


def austen_dickens(options: argparse.Namespace) -> Trials:
    """Each run holds out a book by each author and, where it sees imitations, the topics that it is asked."""
    table = data.austen_dickens(options.data)
    books = table[table["generator"] == ""]
    styled = table[(table["generator"] != "") & (table["author"] != "")]
    genuine, imitations = data.passages(books, 50), data.openings(styled, options.imitations)
    plain = data.openings(table[table["author"] == ""], 30)
    plain["author"] = np.resize(books["author"].unique(), len(plain))
    topics = {topic: place % 5 for place, topic in enumerate(sorted(styled["work"].unique()))}
    for fold in range(5):
        corpus, held_out = books[book_folds(books) != fold], genuine[book_folds(genuine) == fold]
        asked = {
            GENUINE: held_out,
            "Gemini, imitating": imitations[imitations["work"].map(topics) == fold],
            "Gemini, in its own style": plain[fold::5],
            RIVAL: swapped(held_out, books["author"]),
        }
        yield trial(options, UNSEEN, corpus, asked)
        taught = pd.concat([corpus, styled[styled["work"].map(topics) != fold]])
        yield trial(options, SEEN, taught, asked)
    for author in books["author"].unique():
        asked = {STRANGER: genuine[genuine["author"] != author].assign(author=author)}
        for setting, known in ((UNSEEN, corpus), (SEEN, taught)):
            yield trial(options, setting, known[known["author"] == author], asked)


def novels_en(options: argparse.Namespace) -> Trials:
    """All is claimed for Hemingway: with a book of Shelley's held out, she would have one work left."""
    books = data.folder(options.data / "novels-en")
    keys = {"calibration_passages": 100, "author": "Hemingway"}
    own = books["author"] == "Hemingway"
    genuine, shelley = data.passages(books[own], 34), data.passages(books[~own], 16)
    for fold in range(4):
        asked = {GENUINE: genuine[book_folds(genuine) == fold], RIVAL: shelley[book_folds(shelley) == fold]}
        yield trial(options, UNSEEN, books[book_folds(books) != fold], asked, **keys)
    yield trial(options, UNSEEN, books[own], {STRANGER: shelley}, **keys)
    if options.generated:
        made = data.folder(options.generated).query("generator != '' and author != 'Shelley'")
        yield trial(
            options, UNSEEN, books, {"generated, 75 words": data.openings(made, len(made), 75)}, **keys
        )


def french(options: argparse.Namespace) -> Trials:
    """Proust has one work, so its last three tenths stand in for an unseen book."""
    books = data.folder(options.data / "novels-fr")
    swann = data.passages(books[books["author"] == "Proust"], 10**6)
    place = swann["id"].str.split("#").str[1].astype(int)
    early, others = place < 0.7 * len(swann), data.middles(books[books["author"] != "Proust"], 200_000)
    rivals = others[(others["author"] != "Maupassant") & (book_folds(others) == 0)]
    corpus = pd.concat([swann.loc[place[early].sort_values().index], rivals])
    imitations = data.proust_imitations(options.data)
    drawn = dict(list(data.openings(imitations, 15).groupby("generator")))
    humans = {
        GENUINE: swann[~early][:40],
        RIVAL: data.passages(others[(others["author"] != "Maupassant") & (book_folds(others) == 1)], 5),
        STRANGER: data.passages(others[others["author"] == "Maupassant"], 5),
    }
    humans = {kind: texts.assign(author="Proust") for kind, texts in humans.items()}
    yield trial(options, UNSEEN, corpus, humans | drawn, calibration_passages=100)
    for llm, texts in drawn.items():
        # All three rewrote the same texts, so those that are asked are not learnt from either.
        known = imitations[(imitations["generator"] != llm) & ~imitations["work"].isin(texts["work"])]
        asked = humans | {llm: texts}
        yield trial(
            options, "the two other LLMs seen", pd.concat([corpus, known]), asked, calibration_passages=100
        )


def british_fiction(options: argparse.Namespace) -> Trials:
    """Humans alone, at three lengths. It does without the models, so as to afford some 3,000 passages."""
    books = data.middles(data.folder(options.data / "british-fiction"), 200_000)
    works = books.groupby("author")["work"].transform("size")
    corpus = books[(works >= 3) & (book_folds(books) > 0)]
    held_out = books[(works >= 3) & (book_folds(books) == 0)]
    authors, asked = list(corpus["author"].unique()), {}
    for words, each in ((100, 50), (500, 10), (2000, 4)):
        texts = data.stretches(held_out, each, words)
        strangers = data.stretches(books[works < 3].drop_duplicates("author"), each // 2, words)
        asked[f"{GENUINE}, {words:,} words"] = texts
        following = dict(zip(authors, np.roll(authors, 1), strict=True))
        asked[f"{RIVAL}, {words:,} words"] = texts.assign(author=texts["author"].map(following))
        asked[f"{STRANGER}, {words:,} words"] = strangers.assign(author=np.resize(authors, len(strangers)))
    yield trial(options, UNSEEN, corpus, dict(sorted(asked.items())), weights={"predictability": 0})


def hard_cases(options: argparse.Namespace) -> Trials:
    """An author with one work; and long texts by unlike humans and by an LLM. Also without the models."""
    books, table = data.folder(options.data / "novels-en"), data.austen_dickens(options.data)
    shelley, keys = books[books["author"] == "Shelley"], {"weights": {"predictability": 0}}
    asked = {f"{GENUINE}, {words:,} words": data.stretches(shelley[1:], n, words) for words, n in LENGTHS}
    yield trial(options, "one work by Shelley", shelley[:1], asked, **keys)

    austen = table[table["author"].str.contains("Austen")]
    paragraphs = data.openings(austen[austen["generator"] != ""], 100)
    joined = paragraphs.groupby(np.arange(len(paragraphs)) // 10).agg({"text": " ".join, "author": "first"})
    asked = {
        f"{STRANGER}: Shelley, 1,000 words": data.stretches(shelley, 10, 1000),
        "Gemini, 1,000 words": joined,
    }
    yield trial(options, "as Austen", austen[austen["generator"] == ""], asked, author="Austen", **keys)


def auc(genuine: pd.Series, others: pd.Series) -> float:
    return roc_auc_score([0] * len(genuine) + [1] * len(others), pd.concat([genuine, others]))


def is_llm(kinds: pd.Series) -> pd.Series:
    return ~kinds.str.startswith((GENUINE, RIVAL, STRANGER))


def verdicts(found: pd.DataFrame) -> pd.DataFrame:
    """`caught` is the share over the score that at most 1% of the genuine questioned texts pass."""
    rows = {}
    for (setting, kind), texts in found.groupby(["setting", "kind"], sort=False):
        row = {"texts": len(texts), "AUC": np.nan, "caught": np.nan}
        genuine = found.loc[(found["setting"] == setting) & (found["kind"] == GENUINE), "score"]
        if is_llm(texts["kind"]).all() and len(genuine):
            limit = np.sort(genuine)[-(len(genuine) // 100 + 1)]
            row |= {"AUC": auc(genuine, texts["score"]), "caught": (texts["score"] > limit).mean()}
        rows[setting, kind] = row | {verdict: (texts["verdict"] == verdict).mean() for verdict in VERDICTS}
    return (
        pd.DataFrame(rows).T.astype({"texts": int}).sort_index(level=0, sort_remaining=False, ascending=False)
    )


def ablation(found: pd.DataFrame) -> pd.DataFrame:
    """AUC with no imitation seen: each kind alone, and the score without it or, if unweighted, with it."""
    found = found[(found["setting"] == UNSEEN) & ~found["kind"].str.contains("own style")]
    weights, llm = pd.Series(asdict(Weights())), is_llm(found["kind"])
    z = found[weights.index]

    def of(scores: pd.Series) -> float:
        return auc(scores[found["kind"] == GENUINE], scores[llm])

    rows = {"all": {"weight": np.nan, "alone": of(z @ weights)}}
    for kind, weight in weights.items():
        changed = z @ pd.Series(weights.to_dict() | {kind: float(not weight)})
        rows[kind] = {"weight": weight, "alone": of(z[kind]), "left out" if weight else "added": of(changed)}
    return pd.DataFrame(rows).T


def targets_met(table: pd.DataFrame) -> bool:
    imitations = "Gemini, imitating"
    targets = [
        ("AUC with no imitation seen", table.at[(UNSEEN, imitations), "AUC"], 0.90, 1),
        ("Caught at 1% with imitations seen", table.at[(SEEN, imitations), "caught"], 0.99, 1),
        ("Called imitations with imitations seen", table.at[(SEEN, imitations), "imitation"], 0.99, 1),
        *(
            (f"Genuine texts accused, {name}", table.at[(name, GENUINE), "imitation"], 0, 0.02)
            for name in (UNSEEN, SEEN)
        ),
    ]
    for name, value, least, most in targets:
        target = f"at least {least}" if least else f"at most {most}"
        print(f"{name}: {value:.3f} ({target}: {'met' if least <= value <= most else 'MISSED'})")
    return all(least <= value <= most for _, value, least, most in targets)


CORPORA = {
    "austen-dickens": austen_dickens,
    "novels-en": novels_en,
    "french": french,
    "british-fiction": british_fiction,
    "hard-cases": hard_cases,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=CORPORA)
    parser.add_argument("--generated", type=Path)
    parser.add_argument(
        "--imitations", type=int, default=100, help="of each of Austen and Dickens, up to 250"
    )
    parser.add_argument("--cache", default=str(default_cache()))
    parser.add_argument("--save", type=Path, help="a folder for every text's row")
    options, met = parser.parse_args(), True
    for name in options.only or CORPORA:
        start = time.process_time()
        found = pd.concat(CORPORA[name](options), ignore_index=True)
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            found.to_csv(options.save / f"{name}.csv", index=False)
        print(f"\n{name} ({time.process_time() - start:.0f} CPU-seconds)\n")
        tables = [verdicts(found), *([ablation(found)] if "predictability" in found else [])]
        for table in tables:
            print(table.to_string(float_format="{:.3f}".format, na_rep=""), end="\n\n", flush=True)
        if name == "austen-dickens":
            met = targets_met(tables[0])
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
