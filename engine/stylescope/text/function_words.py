"""A language's function words: spaCy's stop list, read without the seconds that importing spaCy takes."""

import runpy
from importlib.metadata import distribution
from pathlib import Path

from stylescope.text.words import split_words


def function_words(language: str) -> set[str]:
    """Cut as `count_words` cuts, so "n't" gives "n" and "t". Empty for a language that has no list."""
    folder = Path(str(distribution("spacy").locate_file("spacy/lang")))
    lists = {file.parent.name: file for file in folder.glob("*/stop_words.py")}
    listed = runpy.run_path(str(lists[language]))["STOP_WORDS"] if language in lists else ()
    return {word for entry in listed for word in split_words(entry)}
