"""Reads what a command was given, by its settings."""

from typing import Any

from stylescope.analyses.detection.settings import DetectConfig
from stylescope.corpus import Corpus, CorpusOptions, load_corpus, load_questioned
from stylescope.runtime.log import Log
from stylescope.workspace.settings import Settings


def read_corpus(source: Any, settings: Settings, log: Log, **files: Any) -> Corpus:
    """Return the corpus to study, from whatever `load_corpus` reads or has returned."""
    if isinstance(source, Corpus):
        return source
    with log.stage("Reading the corpus"):
        options, cache, chunk_words = settings.corpus, settings.cache_folder, settings.chunk_words
        return load_corpus(source, options=options, cache=cache, log=log, chunk_words=chunk_words, **files)


def read_both(
    source: Any, questioned: Any, config: DetectConfig, log: Log, **files: Any
) -> tuple[Corpus, Corpus]:
    """Return the corpus and the questioned texts, both whole."""
    if not isinstance(questioned, Corpus):
        with log.stage("Reading the questioned texts"):
            questioned = load_questioned(questioned, config.questioned)
    log.adopt(questioned)
    settings = Settings(cache=config.cache, corpus=CorpusOptions(**vars(config.corpus)))
    return read_corpus(source, settings, log, **files), questioned
