"""Readers that turn folders, tables and the StyloGen data into one table of texts, and chunking."""

from stylescope.corpus.chunking import chunk_corpus
from stylescope.corpus.loading import load_corpus, load_questioned
from stylescope.corpus.overview import summary
from stylescope.corpus.schema import Columns, Corpus, CorpusOptions, ReadingOptions

__all__ = [
    "Columns",
    "Corpus",
    "CorpusOptions",
    "ReadingOptions",
    "chunk_corpus",
    "load_corpus",
    "load_questioned",
    "summary",
]
