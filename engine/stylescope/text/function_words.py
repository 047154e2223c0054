"""A language's function words: spaCy's stop list, read without the seconds that importing spaCy takes."""

import runpy
from importlib.metadata import distribution
from pathlib import Path

from stylescope.text.unspaced import is_unspaced
from stylescope.text.words import split_words


def function_words(language: str) -> set[str]:
    """Return them as runs of letters, so "n't" gives "n" and "t". A language without a list has none."""
    folder = Path(str(distribution("spacy").locate_file("spacy/lang")))
    lists = {file.parent.name: file for file in folder.glob("*/stop_words.py")}
    listed = runpy.run_path(str(lists[language]))["STOP_WORDS"] if language in lists else ()
    words = {word for entry in listed for word in split_words(entry)}
    # A Chinese or Japanese word is whole in a text that has spaces, and its characters in one that has none.
    return words | {entry for entry in listed if entry.isalpha() and is_unspaced(entry)}
