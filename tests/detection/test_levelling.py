"""Typography must not decide."""

import html
import re
import textwrap
import unicodedata

import pandas as pd
import pytest

from stylescope import detect_imitations
from stylescope.text.levelling import level
from support.voices import asked, library, write

TEXT = (
    '"It\'s no use," said Mr. Gray--and he meant it. "The well-known boys\' café is shut... Isn\'t it?"\n\n'
    "She waited; nobody came (not one): the rain, at last, had stopped! "
)


def curled(text):
    return re.sub(r'"([^"]*)"', r"“\1”", text).replace("'", "’")


STYLES = {
    "curly quotes": curled,
    "single quotes": lambda text: curled(text).replace("“", "‘").replace("”", "’"),
    "straight single quotes": lambda text: text.replace('"', "'"),
    "guillemets": lambda text: re.sub(r'"([^"]*)"', "«\u00a0\\1\u00a0»", text),
    "German quotes": lambda text: re.sub(r'"([^"]*)"', r"„\1“", text),
    "dialogue dashes": lambda text: re.sub(r'"([^"]*)"', r"— \1", text),
    "em dashes": lambda text: text.replace("--", "—"),
    "spaced en dashes": lambda text: text.replace("--", " – "),
    "spaced hyphens": lambda text: text.replace("--", " - "),
    "ellipsis": lambda text: text.replace("...", "…"),
    "spaced dots": lambda text: text.replace("...", " . . ."),
    "French spacing": lambda text: re.sub("([;:!?])", "\u202f\\1", text),
    "no space after marks": lambda text: re.sub("([,;:]) ", r"\1", text),
    "double spaces and tabs": lambda text: text.replace(" ", "  ").replace("\n\n", "\n\t"),
    "wrapped lines": lambda text: "\r\n".join(textwrap.wrap(text, 17)),
    "italics": lambda text: re.sub(r"\b(use|rain|the)\b", r"_\1_", text),
    "stars": lambda text: re.sub(r"\b(use|rain|the)\b", r"**\1**", text).replace("\n\n", "\n\n* * *\n\n"),
    "capitals": lambda text: re.sub(r"\b(use|rain|the)\b", lambda word: word[0].upper(), text),
    "Markdown": lambda text: (
        "> " + text.replace("\n\n", "\n\n---\n## ").replace("rain", "[rain](a/b.html)[^1]")
    ),
    "HTML": lambda text: (
        "<p>" + html.escape(text).replace("\n\n", "</p><p>").replace("rain", '<i lang="en">rain</i>')
    ),
    "invisible marks": lambda text: (
        "\ufeff" + text.replace("wait", "wa\u00adit").replace("came", "ca\u200bme")
    ),
    "a web page": lambda text: f"<style>p {{ color: red }}</style><!-- saved\nby hand -->{text}",
    "a table": lambda text: "| " + text.replace("\n\n", " |\n|---|\n| "),
    "soft hyphens at line ends": lambda text: text.replace("wait", "wa\u00ad\nit"),
    "padded lines": lambda text: text.replace("well-", "well- \n  "),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "British titles": lambda text: text.replace("Mr.", "Mr"),
}


def test_words_and_punctuation_stay():
    assert level(TEXT) == (
        "It's no use, said Mr. Gray, and he meant it. The well-known boys café is shut... Isn't it? "
        "She waited; nobody came (not one): the rain, at last, had stopped!"
    )


@pytest.mark.parametrize("style", STYLES)
def test_a_restyled_text_levels_to_the_same(style):
    assert (restyled := STYLES[style](TEXT)) != TEXT
    assert level(restyled) == level(TEXT) == level(level(restyled))


def test_french_dialogue_levels_to_the_same():
    quoted = "« Viens-tu ? » dit-elle à l’« ami » de cœur, qu’il aimait."
    assert level(quoted) == level("— Viens-tu? dit-elle à l'*ami* de coeur, qu'il aimait.")
    assert level(quoted) == "Viens-tu? dit-elle à l'ami de coeur, qu'il aimait."


def test_restyling_the_texts_or_the_corpus_changes_no_score(tiny_lm):
    corpus = library(works=2, words=600).assign(text=lambda table: TEXT + table["text"])
    text = (
        write("Ann", 60) + " " + TEXT.replace("meant", "knew").replace("last", "night") + write("Ann", 90, 1)
    )
    texts = asked(
        plain=text, **{name: style(text) for name, style in STYLES.items()}, reworded=text.replace("the", "a")
    )
    settings = {"language_model": tiny_lm, "weights": {"embedding": 0}, "language": "la", "cache": None}
    table = detect_imitations(corpus, texts, **settings).tables["detection"].set_index("id")
    assert {"phrasing", "style", "predictability", "impostors", "delta"} <= set(table)
    assert len(table.drop("reworded").drop_duplicates()) == 1
    assert table.at["reworded", "score"] != table.at["plain", "score"]

    corpus["text"] = (
        corpus["text"].map(STYLES["italics"]).map(STYLES["guillemets"]).map(STYLES["wrapped lines"])
    )
    again = detect_imitations(corpus, texts, **settings).tables["detection"].set_index("id")
    pd.testing.assert_frame_equal(again, table)
