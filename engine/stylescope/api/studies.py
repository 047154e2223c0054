"""Studies and detection from Python."""

from collections.abc import Mapping
from typing import Any

from stylescope.analyses.detection.settings import DetectConfig
from stylescope.api.arguments import check_keys, lists_settings, public
from stylescope.api.plain_values import holds_features, study_settings
from stylescope.api.progress import open_log
from stylescope.corpus import Corpus
from stylescope.pipeline.config import DETECT_SETTINGS, Config
from stylescope.pipeline.reading import read_both, read_corpus
from stylescope.pipeline.results import Results
from stylescope.pipeline.run import analyse
from stylescope.runtime.errors import InputError
from stylescope.runtime.options import each_setting


@public
@lists_settings(Config())
def run_study(
    corpus: Any = None, /, *, metadata: Any = None, vectors: Any = None, **settings: Any
) -> Results:
    """Study a corpus: its authors, their imitations, and how embedding models respond to their style.

    Args:
        corpus: Whatever `load_corpus` reads, or what it returned. None is the bundled sample.
        metadata: A table of labels, as for `load_corpus`.
        vectors: Your own vectors by model's name, as for `load_corpus`.
        **settings: The keys below. Some also take data. `features` can be your own features, as a
            DataFrame, an array or a file; `lexicon` a dict {category: words}; `delta.wordlist` a list;
            and `delta.frequencies` a DataFrame.

    Returns:
        The tables, findings and figures. Nothing is written until `save_results`.

    Raises:
        InputError: If anything that was given cannot be used. It says what to do.

    >>> results = run_study("novels/", seeds=10, spaces=["full", "umap3"], umap={"neighbors": 20})
    >>> results.tables["sensitivity"]
    """
    check_keys("run_study", settings, ["metadata", "vectors", *_keys(Config())])
    features = settings.pop("features") if holds_features(settings.get("features")) else None
    additions = {"metadata": metadata, "features": features, "vectors": vectors}
    _check_additions(corpus, additions)
    if not isinstance(settings.get("corpus", {}), Mapping):
        raise InputError(
            "corpus= takes the corpus.* settings. Give the corpus first, as in run_study(texts)."
        )
    config, log = study_settings(settings), open_log(keeps_messages=True)
    return analyse(read_corpus(corpus, config, log, **additions), config, log)


@public
@lists_settings(DetectConfig())
def detect_imitations(corpus: Any, questioned: Any, /, *, metadata: Any = None, **settings: Any) -> Results:
    """Judge whether each questioned text is by an author of the corpus, or is an imitation.

    Args:
        corpus: The authors' genuine texts and any known imitations: whatever `load_corpus` reads, or
            what it returned.
        questioned: The texts to judge, which need no author: any of those, one text, a list of texts,
            or {id: text}.
        metadata: A table of the corpus's labels, as for `load_corpus`.
        **settings: The keys below.

    Returns:
        Results whose table `detection` has a verdict on each text.

    Raises:
        InputError: If anything that was given cannot be used. It says what to do.

    >>> results = detect_imitations("novels/", "letter.txt", author="Shelley", false_accusations=0.05)
    >>> results.tables["detection"][["id", "author", "score", "verdict"]]
    """
    check_keys("detect_imitations", settings, ["metadata", *_keys(DetectConfig())])
    _check_additions(corpus, {"metadata": metadata})
    config, log = DETECT_SETTINGS.from_python(settings), open_log(keeps_messages=True)
    known, asked = read_both(corpus, questioned, config, log, metadata=metadata)
    return analyse(known, config, log, questioned=asked)


def _keys(settings: Any) -> list[str]:
    return [key for key, _, _ in each_setting(settings)]


def _check_additions(corpus: Any, additions: Mapping[str, Any]) -> None:
    """Refuse what would have had to be joined to a corpus when it was read."""
    for name, given in additions.items():
        if given is not None and isinstance(corpus, Corpus):
            raise InputError(
                f"The corpus is loaded already, so {name}= cannot be added to it. Give that to load_corpus."
            )
