"""How well `detect` tells an author from other people, at its default settings.

    python benchmarks/bench_authorship.py DATA [--only NAME]...

DATA is the outside data of docs/development.md. The method was chosen on half of PAN's problems (the first
two of every four), and on passages of each British novelist's first book by title. What an unclaimed text
needs was raised after a look at `other_genres`. No other text that is questioned here had a part in a choice.
A whole run writes results/authorship.json, and exits with 1 on a miss.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from stylescope import detect_imitations, load_corpus
from stylescope.analyses.detection.verdicts import VERDICTS

RESULTS = Path(__file__).with_name("results") / "authorship.json"
LENGTHS = (100, 500, 2000)
Rows = Iterator[dict]


def judge(corpus: object, questioned: object, **settings: str) -> pd.DataFrame:
    return detect_imitations(corpus, questioned, cache=None, **settings).tables["detection"]


def books(folder: Path) -> pd.DataFrame:
    """The texts of a folder, each with its `place` among its author's."""
    table = load_corpus(folder).table[["id", "text", "author", "work"]]
    return table.assign(place=table.groupby("author").cumcount())


def passages(texts: pd.DataFrame, each: int, lengths: tuple[int, ...] = LENGTHS) -> pd.DataFrame:
    """So many passages of each length from each book, evenly spread, with their true `writer`."""
    rows = []
    for author, text in zip(texts["author"], texts["text"], strict=True):
        words = text.split()
        for length in lengths:
            count = min(each, len(words) // length)
            starts = (np.arange(count) + 0.5) * (len(words) - length) // max(count, 1)
            rows += [(author, length, " ".join(words[at : at + length])) for at in starts.astype(int)]
    return pd.DataFrame(rows, columns=["writer", "length", "text"])


def claims(corpus: pd.DataFrame, asked: pd.DataFrame) -> pd.DataFrame:
    """The verdicts on each passage, claimed for its writer, for another author, and for nobody."""
    authors = list(corpus["author"].unique())
    inside, outside = asked[asked["writer"].isin(authors)], asked[~asked["writer"].isin(authors)]
    steps = 1 + np.arange(len(inside)) % (len(authors) - 1)
    rivals = np.array(authors)[(pd.Index(authors).get_indexer(inside["writer"]) + steps) % len(authors)]
    kinds = [
        inside.assign(kind="genuine", author=inside["writer"]),
        inside.assign(kind="rival", author=rivals),
        outside.assign(kind="stranger", author=np.resize(authors, len(outside))),
        outside.assign(kind="stranger, unclaimed", author=""),
    ]
    return judge(corpus.drop(columns="place"), pd.concat(kinds, ignore_index=True))


def quality(ratios: pd.Series, genuine: pd.Series) -> dict:
    """AUC and Cllr. A text that was not scored counts as no evidence."""
    ratios = 10 ** ratios.fillna(0)
    cost = np.log2(1 + 1 / ratios[genuine]).mean() + np.log2(1 + ratios[~genuine]).mean()
    return {"auc": roc_auc_score(genuine, ratios), "cllr": cost / 2}


def shares(texts: pd.DataFrame) -> dict:
    return {"texts": len(texts)} | {verdict: (texts["verdict"] == verdict).mean() for verdict in VERDICTS}


def by_length(name: str, runs: list[pd.DataFrame]) -> Rows:
    """A row for each length and kind. That of the genuine texts has their AUC against the strangers'."""
    for length, texts in pd.concat(runs, ignore_index=True).groupby("length"):
        for kind, own in texts.groupby("kind"):
            row = {"corpus": name, "words": int(length), "kind": kind} | shares(own)
            if kind == "genuine":
                row["nearest_right"] = (own["nearest"] == own["writer"]).mean()
                both = texts[texts["kind"].isin(["genuine", "stranger"])]
                if len(both) > len(own):
                    row |= quality(both["log10_lr"], both["kind"] == "genuine")
            yield row


def federalist(data: Path) -> Rows:
    for author in ("Hamilton", "Madison"):
        table = judge(data / "federalist/known", data / "federalist/questioned", author=author)
        disputed = table[table["id"].str.startswith("disputed")]
        right = (disputed["nearest"] == "Madison").mean()
        yield {"corpus": "federalist", "kind": f"claimed for {author}", "nearest_right": right} | shares(
            disputed
        )


def pan(data: Path) -> Rows:
    """Each set's known texts are the corpus, a problem to an author. The answers only score the result."""
    for folder in sorted((data / "pan14-verification").iterdir()):
        table = judge(folder, folder).sort_values("id", ignore_index=True)
        truth = dict(map(str.split, (folder / "truth.txt").read_text("utf-8-sig").strip().splitlines()))
        same = table["id"].str.partition("/")[0].map(truth) == "Y"
        for part, chosen in (("all", table.index >= 0), ("held out", table.index % 4 >= 2)):
            found = quality(table["log10_lr"][chosen], same[chosen])
            yield {"corpus": folder.name, "kind": part, "texts": int(chosen.sum())} | found
        for kind, chosen in (("genuine", same), ("stranger", ~same)):
            yield {"corpus": folder.name, "kind": kind} | shares(table[chosen])


def british_fiction(data: Path) -> Rows:
    """Each run lacks a quarter of the authors, and the second or the last book of each of the rest."""
    novels, runs = books(data / "british-fiction"), []
    authors, last = novels["author"].unique(), novels.groupby("author")["place"].transform("max")
    for fold in range(4):
        outside = novels["author"].isin(authors[fold::4])
        held_out = (novels["place"] == (last if fold % 2 else 1)) & (last > 0)
        asked = novels[held_out | (outside & ((novels["place"] > 0) | (last == 0)))]
        runs.append(claims(novels[~outside & ~held_out], passages(asked, 20)))
    yield from by_length("british-fiction", runs)


def few_authors(data: Path) -> Rows:
    """Two or three authors, with two books each or with one. The other novelists are the strangers."""
    novels, random = books(data / "british-fiction"), np.random.default_rng(0)
    last = novels["place"] == novels.groupby("author")["place"].transform("max")
    asked = passages(novels[last & (novels["place"] > 0)], 6, (500, 2000))
    for count, works in ((2, 2), (3, 2), (3, 1)):
        runs, eligible = [], novels.loc[novels["place"] == works, "author"]
        for _ in range(4):
            chosen = novels["author"].isin(random.choice(eligible, count, replace=False))
            runs.append(claims(novels[chosen & (novels["place"] < works)], asked))
        yield from by_length(f"{count} authors, {works} a head", runs)


def other_languages(data: Path) -> Rows:
    """French novelists known by one book, and German ones by two or one. Each author is left out once."""
    for name, folder in (("French", "novels-fr"), ("German", "pydelta-expected/corpus3")):
        novels = books(data / folder)
        last = novels.groupby("author")["place"].transform("max")
        held_out = (novels["place"] == last) & (last > 0)
        runs = [
            claims(novels[~held_out & ~outside], passages(novels[held_out | outside], 12, (500, 2000)))
            for outside in (novels["author"] == author for author in novels["author"].unique())
        ]
        yield from by_length(name, runs)


def other_genres(data: Path) -> Rows:
    """Political essays, students' essays and American fiction, claimed for British novelists."""
    essays = books(data / "pan14-verification/en_essays")[::4]
    texts = [passages(books(data / "federalist/known")[::2], 1), passages(essays, 1)]
    asked = pd.concat([*texts, passages(books(data / "novels-en"), 8)])
    yield from by_length("other genres", [claims(books(data / "british-fiction"), asked)])


def targets(table: pd.DataFrame) -> list[dict]:
    hamilton = table[table["kind"] == "claimed for Hamilton"].iloc[0]
    british = table[(table["corpus"] == "british-fiction") & (table["words"] == 2000)].set_index("kind")
    checks = [
        ("Federalist: nearest to Madison", hamilton["nearest_right"], 1, 1),
        ("Federalist: author or imitation, as Hamilton's", hamilton["author"] + hamilton["imitation"], 0, 0),
        ("British, 2,000 words: AUC", british.at["genuine", "auc"], 0.94, 1),
        ("British: genuine called author", british.at["genuine", "author"], 0.6, 1),
        ("British: strangers called author", british.at["stranger", "author"], 0, 0.05),
        ("British: genuine called other", british.at["genuine", "other"], 0, 0.05),
    ]
    for part in ("all", "held out"):
        sets = table[table["kind"] == part]
        checks.append((f"PAN, {part}: mean AUC", sets["auc"].mean(), 0.8, 1))
        checks.append((f"PAN, {part}: mean Cllr", sets["cllr"].mean(), 0, 0.9))
    return [
        {"target": name, "value": round(value, 4), "from": low, "to": high, "met": bool(low <= value <= high)}
        for name, value, low, high in checks
    ]


def main() -> int:
    runs = (federalist, pan, british_fiction, few_authors, other_languages, other_genres)
    experiments = {run.__name__: run for run in runs}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=experiments)
    options, tables = parser.parse_args(), []
    for name in options.only or experiments:
        tables.append(pd.DataFrame(experiments[name](options.data)).round(4))
        print(tables[-1].to_string(index=False, na_rep=""), end="\n\n", flush=True)
    if options.only:
        return 0
    table = pd.concat(tables, ignore_index=True)
    checked = targets(table)
    print(pd.DataFrame(checked).to_string(index=False))
    rows = [row.dropna().to_dict() for _, row in table.iterrows()]
    RESULTS.write_text(json.dumps({"targets": checked, "rows": rows}, indent=1) + "\n")
    return 0 if all(target["met"] for target in checked) else 1


if __name__ == "__main__":
    sys.exit(main())
