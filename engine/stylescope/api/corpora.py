"""Reading a corpus from Python."""

from functools import wraps
from typing import Any

from stylescope import corpus
from stylescope.api.arguments import public
from stylescope.api.progress import open_log
from stylescope.corpus.in_memory import check_type
from stylescope.runtime.log import Log


@public
@wraps(corpus.load_corpus)
def load_corpus(source: Any = None, *, log: Log | None = None, **given: Any) -> corpus.Corpus:
    check_type("log", log, Log | None, "a stylescope Log")
    log = log or open_log(keeps_messages=True)
    with log.stage("Reading the corpus"):
        loaded = corpus.load_corpus(source, log=log, **given)
    log.adopt(loaded)
    return loaded


chunk_corpus = public(corpus.chunk_corpus)
summary = public(corpus.summary)
