"""Reads the corpus and the questioned texts."""

from pathlib import Path
from typing import TypeAlias

from stylescope.corpus import Corpus, load_corpus, load_questioned, loading
from stylescope.detection.settings import DetectConfig
from stylescope.runtime.log import Log

Source: TypeAlias = Corpus | loading.Source


def read_both(
    corpus: Source, questioned: Source, config: DetectConfig, log: Log, metadata: Path | None = None
) -> tuple[Corpus, Corpus]:
    """Return the corpus and the questioned texts, both whole. Their notes and warnings go to the log."""
    with log.stage("Reading the texts"):
        if not isinstance(questioned, Corpus):
            questioned = load_questioned(questioned, config.questioned)
        if not isinstance(corpus, Corpus):
            corpus = load_corpus(
                corpus, metadata=metadata, options=config.corpus, cache=config.cache_folder, log=log
            )
    log.adopt(corpus)
    log.adopt(questioned)
    return corpus, questioned
