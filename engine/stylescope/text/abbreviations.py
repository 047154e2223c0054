"""Whether a full stop belongs to the word before it, and so does not end the sentence."""

import unicodedata
from functools import cache, lru_cache

import regex

from stylescope.text.function_words import function_words

# Titles and initials stand before a name, so their full stop never ends a sentence. "I" is no initial.
_TITLE = regex.compile(
    r"Mrs?|Ms|Messrs|Dr[as]?|Prof|Rev|Capt|Col|Gen|Lt|Sgt|Ste?|Mt|MM|Mmes?|Mlles?|Mgr|Sr(?:t?a|es)?|Hrn?|Frl"
    r"|cf|vs|[Vv]gl|bzw|[^\P{Lu}I]"
)
# These end a sentence only before a capital.
_SHORTENED = regex.compile(r"etc|viz|al|[Nn]o|pp?|vol|usw|(?:\p{L}{1,2}\.)++\p{L}")
# These are abbreviations only before a number.
_NUMBERING = regex.compile(
    r"(?i)figs?|vols?|chap|nos|nr|ca|approx|jan|feb|apr|aug|sept|oct|nov|dec|abb|bd|p[aá]g"
)
_WORD_BEFORE = regex.compile(r"(?r)(?<![\p{L}\p{M}\p{N}]['’]?)(?:\p{L}{1,2}\.){0,4}[\p{L}\p{M}\p{N}]{1,12}")
_WORD_AFTER = regex.compile(r"[^\p{L}\p{N}]{0,8}+([\p{L}\p{M}]++|\p{N})(\.?)")

# These languages write "3rd" as "3.". German has a capital after it too, so the words around it decide.
_ORDINALS = {"bs", "cs", "da", "et", "eu", "fi", "fo", "hr", "hu", "is", "lv", "nb", "nn", "no", "pl", "sk"}
_ORDINALS |= {"sl", "sr", "tr"}
_GERMAN_ARTICLE = regex.compile(
    r"(?ri)\b(?:(?<!I )am|[iu]m|[vz][ou]m|zur|beim|[ai]ns"
    r"|de[mnrs]|die|das|(?:[dkms]?ein|ihr|unser|jede?|diese?)e?[mnrs]?)\s+"
)
_GERMAN_DATE = regex.compile(
    r"(?:Januar|Jänner|Februar|März|April|Mai|Ju[nl]i|August|(?:Septem|Okto|Novem|Dezem)ber"
    r"|Jahrhunderts?|Jh|Auflage|Kapitel|Klasse)"
)
_LANGUAGE_OF_SCRIPT = {"CYRILLIC": "ru", "GREEK": "el", "ARMENIAN": "hy", "ARABIC": "ar", "DEVANAGARI": "hi"}
# The patterns above are enough for these. Other languages have the lists of sentencex too.
_OWN_LISTS = ("", "en", "fr")
# What sentencex's lists lack.
_ALSO_LISTED = {
    "ar": {"د", "أ", "م", "ص"},
    "hi": {"डॉ", "प्रो", "श्री", "पं"},
    "it": {"sig", "sigg"},
    "pl": {"m.in", "tzw", "św"},
    "pt": {"sra", "av", "exmo", "exma"},
    "ru": {"гг", "св", "см", "тов", "акад"},
    "tr": {"doç", "av", "sn", "vb", "bkz"},
    "uk": {"вул", "проф", "м", "с", "ім", "св", "див"},
}


def goes_on(text: str, stop: int, language: str) -> bool:
    """Return whether the sentence goes on after the full stop at `text[stop]`, which a space follows."""
    before = _WORD_BEFORE.match(text, max(stop - 30, 0), stop)
    if not before:
        return False
    word = before.group()
    if language in _OWN_LISTS and _is_whole_word(word):
        return False
    if _TITLE.fullmatch(word.rpartition(".")[2]):
        return True
    after = _WORD_AFTER.match(text, stop + 1)
    if not after:
        return False
    following = after[1]
    if word.isdecimal() or (language == "de" and not word.strip("IVX")):
        return _is_ordinal(text, before, following, language)
    if following.isdecimal() and _NUMBERING.fullmatch(word):
        return True
    if len(word) == 1 and word != "I" and len(following) == 1 and after[2]:
        return True  # z. B.
    if following[0].islower() and (_SHORTENED.fullmatch(word) or (len(word) == 1 and word != "I")):
        return True
    if not language and not word.isascii():
        language = _LANGUAGE_OF_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0], "")
    if language in _OWN_LISTS:
        return False
    if following[0].islower() and len(word) <= 4 and not _is_function_word(word, language):
        # A writer who uses capitals would have started a sentence with one.
        return not text[max(stop - 200, 0) : stop].islower() or _is_listed(word, language)
    return _is_abbreviation(word, following, language)


@lru_cache(maxsize=1 << 16)
def _is_whole_word(word: str) -> bool:
    """Return whether a word in a to z is too long for an initial, and none of the patterns has it."""
    listed = any(pattern.fullmatch(word) for pattern in (_TITLE, _SHORTENED, _NUMBERING))
    return word.isascii() and word.isalpha() and len(word) > 1 and not listed


def _is_ordinal(text: str, number: regex.Match[str], following: str, language: str) -> bool:
    if following[0].islower():
        return len(number.group()) <= 2 or language == "de" or language in _ORDINALS
    if len(number.group()) > 3 and number.group().isdecimal():
        return False
    if language in _ORDINALS:
        return not _opens_sentence(following, language)
    if language not in ("", "de"):
        return False
    article = _GERMAN_ARTICLE.match(text, max(number.start() - 20, 0), number.start())
    return bool(_GERMAN_DATE.fullmatch(following) or (article and not _opens_sentence(following, language)))


def _is_abbreviation(word: str, following: str, language: str) -> bool:
    """Lists hold whole words too, such as Spanish "no", and an abbreviation can end a sentence."""
    if not _is_listed(word, language):
        return False
    if following[0].islower() or following.isdecimal():
        return True
    is_doubtful = len(word) > 1 and word.lower() not in _ALSO_LISTED.get(language, ())
    if is_doubtful and _is_function_word(word, language):
        return False
    return not _opens_sentence(following, language)


def _opens_sentence(word: str, language: str) -> bool:
    """A function word has a capital only at the start of a sentence."""
    return word[0].isupper() and _is_function_word(word, language)


def _is_function_word(word: str, language: str) -> bool:
    return bool(language) and word.replace("İ", "i").lower() in _function_words(language)


_function_words = cache(function_words)


@lru_cache(maxsize=1 << 16)
def _is_listed(word: str, language: str) -> bool:
    """Ask sentencex about this word alone. In a whole text, it takes each quotation for one sentence."""
    import sentencex

    if word.lower() in _ALSO_LISTED.get(language, ()):
        return True
    return len(sentencex.segment(language, f"Aaa {word}. Aaa aaa.")) == 1
