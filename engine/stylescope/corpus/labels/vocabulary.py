"""The words in the names of files and folders that are no author's name."""

import re
import unicodedata
from functools import lru_cache


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


STYLO_SETS = _set("primary_set secondary_set training_set test_set reference_set")
FORMATS = _set("txt text plain plaintext xml tei pdf pdfs docx epub html rtf md markdown")
_SPLITS = re.compile(r"(c50)?(train|training|test|testing)|dev|val|valid|validation|known|level\d")
_HOLDERS = _set("corpus corpora korpus texts textes texte data dataset files documents authors raw")
_CHAPTERS = _set("ch chap chapter chapitre kapitel capitulo capitolo part vol volume act canto")
# What a text is, or which of several
_PIECES = _CHAPTERS | _set(
    """text texte texto doc document file sample item entry page section chunk excerpt draft copy final
    untitled new version book work novel story essay letter poem play paper article post review speech email
    diary report task prompt topic theme response answer one two three four five six first second third
    ode sonnet intro introduction preface prologue epilogue end ii iii iv vi vii viii ix текст глава"""
)
# What texts are sorted by, other than their author
_CATEGORIES = _set(
    """fiction nonfiction prose poetry verse drama theatre theater news blog stories tweet genre gothic
    romance crime detective mystery fantasy horror scifi realism realist modernism modernist romantic
    victorian comedy comedies tragedy tragedies history science sport politics academic romans lyrik prosa
    male female men women early late century set batch group class fold folder project collection
    thesis seminar human real original generated synthetic fake imitation translated translation
    american british english french german spanish italian dutch greek russian polish portuguese latin
    chinese japanese en fr de es it nl el ru pl pt zh ja eng fra deu spa ita rus"""
)
_NOTES = _set(
    """note notes notizen notas todo info about list description bibliography references sources credits
    contents index log metadata manifest stopwords stoplist results output config settings plan summary
    counts frequencies analysis methods methodology"""
)
_OTHER_NOTE_WORDS = _set("my old reading research corpus project file word stop to do of and on for the")
_NOTE_FOLDERS = _set(
    """notes docs documentation results figures plots bibliography backup misc tmp temp unused excluded
    out output outputs analysis logs src scripts notebooks paper slides old trash"""
)
# With these a name is a title, or a surname that goes on.
_PARTICLES = _set("the an le la les der die das el il los las de du van von my our on in of to")
_TITLE_MARK = re.compile(r"[\d(]| (?:and|of|the|in|on|to|a|et|und|и) ")
_GIVEN_NAMES = _set(
    """alexander alexandre ann anna anne anthony arthur charles charlotte daniel david edward elizabeth emily
    frances francis friedrich george heinrich henri henry jacques james jane jean johann john jonathan jose
    joseph juan jules karl louis margaret maria marie mark mary michael paul peter pierre richard robert
    samuel sarah thomas victor virginia walter wilhelm william"""
)
_IMITATED = _set("imitation pastiche generated synthetic fake")
_LLM = re.compile(
    r"(chat)?gpt([\W\d].*|j|neo)?|llms?|openai|(gemini|llama|grok|qwen|deepseek|mixtral|copilot)([\W\d].*)?"
    r"|(claude|mistral|gemma|phi|falcon)[ -]?(\d.*|sonnet.*|opus.*|haiku.*|large.*|small.*|medium.*)"
)
_LLM_OR_PERSON = _set("claude mistral gemma bard")


@lru_cache(maxsize=1 << 16)
def words_of(name: str) -> tuple[str, ...]:
    """Return the words of a name in lower case, without accents or numbers. "JAusten2" has two."""
    letters = "".join(sign for sign in unicodedata.normalize("NFD", name) if not unicodedata.combining(sign))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", letters)
    return tuple(re.findall(r"[^\W\d_]+", spaced.casefold()))


def _is_in(word: str, words: frozenset[str]) -> bool:
    return word in words or (len(word) > 3 and word.removesuffix("s") in words)


def is_container(folder: str) -> bool:
    """Return whether a folder's name says nothing of its texts, as `corpus`, `train` and `txt` do."""
    name = folder.casefold()
    return name in STYLO_SETS or name in FORMATS or name in _HOLDERS or bool(_SPLITS.fullmatch(name))


def is_generic(name: str) -> bool:
    """Return whether a name only numbers a text or says what kind it is, as `essay_2` and `003` do."""
    return all(_is_in(word, _PIECES) for word in words_of(name))


def is_chapter(name: str) -> bool:
    return not _CHAPTERS.isdisjoint(words_of(name))


def is_year(name: str) -> bool:
    """Return whether a name is a year, a decade, a span of years or a date."""
    return bool(re.fullmatch(r"(1[4-9]|20)\d\d(s|-?\d\d-?\d\d|-\d\d)?", name))


def is_category(name: str) -> bool:
    """Return whether a name is that of a genre, a language, a period or the like."""
    words = [word for word in words_of(name) if len(word) > 1]
    if not words:
        return is_year(name)
    return all(_is_in(word, _CATEGORIES) or _is_in(word, _PIECES) for word in words) or not (
        _HOLDERS.isdisjoint(words)
    )


def is_particle(name: str) -> bool:
    return name.casefold() in _PARTICLES


def is_title(name: str) -> bool:
    """Return whether a name has what no person's has, as "Pride and Prejudice" and "Emma (1815)" do."""
    return bool(_TITLE_MARK.search(name))


def is_given_name(name: str) -> bool:
    return " ".join(words_of(name)) in _GIVEN_NAMES


def marks_imitation(name: str) -> bool:
    return _is_in(name, _IMITATED)


def is_note(stem: str) -> bool:
    """Return whether a file is named as a researcher's own notes are, as in `reading_list`."""
    words = words_of(stem)
    if "stopwords" in words or "stoplist" in words:
        return True
    told = not _NOTES.isdisjoint(words) or words in (("to", "do"), ("stop", "words"))
    return told and all(word in _NOTES or word in _OTHER_NOTE_WORDS for word in words)


def is_note_folder(name: str) -> bool:
    return name.casefold() in _NOTE_FOLDERS


def is_llm(name: str) -> bool:
    """Return whether a name can only be that of a language model."""
    return name in ("AI", "ai") or bool(_LLM.fullmatch(name.casefold()))


def may_be_llm(name: str) -> bool:
    """Return whether a name is that of a language model, though it may also be a person's."""
    return is_llm(name) or name.casefold() in _LLM_OR_PERSON


def is_capitalised(name: str) -> bool:
    """Return whether a name starts as a proper name does, in a script with or without capitals."""
    return name[:1].isalpha() and not name[0].islower()
