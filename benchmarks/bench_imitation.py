"""How many imitations `detect` catches at its default settings, and how many people it accuses.

    python benchmarks/bench_imitation.py DATA [--only NAME]... [--constants]

DATA holds austen-dickens, british-fiction, novels-en, novels-fr, federalist, pan14-verification, stylogen,
stylo-expected and pydelta-expected. Every verdict comes from `detect_imitations`. The weights, constants and
rules were chosen on one part of the texts, and the rest is reported apart. A whole run writes
results/imitation.json, and its exit status is 1 if a target is missed.
"""

import argparse
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import detection_data as data
from stylescope import detect_imitations
from stylescope.analyses.detection.llm import signs
from stylescope.analyses.detection.llm.tallies import habits_of, tally

CHOSEN, HELD_OUT = "chosen on", "held out"
CHOSEN_NOVELISTS = ["Austen", "ABronte", "Eliot", "Fielding", "Thackeray", "Shelley", "Balzac", "Flaubert"]
UNSEEN, SEEN = "no imitation seen", "imitations seen"
# Lengths in words, and how many texts of each are drawn from a kind of people's writing.
LENGTHS = {50: 300, 100: 400, 500: 100, 2000: 25, 20_000: 3}
RESULTS = Path(__file__).parent / "results/imitation.json"
Trials = Iterator[pd.DataFrame]


def labelled(texts: pd.DataFrame, kind: str, chosen: pd.Series | bool) -> pd.DataFrame:
    parts = pd.Series(chosen, texts.index).map({True: CHOSEN, False: HELD_OUT})
    return texts.assign(kind=kind, part=parts)


def drawn(texts: pd.DataFrame, lengths: dict[int, int]) -> pd.DataFrame:
    """Return so many pieces of each length from each kind and part."""
    return pd.concat(
        data.pieces(group, words, most).assign(kind=kind, part=part)
        for (kind, part), group in texts.groupby(["kind", "part"])
        for words, most in lengths.items()
    )


def trial(setting: str, corpus: pd.DataFrame, asked: pd.DataFrame) -> pd.DataFrame:
    """Return the verdicts of one run, which is told each text and its claimed author, and nothing else."""
    asked = asked.reset_index(drop=True)
    results = detect_imitations(corpus[data.COLUMNS], asked[["text", "author"]], cache=None)
    table = results.tables["detection"][["verdict", "llm", "flagged"]]
    words = asked["text"].str.split().str.len()
    return table.assign(setting=setting, words=words, person=asked["generator"] == "").join(
        asked[["kind", "part"]]
    )


def novels(folder: Path, characters: int, *names: str) -> pd.DataFrame:
    books = data.files(path for name in names for path in (folder / name).glob("*.txt"))
    return data.middles(books, characters)


def strangers(folder: Path) -> pd.DataFrame:
    """Return English by people other than Austen and Dickens."""
    books = novels(folder, 130_000, "british-fiction", "novels-en").query(
        "author not in ['Austen', 'Dickens']"
    )
    papers = data.files((folder / "federalist").glob("*/*.txt"))
    essays, stories = (data.pan(folder, name, "*") for name in ("en_essays", "en_novels"))
    return pd.concat(
        [
            labelled(books, "other novelists", books["author"].isin(CHOSEN_NOVELISTS)),
            labelled(papers, "the Federalist", papers["author"] == "Hamilton"),
            labelled(essays, "students' essays", essays["author"] <= "EE100"),
            labelled(stories, "modern horror fiction", stories["author"] <= "EN050"),
        ]
    )


