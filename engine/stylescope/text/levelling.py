"""Takes from a text all that an editor, a keyboard or a chat window decides, before anything measures it."""

import html
import unicodedata
from collections.abc import Callable
from functools import partial

import regex

from stylescope.text.normalising import case_rule, single_spaced, with_whole_words
from stylescope.text.unspaced import is_unspaced, unwrapped

_APOSTROPHES = regex.compile("[’‘‚‛ʼ´′`׳]")
_SOFT_BREAK = regex.compile(r"\u00ad\s+")

# In order. Quotes go altogether, since no rule tells 'single' from "double" ones or from a dialogue dash.
_RULES = [
    (regex.compile(pattern, regex.MULTILINE), replacement)
    for pattern, replacement in (
        # Markup: HTML, Markdown, and Project Gutenberg's italics, notes and illustrations.
        (r"(?is)<!--.{0,20000}?-->|<(style|script)\b.{0,20000}?</\1>", ""),
        (r"(?i)</?(?:p|br|hr|div|li|t[dhr]|h[1-6]|blockquote)\b[^<>]{0,200}>|\|", "\n"),
        (r"</?[A-Za-z][A-Za-z0-9]*(?:\s[^<>=]{0,40}=[^<>]{0,200})?/?>", ""),
        (r"\[(?:\^?\d+|Illustration[^\]]{0,200})\]|(?<=\])\([^()\s]{1,300}\)", ""),
        (r"^[^\S\n]*+[#>•]++", ""),
        (r"(?V1)[*_~\[\][\p{Cf}--[\u200c\u200d]]]|={2,}", ""),
        (r'["“”„‟«»‹›「」『』](?<!\p{Hebrew}"(?=\p{Hebrew}))', ""),
        (r"[-‐](?<=\p{L}.) *+\n *+(?=\p{L})", "-"),
        (r"\s{2,}+|[^\S ]", " "),
        # An apostrophe stays only inside a word. A French quote may have parted it from the next one.
        (r"(?i)'(?<=(?:^|[ (])(?:[cdjlmnst]|\p{L}{0,5}qu)')'* ", "'"),
        (r"'{2,}", "'"),
        (r"'(?:(?<![\p{L}\p{M}]')|(?!\p{L}))", ""),
        # A dash between words becomes a comma, and one beside another mark goes.
        (r"(?<=\d)[–‒](?=\d)|‐", "-"),
        (r"(?: *+(?:[—–‒―−⸺⸻]|-{2,}+|(?<![\p{L}\p{M}\p{N}])-|-(?![\p{L}\p{N}])))++ *+", "—"),
        (r"—(?:(?<=(?:^|[.,;:!?(])—)|(?=$|[.,;:!?)]))", " "),
        (r"—", ", "),
        (r" ++(?=[.,;:!?)])|(?<=\() ++", ""),
        (r"\.{2,}", "..."),
        (r"(?<=[.,;:!?)])(?=\p{L})|(?<=\S)(?=\()", " "),
        (r"\b(Mrs?|Ms|Dr|St)(?= )", r"\1."),
    )
]
_CAPITALS = regex.compile(r"\b\p{Lu}{2,}+(?:'\p{Lu}++)?\b")
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.!?] )")
_SPELLINGS = {"œ": "oe", "Œ": "Oe", "״": '"', "־": "-", "֊": "-"}


def level(text: str) -> str:
    """Return the words and their punctuation on one line, the same however the text was typeset."""
    text = "\n".join(with_whole_words(_SOFT_BREAK.sub("", html.unescape(text))).splitlines())
    if is_unspaced(text):
        text = unwrapped(text)
    text = unicodedata.normalize("NFKC", _APOSTROPHES.sub("'", text))
    for variant, plain in _SPELLINGS.items():
        text = text.replace(variant, plain)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return _CAPITALS.sub(partial(_uncapitalised, case_rule(text)), single_spaced(text))


def _uncapitalised(lower: Callable[[str], str], word: regex.Match[str]) -> str:
    """Return a word in its usual case. Plain-text editions set italics and opening words in capitals."""
    opens = _SENTENCE_START.match(word.string, 0, word.start())
    return word.group()[0] + lower(word.group())[1:] if opens else lower(word.group())
