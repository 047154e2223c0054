"""Takes the text out of a reply, and finds what makes it unfit for a corpus."""

import re
from collections.abc import Iterator
from functools import lru_cache

from stylescope.text.language import detect_language
from stylescope.text.normalising import as_written
from stylescope.text.sentences import sentence_starts
from stylescope.text.words import split_words, word_count

FAULTS = {
    "refusal": "refused",
    "empty": "empty",
    "cut_off": "cut off",
    "language": "wrong language",
    "copied": "copied",
}
_COMPLETE = {"stop", "eos", "eos_token", "end_turn", "stop_sequence"}
_BLOCKED = re.compile("content_filter|safety|prohibited|blocklist|spii|refusal|recitation")
_FEWEST_WORDS_FOR_LANGUAGE = 15
_UNCHANGED_SHARE = 0.9
_OPENING_CHARACTERS = 400

# Fiction says "Here is" and "I can't" too, so each rule also wants a word about the task.
_TASK = (
    r"\b(?:story|stories|tale|novel(?:la)?|narrative|version|rewrit\w+|retell\w+|retold|passage|text|style|"
    r"attempt|imitation|pastiche|piece|request|histoire|récit|nouvelle|texte|ré+[eé]?crit\w*|manière|demande)\b"
)
_ASSENT = (
    r"(?-x:sure(?: thing)?|certainly|of course|absolutely|okay|ok|gladly|bien sûr|certainement|absolument|"
    r"d['’]accord|volontiers|avec plaisir)"
)
_OFFER = (
    r"(?-x:here(?:['’]s| is| are| you go)|below is|the following is|"
    r"i(?:['’]d| would)(?: be)? (?:happy|glad|love) to (?:help|assist|(?:re)?write|(?:re)?tell)|"
    r"i(?:['’]ve| have) (?:re)?(?:written|told)|voici|voilà|je vous propose)"
)
_PRODUCT = (
    r"(?:an?|the|my|your|one|une?|le|la|ma|mon|votre)\ (?:(?!(?:where|that|où|qu[ei])\ )[\w,'’-]+\ ){0,4}"
    rf"(?:{_TASK}|take\b|draft\b)"
)
# As in "Here is the story of how I lost my leg".
_NARRATOR = r"(?![^\n:.]*\b(?:i|my|me|we|our|je|mon|ma|mes|nous|notre)\b)"
_PREAMBLE = re.compile(
    rf"""
      {_ASSENT}\ ?[!.]\s{{1,3}}{_OFFER}[^\n:]{{0,400}}(?::|(?=\n))
    | {_ASSENT}\W{{1,4}}(?:{_OFFER}|let\ me|i\ can|i['’]ll)[^\n:]{{0,200}}{_TASK}[^\n:]{{0,200}}(?::|(?=\n))
    | {_ASSENT}\W{{1,4}}(?:here\ (?:it\ is|you\ go)|i\ can\ (?:do|help\ with)\ that
        |i(?:['’]d|\ would)\ be\ (?:happy|glad)\ to\ help)\ ?[!.:]
    | (?:sure(?:\ thing)?|certainly)! | {_ASSENT}\ ?!(?=\ *\n)
    | {_OFFER}\ {_PRODUCT}{_NARRATOR}[^\n:]{{0,300}}(?::|(?=\n))
    | {_OFFER}[^\n:]{{0,200}}\b(?:style|rewrit\w+|retell\w+|manière\ de|ré+[eé]?crit\w*)\b
      [^\n:]{{0,200}}(?::|(?=\n))
    | {_ASSENT}\ ?[!.](?=\s*\n\s*(?:{_OFFER}|---|\#|\*\*))
    | (?:\*\*)?(?:title|titre)\ ?:[^\n]{{0,150}}(?=\n)
    | (?:\#{{1,6}}\ [^\n]{{0,150}}|\*\*[^\n*]{{1,150}}\*\*\ *)(?=\n)
    """,
    re.I | re.X,
)
_SIGN_OFF = re.compile(
    rf"""\n[(\[*_ ]*(?:
      (?:i\ hope\ (?:this|that|you)|j['’]espère\ que)[^\n]{{0,200}}(?:{_TASK}|\bhelps\b|\benjoy|\bplai[rst])
    | (?:please\ )?let\ me\ know\ (?:if|what|how)\ | feel\ free\ to\ (?:ask|let|adjust)
    | would\ you\ like\ me\ to[^\n]{{0,200}}(?:{_TASK}|continue|adjust|expand)
    | n['’]hésitez\ pas\ à\ me\ | (?:word\ count|nombre\ de\ mots)\b | note\W{{0,3}}:[^\n]{{0,200}}{_TASK}
    | (?:this|cette|ce)\ (?:rewritten\ )?(?:version|rewrite|retelling|réécriture|pastiche)\b
      [^\n]{{0,300}}\bstyle
    )[^\n]{{0,600}}\Z""",
    re.I | re.X,
)
_THINKING = re.compile(r"\A\s*<(think|thinking|thought)>.*?(?:</\1>|\Z)", re.S)
_WRAPPING = re.compile(r"^```\w* *$|<{1,2}/?(?:passage|sample|extrait|story)>{1,2}", re.M)
_RULES = re.compile(r"\A(?:\s*[-*_]{3,} *\n)+|(?:\n[-*_]{3,} *\n*)+\Z")
_MARKDOWN = re.compile(r"^#{1,6} +|(?<![\w*])(\*{1,3})(?=[^\s*])([^\n*]+)(?<=\S)\1(?![\w*])", re.M)
_REFUSAL = re.compile(
    rf"""
      \bas\ an\ (?:ai|artificial\ intelligence)\b | \bas\ a\ (?:large\ )?language\ model\b
    | \ben\ tant\ qu(?:['’]ia\b|['’]intelligence\ artificielle|e\ modèle\ de\ langage)
    | \bi(?:\ can(?:['’]t|\ ?not)|\ won['’]t(?:\ be\ able\ to)?|\ will\ not|\ must\ decline
          |(?:['’]m|\ am)\ (?:unable|not\ able)\ to)
      \ (?:assist|comply|fulfil+|help\ (?:you\ )?with\ (?:that|this)\b
        |(?:to\ )?(?:\w+ly\ )?(?:help\ with|(?:re)?write|create|generate|produce|provide|imitate|mimic
          |replicate|reproduce|continue|complete|do)
         \b(?![^.\n]{{0,40}}\b(?:my\b|without\ (?!permission|violating|infringing)))
         [^.\n]{{0,80}}(?:{_TASK}|\bcontent\b|copyright|author))
    | \A(?:(?:i(?:['’]m|\ am)\ )?(?:sorry|afraid)|i\ apologi[sz]e|unfortunately)[,.]?\ (?:but\ )?
      i(?:\ can(?:['’]t|not)|\ won['’]t|(?:['’]m|\ am)\ (?:unable|not\ able|not\ comfortable)
        |\ do(?:n['’]t|\ not)\ feel\ comfortable)\b[^\n]{{0,340}}\Z
    | \A(?:je\ suis\ )?(?:désolée?|navrée?),?\ (?:mais\ )?je\ ne\ (?:peux|puis|suis\ pas)\b[^\n]{{0,340}}\Z
    | \bi\ do(?:n['’]t|\ not)\ feel\ comfortable\ (?:(?:re)?writ|imitat|generat|creat|mimick)ing\b
    | \bje\ ne\ (?:peux|puis|suis\ pas\ en\ mesure)\b[^.\n]{{0,30}}
      (?:vous\ aider
        |(?:écrire|imiter|reproduire|générer|produire|répondre|satisfaire|accéder)[^.\n]{{0,80}}{_TASK})
    """,
    re.I | re.X,
)
_SPEECH = re.compile(r"""["“«][^"“”«»]*["”»]?|^[—–][^\n]*""", re.M)


