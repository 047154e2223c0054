"""The questioned texts: whom each is claimed for, whether it can be judged, and its passages."""

from statistics import mode

import pandas as pd

from stylescope.analyses.detection.settings import DetectConfig
from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.log import Log
from stylescope.text.language import detect_language
from stylescope.text.levelling import level
from stylescope.text.passages import word_count
from stylescope.text.words import split_words

# Languages are told from excerpts of so many characters: so many of the corpus, and so many of a text.
_EXCERPT, _CORPUS_EXCERPTS, _TEXT_EXCERPTS = 600, 40, 9


def describe(table: pd.DataFrame, genuine: pd.DataFrame, config: DetectConfig, log: Log) -> pd.DataFrame:
    """Return each text, levelled, with its claimed `author` and the `reason` not to judge it, if any."""
    authors = _claimed_authors(table, sorted(genuine["author"].unique()), config.author, log)
    # Close languages are often taken for each other, in the corpus's texts as much as in these.
    some = genuine["text"].iloc[:: len(genuine) // _CORPUS_EXCERPTS + 1]
    usual = {language for text in some for language in _languages(text, _CORPUS_EXCERPTS // len(some))}
    rows = []
    for text, author in zip(map(level, table["text"]), authors, strict=True):
        words = word_count(text) if any(map(str.isalpha, text)) else 0
        length = max((length for length in config.lengths if length <= words), default=0)
        reason = f"shorter than {config.lengths[-1]} words"
        if length:
            language = mode(_languages(text, _TEXT_EXCERPTS))
            reason = "" if language in usual else f"written in another language ({language}) than the corpus"
        rows.append((text, words, length, author, "given" if author else "nearest", reason))
    texts = pd.DataFrame(rows, columns=["text", "words", "passage_words", "author", "claim", "reason"])
    return table[["id", "work"]].reset_index(drop=True).join(texts)


def _languages(text: str, most: int) -> list[str]:
    """Return the languages of several excerpts, since one may be a quotation."""
    starts = range(0, max(len(text) - _EXCERPT, 1), max(len(text) // most, _EXCERPT))
    return [detect_language([text[start : start + _EXCERPT]]) for start in starts]


def _claimed_authors(table: pd.DataFrame, authors: list[str], given: str | None, log: Log) -> list[str]:
    """Return for each text the corpus's name for its claimed author, or ""."""
    if given is not None:
        author = _match(given, authors)
        if not author:
            raise InputError(
                f"author={given} has no genuine text in the corpus. {suggestion(given, authors)}"
            )
        return [author] * len(table)
    matches = {name: _match(name, authors) for name in table["author"].unique()}
    # A file that names no author is read as one of its own.
    named = table.loc[table["author"] != table["id"], "author"].unique()
    unknown = [name for name in named if name and not matches[name]]
    if unknown:
        log.warn(
            f"The corpus has no genuine text by {listing(unknown)}, so the questioned texts under that name "
            f"are compared with the nearest of {listing(authors)}. To claim them all for one, set author=."
        )
    return [matches[name] for name in table["author"]]


def _match(name: str, authors: list[str]) -> str:
    """Return the one author whom a name means, as `austen` means Jane Austen, or else ""."""
    if name in authors:
        return name
    found, words = [author for author in authors if author.casefold() == name.casefold()], split_words(name)
    if len(found) != 1 and words and not any(map(str.isdigit, name)):
        found = [author for author in authors if set(words) <= set(split_words(author))]
    return found[0] if len(found) == 1 else ""
