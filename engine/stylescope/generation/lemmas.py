"""The words of a text that can speak of a theme: nouns, verbs and adjectives, as lemmas."""

from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from stylescope.features.pipelines import PipelineUnavailable, load_pipeline, pipeline_folder
from stylescope.runtime.cache import digest
from stylescope.runtime.resources import Resources
from stylescope.text.lazy import batched
from stylescope.text.normalising import normalise
from stylescope.text.words import split_tokens

# Raise this with any change to which words are kept.
_FORMAT_VERSION = 1
_CACHE_KIND = "lemmas"
_CONTENT = {"NOUN", "VERB", "ADJ"}
_SHORTEST_WORD = 3
_TEXTS_PER_BATCH = 32
_CAPITALISES_NOUNS = {"de", "lb"}


def content_words(passages: Sequence[str], language: str, resources: Resources) -> list[list[str]]:
    """Return each passage's content words in lower case, without stop words and names."""
    passages = [normalise(passage).replace("\n", " ") for passage in passages]
    tokens = [split_tokens(passage, language)[0] for passage in passages]
    try:
        words = _lemmas(passages, pipeline_folder(language, resources.downloads, resources.log), resources)
    except PipelineUnavailable as error:
        resources.log.warn(f"Themes are found from words as written, without lemmas. {error}")
        stop_words = _stop_words(language)
        words = [[word for word in map(str.lower, some) if word not in stop_words] for some in tokens]
    names = set() if language in _CAPITALISES_NOUNS else _names(tokens)
    return [[word for word in some if _is_word(word) and word not in names] for some in words]


def _is_word(word: str) -> bool:
    long_enough = len(word) >= _SHORTEST_WORD or word.lower() == word.upper()
    return long_enough and word[0].isalpha() and "'" not in word


def _names(tokens: list[list[str]]) -> set[str]:
    """Return the words that nearly always have a capital. A tagger takes many names for common nouns."""
    counts = Counter(chain.from_iterable(tokens))
    return {word.lower() for word in counts if word[0].isupper() and counts[word] > 4 * counts[word.lower()]}


def _stop_words(language: str) -> set[str]:
    from spacy.util import get_lang_class

    try:
        return set(get_lang_class(language).Defaults.stop_words)
    except ImportError:
        return set()


def _lemmas(passages: list[str], pipeline: Path, resources: Resources) -> list[list[str]]:
    recipe, cache = (_FORMAT_VERSION, version("spacy"), pipeline.name), resources.cache
    keys = {passage: digest(recipe, passage) for passage in passages}
    stored = cache.get(_CACHE_KIND, list(keys.values())) if cache else {}
    new = [passage for passage, key in keys.items() if key not in stored]
    if new:
        with resources.log.stage("Finding lemmas", len(new)) as advance:
            nlp = load_pipeline(pipeline, exclude=["parser", "senter", "ner"])
            for batch in batched(new, _TEXTS_PER_BATCH):
                found = map(_content_lemmas, nlp.pipe(batch))
                entries = {keys[passage]: words.encode() for passage, words in zip(batch, found, strict=True)}
                stored |= entries
                if cache:
                    cache.put(_CACHE_KIND, entries)
                advance(len(batch))
    return [stored[keys[passage]].decode().split() for passage in passages]


def _content_lemmas(doc: Any) -> str:
    tokens = [token for token in doc if token.pos_ in _CONTENT and not doc.vocab[token.lemma_].is_stop]
    return " ".join((token.lemma_ or token.text).lower() for token in tokens)
