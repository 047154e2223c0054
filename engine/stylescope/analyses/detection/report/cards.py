"""What the page says of one text: the words for and against its author, and its opening with them marked."""

from typing import Any

import pandas as pd

from stylescope.report import Study
from stylescope.text.words import tokens_in_order

_EACH_WAY = 5


def word_card(study: Study, text: dict[Any, Any]) -> dict[str, Any]:
    """Return the text's row, with its chief words `pro` and `con`, and its `excerpt` as (piece, side)."""
    words = study.rows("detection_words", id=text["id"]).sort_values("weight", key=abs, ascending=False)
    opening = study.rows("detection_excerpts", id=text["id"])["text"].iloc[0]
    sides = dict(zip(words["word"], words["weight"].gt(0).map({True: "pro", False: "con"}), strict=True))
    return text | {
        "pro": _chief(words[words["weight"] > 0]),
        "con": _chief(words[words["weight"] < 0]),
        "excerpt": _marked(opening, _present(words, sides), study.run["corpus"]["language"]),
    }


def _chief(words: pd.DataFrame) -> list[dict[Any, Any]]:
    return words.head(_EACH_WAY).to_dict("records")


def _present(words: pd.DataFrame, sides: dict[str, str]) -> dict[str, str]:
    """Return the sides of the words that tell by being used, and not by being rare."""
    used = words["text_rate"] > (words["author_rate"] + words["others_rate"]) / 2
    return {word: sides[word] for word in words.loc[used, "word"]}


def _marked(text: str, sides: dict[str, str], language: str) -> list[tuple[str, str]]:
    pieces, done, at = [], 0, 0
    for token in tokens_in_order(text, language):
        start = text.find(token, at)
        at = max(at, start + len(token))
        if token in sides and start >= 0:
            pieces += [(text[done:start], ""), (token, sides[token])]
            done = at
    return [*pieces, (text[done:], "")]