def paragraphs(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return austen-dickens as the people's paragraphs, Gemini's imitations, and its plain ones."""
    table = data.austen_dickens(folder)
    people, generated = table[table["generator"] == ""], table[table["generator"] != ""]
    styled, plain = generated[generated["author"] != ""], generated[generated["author"] == ""]
    chosen_topics = styled["work"].isin(sorted(styled["work"].unique())[::2])
    return (
        labelled(people, "genuine", people["author"] == "Jane Austen"),
        labelled(styled, "Gemini, imitating", chosen_topics & (styled["author"] == "Jane Austen")),
        labelled(plain.assign(author="Jane Austen"), "Gemini, plain", plain.index % 2 == 0),
    )


def austen_dickens(folder: Path) -> Trials:
    """Two books by each author are held out. Where imitations are seen, so are the questioned topics."""
    people, styled, plain = paragraphs(folder)
    known = people.groupby("author")["work"].rank(method="dense") <= 3
    corpus, genuine, others = people[known], people[~known], strangers(folder).assign(author="Jane Austen")
    swapped = genuine.assign(author=genuine["author"].to_numpy()[::-1], kind="the other author")
    swapped = swapped[swapped["author"] != genuine["author"]]
    essays = data.files((folder / "stylo-expected/scenario3/corpus").glob("*.txt"))
    essays = labelled(essays.assign(author="Jane Austen", generator="llm"), "Mikros's LLM texts", False)
    joined = styled.groupby(["author", "generator", "work", "kind", "part"], as_index=False).agg(
        {"text": " ".join, "id": "first"}
    )
    asked = [
        drawn(pd.concat([genuine, styled]), {50: 400, 100: 500}),
        drawn(pd.concat([swapped, plain, essays]), {100: 200}),
        drawn(joined, {500: 50}),
        drawn(others, LENGTHS),
    ]
    yield trial(UNSEEN, corpus, pd.concat(asked))
    first_topics = styled["work"].rank(method="dense") <= 4
    asked = [drawn(genuine, {100: 500}), drawn(others, {100: 400, 500: 50})]
    yield trial(
        SEEN,
        pd.concat([corpus, styled[first_topics]]),
        pd.concat([*asked, drawn(styled[~first_topics], {100: 500})]),
    )
    yield trial(SEEN, pd.concat([corpus, styled[~first_topics]]), drawn(styled[first_topics], {100: 500}))
    # The classifier's worst case: all that it has seen of people is one plain novelist, and of LLMs, essays.
    hemingway = novels(folder, 130_000, "novels-en").query("author == 'Hemingway'")
    asked = drawn(others[others["kind"] != "other novelists"], {100: 300, 500: 50}).assign(author="Hemingway")
    yield trial("Hemingway, and plain Gemini seen", pd.concat([hemingway, plain.assign(author="")]), asked)


def one_work(folder: Path) -> Trials:
    """Each novelist is known by one book, its three volumes, or 110 words, and another book is asked."""
    books = novels(folder, 130_000, "british-fiction", "novels-en")
    first = ~books["author"].duplicated()
    others = labelled(books[~first], "genuine", books.loc[~first, "author"].isin(CHOSEN_NOVELISTS))
    asked = drawn(others, {100: 400, 1000: 80})
    yield trial("one work", books[first], asked)
    volumes = [
        books[first].assign(
            text=books["text"].str[40_000 * n : 40_000 * (n + 1)], id=books["id"] + f" {n + 1}"
        )
        for n in range(3)
    ]
    yield trial("one work in three volumes", pd.concat(volumes).assign(work=lambda table: table["id"]), asked)
    openings = pd.concat(data.pieces(book, 110, 1) for _, book in books[first].groupby("author"))
    yield trial("one text of 110 words", openings, asked)


def french(folder: Path) -> Trials:
    """Proust's one book is cut in two. The imitations of all three authors are claimed for him."""
    books, imitations = novels(folder, 300_000, "novels-fr"), data.stylogen(folder)
    first, proust = ~books["author"].duplicated(), books[books["author"] == "Proust"]
    corpus = books[first].assign(text=books["text"].str[:150_000])
    genuine = pd.concat([books[~first], proust.assign(text=proust["text"].str[150_000:])])
    genuine = labelled(genuine, "genuine", genuine["author"].isin(CHOSEN_NOVELISTS))
    chosen = (imitations["author"] == "Proust") & (imitations["generator"] != "gemini")
    imitations = labelled(imitations, "", chosen).assign(
        kind=imitations["generator"] + " as " + imitations["author"], author="Proust"
    )
    lengths = {100: 300, 1000: 40}
    yield trial("French", corpus, pd.concat([drawn(genuine, lengths), drawn(imitations, {100: 80, 200: 60})]))
    known, gemini = imitations["work"].rank(method="dense") % 2 == 0, imitations["generator"] == "gemini"
    genuine["kind"] = genuine["kind"].where(genuine["author"] == "Proust", "other novelists")
    asked = pd.concat([drawn(genuine, lengths), drawn(imitations[~known], {200: 40})])
    corpus = pd.concat([corpus[corpus["author"] == "Proust"], imitations[known & ~gemini]])
    yield trial("French, Proust with gpt and mistral seen", corpus, asked.assign(author="Proust"))


def other_languages(folder: Path) -> Trials:
    """Languages without a list of habits. PAN's are the questioned texts that are by the known author."""
    books = novels(folder, 100_000, "pydelta-expected/corpus3")
    last = ~books["author"].duplicated(keep="last")
    yield trial("German", books[~last], drawn(labelled(books[last], "genuine", False), {100: 200, 1000: 30}))
    for name in ("du_essays", "du_reviews", "gr_articles", "sp_articles"):
        problems, corpus = folder / "pan14-verification" / name, data.pan(folder, name, "known01")
        answers = dict(map(str.split, (problems / "truth.txt").read_text("utf-8-sig").splitlines()))
        asked = data.files(
            problems / author / "unknown.txt" for author in corpus["author"] if answers[author] == "Y"
        )
        asked = labelled(asked.assign(author=asked["id"].str.partition("/")[0]), "genuine", False)
        yield trial(f"PAN's {name}", corpus, asked).assign(words=0)


def inserts(folder: Path) -> Trials:
    """Three of Gemini's paragraphs, some 430 words, stand in the middle of 5,000 words of an unseen book."""
    people, styled, _ = paragraphs(folder)
    unseen = people["work"].isin(["emma", "david_copperfield"])
    books = data.files(folder / f"british-fiction/{name}.txt" for name in ("Austen_Emma", "Dickens_David"))
    books = labelled(books, "genuine", books["author"] == "Austen")
    hosts, asked = drawn(books, {5000: 20}), [drawn(books, {5000: 20, 20_000: 6})]
    for part, texts in hosts.groupby("part"):
        alike = styled[(styled["part"] == part) & styled["author"].str.endswith(texts["author"].iloc[0])]
        inserted = alike["text"].sample(3 * len(texts), random_state=0).to_numpy().reshape(-1, 3)
        mixed = []
        for host, three in zip(texts["text"], inserted, strict=True):
            middle = host.index(". ", len(host) // 2) + 1
            mixed.append(" ".join([host[:middle], *three, host[middle:]]))
        asked.append(texts.assign(text=mixed, generator="gemini", kind="with an insert"))
    verdicts = trial("long texts", people[~unseen], pd.concat(asked))
    yield verdicts.assign(words=verdicts["words"] // 5000 * 5000)


def summary(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Return the share of each kind of text that is accused, doubted, passed, and has a stretch flagged."""
    shares = verdicts.assign(
        imitation=verdicts["verdict"] == "imitation",
        maybe=verdicts["llm"] == "maybe",
        author=verdicts["verdict"] == "author",
        stretch=verdicts["flagged"] > 0,
    )
    groups = shares.groupby(["part", "setting", "person", "kind", "words"], sort=False)
    table = groups[["imitation", "maybe", "author", "stretch"]].mean().round(4)
    return table.assign(texts=groups.size()).reset_index()


def targets(verdicts: pd.DataFrame) -> list[dict[str, object]]:
    """Return each target, with its figure on the held-out part. Kinds of people have all lengths together."""
    held_out = verdicts[verdicts["part"] == HELD_OUT].assign(accused=verdicts["verdict"] == "imitation")
    gemini = held_out[(held_out["kind"] == "Gemini, imitating") & (held_out["words"] == 100)]
    unseen, seen = gemini[gemini["setting"] == UNSEEN], gemini[gemini["setting"] == SEEN]
    figures = [
        ("caught, with no imitation seen", unseen["accused"].mean(), 0.6, 1.0),
        ("passed as the author's", (unseen["verdict"] == "author").mean(), 0.0, 0.2),
        ("caught, with imitations seen", seen["accused"].mean(), 0.99, 1.0),
    ]
    people = held_out[held_out["person"]].groupby(["setting", "kind"], sort=False)["accused"].mean()
    figures += [
        (f"accused: {kind} ({setting})", share, 0.0, 0.02) for (setting, kind), share in people.items()
    ]
    return [
        {
            "figure": name,
            "share": round(float(share), 4),
            "least": least,
            "most": most,
            "met": bool(least <= share <= most),
        }
        for name, share, least, most in figures
    ]


def print_constants(folder: Path) -> None:
    """Print what signs.py takes from the chosen part: each feature's mean and spread, and people's range."""
    books = novels(folder, 130_000, "novels-fr")
    chosen = {
        "en": pd.concat([paragraphs(folder)[0], strangers(folder)]),
        "fr": labelled(books, "other novelists", books["author"].isin(CHOSEN_NOVELISTS)),
    }
    for language, texts in chosen.items():
        pieces = drawn(texts[texts["part"] == CHOSEN], {50: 1000, 100: 1500, 500: 300, 2000: 100})
        tallies = tally(pieces["text"].tolist(), habits_of(language))
        kinds, words = pieces["kind"].to_numpy(), tallies.counts["words"].astype(int)
        features = signs.on_even_scales(tallies.features())[words == 100]
        means = features[kinds[words == 100] == "other novelists"].mean()
        print(pd.DataFrame({"sd": features.std(), language: means}).round(2), end="\n\n")
        scores = pd.Series(signs.llm_signs(tallies, signs.FEATURES[language])).groupby([kinds, words])
        print(scores.describe(percentiles=[0.99])[["count", "mean", "std", "99%"]].round(2), end="\n\n")


def main() -> int:
    experiments = {run.__name__: run for run in (austen_dickens, one_work, french, other_languages, inserts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=experiments)
    parser.add_argument("--constants", action="store_true")
    options = parser.parse_args()
    if options.constants:
        print_constants(options.data)
        return 0
    runs = [table for name in options.only or experiments for table in experiments[name](options.data)]
    verdicts = pd.concat(runs, ignore_index=True)
    table = summary(verdicts)
    for part, rows in table.groupby("part"):
        print(f"\n{part}\n{rows.drop(columns='part').to_string(index=False, float_format='{:.1%}'.format)}")
    print(f"\n{time.process_time():.0f} CPU-seconds. Texts of 0 words are whole ones, of any length.\n")
    if options.only:
        return 0
    checked = targets(verdicts)
    print(pd.DataFrame(checked).to_string(index=False, float_format="{:.1%}".format))
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps({"targets": checked, "rows": table.to_dict("records")}, indent=1) + "\n")
    return 0 if all(target["met"] for target in checked) else 1


if __name__ == "__main__":
    sys.exit(main())