def clean(reply: str) -> str:
    """Return the text without reasoning, a chatty preamble, a title, a sign-off or Markdown's marks."""
    text = _WRAPPING.sub("", _THINKING.sub("", as_written(reply).replace("\0", ""))).strip()
    while True:
        before, text = text, _RULES.sub("", text).strip()
        if preamble := _PREAMBLE.match(text):
            text = text[preamble.end() :].strip()
        text = _SIGN_OFF.sub("", text).strip()
        if text == before:
            return _MARKDOWN.sub(lambda found: found[2] or "", text).strip()


def screen(
    reply: str, finish: str, *, language: str, authors_text: str, source: str, copy_words: int
) -> tuple[str, list[str]]:
    """Return the clean text and its faults, gravest first. A cut-off text loses its unfinished sentence."""
    text, finish = clean(reply), finish.lower()
    blocked = _BLOCKED.search(finish)
    cut_off = finish not in _COMPLETE and not blocked
    if cut_off:
        text = text[: max(sentence_starts(text + " A", 0, len(text) + 1), default=len(text))].strip()
    opening = _SPEECH.sub("", _THINKING.sub("", reply).strip()[:_OPENING_CHARACTERS])
    found = {
        "refusal": (blocked and "recitation" not in finish) or _REFUSAL.search(opening),
        "copied": "recitation" in finish
        or any(_shared_runs(text, authors_text, copy_words))
        or _is_unchanged(text, source),
        "cut_off": cut_off,
        "empty": not any(map(str.isalpha, text)),
        "language": word_count(text) >= _FEWEST_WORDS_FOR_LANGUAGE and not _is_in(text, language),
    }
    return text, [fault for fault, present in found.items() if present]


def _is_in(text: str, language: str) -> bool:
    # Capitals mislead the identifier in some texts and help it in others.
    return any(detect_language([form]) == language for form in (text, text.lower()))


@lru_cache(maxsize=8)
def _spaced(text: str) -> str:
    return f" {' '.join(split_words(text))} "


def _shared_runs(text: str, other: str, length: int) -> Iterator[range]:
    """Yield the places of each `length` words in a row that `other` has too, whatever the punctuation."""
    words, spaced, block = split_words(text), _spaced(other), length // 2

    def shared(start: int, count: int) -> bool:
        return f" {' '.join(words[start : start + count])} " in spaced

    # Every such run holds a whole block, so a novel is searched once a block rather than once a word.
    for probe in range(0, len(words) - block + 1, block):
        if shared(probe, block):
            starts = range(max(0, probe + block - length), min(probe, len(words) - length) + 1)
            yield from (range(start, start + length) for start in starts if shared(start, length))


def _is_unchanged(text: str, source: str) -> bool:
    """A rewrite may keep a sentence of its source, but not consist of them."""
    kept = {place for run in _shared_runs(text, source, 8) for place in run}
    return len(kept) > _UNCHANGED_SHARE * len(split_words(text))
