"""Whom each questioned text is claimed for."""

from collections import defaultdict

import pandas as pd

from stylescope.corpus import Corpus
from stylescope.corpus.labels.spellings import name_key
from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.log import Log
from stylescope.text.words import split_words


def claims(questioned: Corpus, authors: list[str], given: str | None, log: Log) -> pd.DataFrame:
    """Return the corpus's name, or "", for each text's claimed `author` and the one it is `labelled` as.

    A name that only a file or a folder suggests, such as `disputed`, is no claim unless the corpus has it.
    """
    names, matcher = questioned.table["author"], _Matcher(authors)
    matches = {name: matcher.find(name) for name in names.unique()}
    labelled = names.map(matches).to_numpy()
    if given is not None:
        if not matcher.find(given):
            raise InputError(
                f"author={given} names no one author with genuine text in the corpus. "
                f"{suggestion(given, authors)}"
            )
        return pd.DataFrame({"author": matcher.find(given), "labelled": labelled})
    unknown = [name for name, found in matches.items() if name and not found]
    if unknown and not questioned.authors_inferred:
        raise InputError(
            f"Some questioned texts are claimed for {listing(unknown)}, and that names no one author with "
            f"genuine text in the corpus. {suggestion(unknown[0], authors)} Add the author's works, leave "
            "the claim empty to rank the candidates, or claim every text for one with author=."
        )
    if not all(labelled):
        log.note(
            "A text that names no author of the corpus is judged as its nearest's. To claim it, set author=."
        )
    return pd.DataFrame({"author": labelled, "labelled": labelled})


class _Matcher:
    """Finds the one author whom a name means, as `austen` means Jane Austen."""

    def __init__(self, authors: list[str]) -> None:
        self._authors = set(authors)
        self._by_spelling: defaultdict[str, set[str]] = defaultdict(set)
        self._by_word: defaultdict[str, set[str]] = defaultdict(set)
        for author in authors:
            self._by_spelling[name_key(author)].add(author)
            for word in split_words(author):
                self._by_word[word].add(author)

    def find(self, name: str) -> str:
        """Return the author, or "" if there is none or there are several."""
        if name in self._authors:
            return name
        found, words = self._by_spelling[name_key(name)], split_words(name)
        if len(found) != 1 and words and not any(map(str.isdigit, name)):
            found = set.intersection(*(self._by_word[word] for word in words))
        return min(found) if len(found) == 1 else ""
