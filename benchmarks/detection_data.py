"""The corpora of bench_detection.py as tables, and questioned texts of one length drawn from them."""

import json
from pathlib import Path

import pandas as pd

from stylescope import load_corpus
from stylescope.analyses.detection.llm.known import known_passages
from stylescope.runtime.log import Log
from stylescope.text.levelling import level
from stylescope.text.passages import cut, first_words, word_count

WORDS = 100
COLUMNS = ["id", "text", "author", "generator", "work"]


def _table(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.reindex(columns=COLUMNS).fillna("").astype(str).reset_index(drop=True)


def austen_dickens(data: Path) -> pd.DataFrame:
    """An imitation's `work` is its topic. Gemini's unstyled paragraphs have no author."""
    folder = data / "austen-dickens"
    human = pd.DataFrame(json.loads((folder / "class1_human_paragraphs.json").read_bytes()))
    styled = pd.DataFrame(json.loads((folder / "class3_ai_styled1.json").read_bytes()))
    plain = pd.read_csv(folder / "paragraphs_dataset.csv").query("`class` == 'ai_neutral'")
    rows = pd.concat(
        [
            human.rename(columns={"book": "work"}),
            styled.rename(columns={"author_style": "author", "topic": "work"}).assign(generator="gemini"),
            plain.assign(generator="gemini"),
        ],
        ignore_index=True,
    )
    return _table(rows.assign(id=rows.index))


def folder(path: Path) -> pd.DataFrame:
    return _table(load_corpus(path).table)


def proust_imitations(data: Path) -> pd.DataFrame:
    """StyloGen's imitations of Proust, without the line in which some announce what follows."""
    rows = []
    for file in sorted((data / "stylogen/Texts/STYLE_GEN").glob("PROUST_*/*.txt")):
        text = file.read_text(encoding="utf-8")
        first, _, rest = text.partition("\n")
        generator = file.parent.name.split("_")[1].lower()
        rows.append(
            (f"{generator}/{file.stem}", rest if "Proust" in first else text, "Proust", generator, file.stem)
        )
    return _table(pd.DataFrame(rows, columns=COLUMNS))


def passages(books: pd.DataFrame, each: int) -> pd.DataFrame:
    """So many passages of each book: the ones that calibration draws first, so that the cache has them."""
    known = known_passages(books, WORDS, 0, Log()).sort_values("turn")
    drawn = known.groupby(["author", "work"]).head(each)
    return _table(drawn.assign(id=drawn["work"] + "#" + drawn["place"].astype(str)))


def openings(texts: pd.DataFrame, each: int, words: int = WORDS) -> pd.DataFrame:
    """The first words of a seeded sample of each author's and generator's texts that have as many."""
    levelled = texts.assign(text=texts["text"].map(level))
    drawn = levelled[levelled["text"].map(word_count) >= words].sample(frac=1, random_state=0)
    drawn = drawn.groupby(["author", "generator"]).head(each)
    return _table(drawn.assign(text=[first_words(text, words) for text in drawn["text"]]))


def middles(books: pd.DataFrame, characters: int) -> pd.DataFrame:
    """So much from the middle of each book."""
    return books.assign(
        text=[text[max(len(text) - characters, 0) // 2 :][:characters] for text in books["text"]]
    )


def stretches(books: pd.DataFrame, each: int, words: int) -> pd.DataFrame:
    """So many texts of one length from each book, evenly spread."""
    rows = []
    for book in books.to_dict("records"):
        texts = list(cut(level(book["text"]), words))
        rows += [
            book | {"id": f"{book['id']}@{at}", "text": text}
            for at, text in texts[:: len(texts) // each][:each]
        ]
    return _table(pd.DataFrame(rows))
