"""One text, and the ways in which editors, keyboards and chat windows would set it."""

import html
import re
import textwrap
import unicodedata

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
