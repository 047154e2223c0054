"""The corpora of bench_imitation.py as tables, and questioned texts of one length drawn from them."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pandas as pd

from stylescope.text.levelling import level

COLUMNS = ["id", "text", "author", "generator", "work"]
_levelled = cache(level)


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


def stylogen(data: Path) -> pd.DataFrame:
    """StyloGen's imitations, without the line in which some announce what follows. `work` is the source."""
    rows = []
    for file in sorted((data / "stylogen/Texts/STYLE_GEN").glob("*/*.txt")):
        text = file.read_text(encoding="utf-8")
        first, _, rest = text.partition("\n")
        author, generator, _ = file.parent.name.title().split("_")
        text = rest if re.search("Proust|Céline|Yourcenar", first) else text
        rows.append((f"{file.parent.name}/{file.stem}", text, author, generator.lower(), file.stem))
    return _table(pd.DataFrame(rows, columns=COLUMNS))


def files(paths: Iterable[Path]) -> pd.DataFrame:
    """Each distinct text as a work of its own. Its author is what its name has before `_`."""
    rows = []
    for path in sorted(paths):
        name, text = f"{path.parent.name}/{path.stem}", path.read_text("utf-8-sig", "replace")
        rows.append((name, text, path.stem.split("_")[0], "", name))
    return _table(pd.DataFrame(rows, columns=COLUMNS).drop_duplicates("text"))


def pan(data: Path, name: str, stem: str) -> pd.DataFrame:
    """The texts with this `stem` in one of PAN's sets. The problem stands for its author."""
    texts = files((data / "pan14-verification" / name).glob(f"*/{stem}.txt"))
    return texts.assign(author=texts["id"].str.partition("/")[0])


def middles(books: pd.DataFrame, characters: int) -> pd.DataFrame:
    """So much from the middle of each book."""
    return books.assign(
        text=[text[max(len(text) - characters, 0) // 2 :][:characters] for text in books["text"]]
    )


def pieces(texts: pd.DataFrame, words: int, most: int) -> pd.DataFrame:
    """A seeded sample of levelled pieces of exactly this length, of which no two overlap."""
    rows = []
    for text in texts.to_dict("records"):
        tokens, start = _levelled(text["text"]).split(), 0
        while start + words <= len(tokens):
            rows.append(
                text | {"id": f"{text['id']}@{start}", "text": " ".join(tokens[start : start + words])}
            )
            start += words
            while start < len(tokens) and tokens[start - 1][-1] not in ".!?":
                start += 1
    return _table(pd.DataFrame(rows, columns=COLUMNS).sample(frac=1, random_state=0).head(most))
