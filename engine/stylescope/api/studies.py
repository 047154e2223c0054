"""Studies and detection from Python."""

from typing import Any

from stylescope.pipeline.config import DETECT_SETTINGS, STUDY_SETTINGS
from stylescope.pipeline.reading import read_both, read_corpus
from stylescope.pipeline.results import Results
from stylescope.pipeline.run import analyse
from stylescope.runtime.log import Log


def run_study(corpus: Any = None, /, **settings: Any) -> Results:
    """Study a corpus, or whatever `load_corpus` reads. The settings are the command line's keys.

    >>> results = run_study("novels/", seeds=10, spaces=["full", "umap3"], umap={"neighbors": 20})
    >>> results.tables["sensitivity"]
    """
    config, log = STUDY_SETTINGS.from_python(settings), Log()
    return analyse(read_corpus(corpus, config, log), config, log)


def detect_imitations(corpus: Any, questioned: Any, /, **settings: Any) -> Results:
    """Judge each questioned text against the corpus's authors. The settings are the command line's keys.

    Both are whatever `load_corpus` reads, or what it returned; the questioned texts need no author.

    >>> results = detect_imitations("novels/", "letter.txt", author="Shelley", false_accusations=0.05)
    >>> results.tables["detection"][["id", "author", "score", "verdict"]]
    """
    config, log = DETECT_SETTINGS.from_python(settings), Log()
    known, asked = read_both(corpus, questioned, config, log)
    return analyse(known, config, log, questioned=asked)
