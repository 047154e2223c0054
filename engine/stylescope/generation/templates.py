"""Prompt templates. Their placeholders decide which calls are made; what fills them is never expanded."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from stylescope.corpus import limits
from stylescope.corpus.columns import label_text
from stylescope.corpus.decoding import Decoder
from stylescope.runtime.errors import InputError, check_range, file_errors, listing, suggestion
from stylescope.runtime.log import Log
from stylescope.runtime.paths import packaged_conf
from stylescope.text.normalising import as_written

PLACEHOLDERS = ("author", "excerpt", "language", "text", "theme", "words")
_PLACEHOLDER = re.compile(r"(?<![{$])\{(\w+)\}")
_SUFFIXES = (".yaml", ".yml", ".txt")
_EXCERPT_WORDS = 15_000
_MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Template:
    name: str
    text: str
    excerpt_words: int

    def uses(self, *placeholders: str) -> bool:
        return not set(placeholders).isdisjoint(_PLACEHOLDER.findall(self.text))

    def fill(self, values: Mapping[str, object]) -> str:
        """Return the prompt. It is filled in one pass, so that braces in a value stay as they are."""
        return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), self.text)


def load_template(given: str, language: str, config_dir: Path | None, log: Log) -> Template:
    """Return a template by its path, or by its name in prompt/ of the user's or the packaged configs."""
    folders = [packaged_conf(), *([config_dir] if config_dir else [])]
    files = [file for folder in folders for file in sorted(folder.glob("prompt/*"))]
    named = {file.stem: file for file in files if file.suffix in _SUFFIXES}
    path = named.get(given, Path(given).expanduser())
    with file_errors(path, "read"):
        if not path.is_file():
            raise InputError(
                f"prompt={given} is not known. {suggestion(given, named)} Or give the path of a template."
            )
        limits.check_bytes(path, path.stat().st_size, _MOST_BYTES)
        content = as_written(Decoder(None).read(path))
    texts = _by_language(path, content) if path.suffix.lower() in _SUFFIXES[:2] else {language: content}
    excerpt_words = texts.pop("excerpt_words", str(_EXCERPT_WORDS))
    count = int(excerpt_words) if re.fullmatch("[0-9]{1,9}", excerpt_words) else excerpt_words
    check_range(f"In '{path}', excerpt_words", count, 10, 1_000_000)
    text = texts.get(language)
    if text is None and "{language}" in texts.get("en", ""):
        log.note(
            f"The prompt '{path.stem}' has no '{language}' wording, so it asks for that language in English."
        )
        text = texts["en"]
    if not text or not text.strip():
        raise InputError(f"'{path}' has no prompt for the language '{language}'. Add one, or set language=.")
    if unknown := [name for name in _PLACEHOLDER.findall(text) if name not in PLACEHOLDERS]:
        raise InputError(
            f"'{path}' has no value for {listing(unknown)}. {suggestion(unknown[0], PLACEHOLDERS)}"
        )
    return Template(label_text(path.stem), text.strip(), int(count))


def _by_language(path: Path, content: str) -> dict[str, str]:
    try:
        # Every value is read as a string: Norwegian's code is not False.
        texts = yaml.load(content, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(
            f"'{path}' is not YAML. Correct it, or save the prompt alone as .txt. {error}"
        ) from None
    if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
        raise InputError(f"'{path}' must give each language a prompt, as in 'en: |' above indented lines.")
    for key in texts:
        if key != "excerpt_words" and not re.fullmatch("[a-z]{2,3}", key):
            raise InputError(
                f"'{path}' has no key '{key}'. Use excerpt_words, or a language's code, as 'en'."
            )
    return texts


def language_name(language: str) -> str:
    """Return the English name of a language, for {language}."""
    if common := {"en": "English", "fr": "French"}.get(language):
        return common
    from spacy.util import get_lang_class

    try:
        return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", get_lang_class(language).__name__)
    except ImportError:
        return f"the language whose ISO 639 code is '{language}'"
