"""The words of a text that can speak of a theme: nouns, verbs and adjectives, as lemmas."""

from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from stylescope.features.pipelines import PipelineUnavailable, pipeline_folder
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.log import Log
from stylescope.text.normalising import normalise
from stylescope.text.words import split_tokens

# Raise this with any change to which words are kept.
_FORMAT_VERSION = 1
_CACHE_KIND = "lemmas"
_CONTENT = {"NOUN", "VERB", "ADJ"}
_SHORTEST_WORD = 3
_TEXTS_PER_BATCH = 32
_CAPITALISES_NOUNS = {"de", "lb"}


def content_words(
    passages: Sequence[str], language: str, *, cache: Cache | None, download_dir: Path, log: Log
) -> list[list[str]]:
    """Each passage's content words in lower case, without stop words and names."""
    passages = [normalise(passage).replace("\n", " ") for passage in passages]
    tokens = [split_tokens(passage, language)[0] for passage in passages]
    try:
        words = _lemmas(passages, pipeline_folder(language, download_dir, log), cache, log)
    except PipelineUnavailable as error:
        log.warn(f"Themes are found from words as written, without lemmas. {error}")
        stop_words = _stop_words(language)
        words = [[word for word in map(str.lower, some) if word not in stop_words] for some in tokens]
    names = set() if language in _CAPITALISES_NOUNS else _names(tokens)
    return [[word for word in some if _is_word(word) and word not in names] for some in words]


def _is_word(word: str) -> bool:
    long_enough = len(word) >= _SHORTEST_WORD or word.lower() == word.upper()
    return long_enough and word[0].isalpha() and "'" not in word


def _names(tokens: list[list[str]]) -> set[str]:
    """Words that nearly always have a capital. A tagger takes many names in fiction for common nouns."""
    counts = Counter(chain.from_iterable(tokens))
    return {
        word.lower()
        for word, count in counts.items()
        if word[0].isupper() and count > 4 * counts[word.lower()]
    }


def _stop_words(language: str) -> set[str]:
    from spacy.util import get_lang_class

    try:
        return set(get_lang_class(language).Defaults.stop_words)
    except ImportError:
        return set()


def _lemmas(passages: list[str], pipeline: Path, cache: Cache | None, log: Log) -> list[list[str]]:
    recipe = (_FORMAT_VERSION, version("spacy"), pipeline.name)
    keys = {passage: digest(recipe, passage) for passage in passages}
    stored = cache.get(_CACHE_KIND, list(keys.values())) if cache else {}
    if new := [passage for passage, key in keys.items() if key not in stored]:
        with log.stage("Finding lemmas", len(new)) as advance:
            import spacy

            try:
                nlp = spacy.load(pipeline, exclude=["parser", "senter", "ner"])
            except (ImportError, OSError, ValueError) as error:
                raise PipelineUnavailable(
                    f"spaCy's pipeline in '{pipeline}' cannot be loaded. {error}"
                ) from None
            for start in range(0, len(new), _TEXTS_PER_BATCH):
                batch = new[start : start + _TEXTS_PER_BATCH]
                entries = {
                    keys[passage]: " ".join(
                        (token.lemma_ or token.text).lower()
                        for token in doc
                        if token.pos_ in _CONTENT and not nlp.vocab[token.lemma_].is_stop
                    ).encode()
                    for passage, doc in zip(batch, nlp.pipe(batch), strict=True)
                }
                stored |= entries
                if cache:
                    cache.put(_CACHE_KIND, entries)
                advance(len(batch))
    return [stored[keys[passage]].decode().split() for passage in passages]
