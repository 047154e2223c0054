"""The questioned texts: whom each is claimed for, whether it can be judged, and its passages."""

from statistics import mode

import pandas as pd

from stylescope.analyses.detection.known import NO_FOLD, find_copies
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.features import detect_language
from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.log import Log
from stylescope.text.levelling import level
from stylescope.text.passages import cut, word_count
from stylescope.text.words import split_words

_LEAST_TAIL = 0.1  # of a passage
_STRETCHES, _STRETCH = 40, 600  # how many, and of how many characters, tell the corpus's languages


def describe(table: pd.DataFrame, genuine: pd.DataFrame, config: DetectConfig, log: Log) -> pd.DataFrame:
    """A row for each text, levelled. `author` is "" if none is claimed, and `reason` if it can be judged."""
    texts = table[["id", "work"]].reset_index(drop=True)
    texts["text"] = [level(text) for text in table["text"]]
    texts["words"] = [word_count(text) if any(map(str.isalpha, text)) else 0 for text in texts["text"]]
    texts["passage_words"] = [
        max((n for n in config.lengths if n <= words), default=0) for words in texts["words"]
    ]
    texts["author"] = _claims(table, sorted(genuine["author"].unique()), config.author, log)
    texts["claim"] = ["given" if author else "nearest" for author in texts["author"]]
    texts["reason"] = ""
    # Close languages are often taken for each other, in the corpus's texts as much as in these.
    some = genuine["text"].iloc[:: len(genuine) // _STRETCHES + 1]
    usual = {language for text in some for language in _languages(text, _STRETCHES // len(some))}
    for number, text, words in zip(texts.index, texts["text"], texts["passage_words"], strict=True):
        if not words:
            texts.at[number, "reason"] = f"shorter than {config.lengths[-1]} words"
        elif (own := mode(_languages(text, 9))) not in usual:
            texts.at[number, "reason"] = f"written in another language ({own}) than the corpus"
    return texts


def _languages(text: str, most: int) -> list[str]:
    """Those of several stretches, since one may be a quotation."""
    step = max(len(text) // most, _STRETCH)
    return [
        detect_language([text[at : at + _STRETCH]]) for at in range(0, max(len(text) - _STRETCH, 1), step)
    ]


def _claims(table: pd.DataFrame, authors: list[str], given: str | None, log: Log) -> list[str]:
    if given is not None:
        if not (author := _match(given, authors)):
            raise InputError(
                f"author={given} has no genuine text in the corpus. {suggestion(given, authors)}"
            )
        return [author] * len(table)
    matches = {name: _match(name, authors) for name in table["author"].unique()}
    # A file that names no author is read as one of its own.
    named = table.loc[table["author"] != table["id"], "author"].unique()
    if unknown := [name for name in named if name and not matches[name]]:
        log.warn(
            f"The corpus has no genuine text by {listing(unknown)}, so the questioned texts under that name "
            f"are compared with the nearest of {listing(authors)}. To claim them all for one, set author=."
        )
    return [matches[name] for name in table["author"]]


def _match(name: str, authors: list[str]) -> str:
    """The one author whom a name means, as `austen` means Jane Austen."""
    words = set(split_words(name))
    for means in (
        lambda author: author.casefold() == name.casefold(),
        lambda author: words and words <= set(split_words(author)) and not any(map(str.isdigit, name)),
    ):
        if len(found := list(filter(means, authors))) == 1:
            return found[0]
    return name if name in authors else ""


def asked_passages(texts: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """The passages of the texts that can be judged. One that the corpus holds gets that work's fold."""
    rows = [
        (number, start, passage)
        for number, text in texts[texts["reason"] == ""].iterrows()
        for start, passage in cut(text["text"], text["passage_words"], _LEAST_TAIL)
    ]
    asked = pd.DataFrame(rows, columns=["number", "start", "text"])
    copies = find_copies(known, asked["text"].tolist())
    asked["copied"] = copies >= 0
    genuine = known[(known["generator"] == "") & known["by_work"] & (known["work"] != "")]
    folds = genuine.groupby(["author", "work"])["fold"].first().to_dict()
    claims = texts.loc[asked["number"], ["author", "work"]].itertuples(index=False, name=None)
    asked["fold"] = [
        known["fold"].iat[copy] if copy >= 0 else folds.get(claim, NO_FOLD)
        for copy, claim in zip(copies, claims, strict=True)
    ]
    return asked
