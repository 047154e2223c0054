"""The counts that need spaCy: parts of speech, named entities and syntax, from one cached pass."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stylescope.cache import Cache, digest
from stylescope.features.measures import families_of
from stylescope.features.pipelines import PipelineUnavailable, pipeline_folder
from stylescope.features.syntax import count_syntax
from stylescope.features.text import split_sentences
from stylescope.log import Log

# Raise this with any change to what is counted, or to how texts are cut into pieces.
_FORMAT_VERSION = 2
_CACHE_KIND = "parses"

# spaCy's memory grows with a batch, so texts go in as pieces, and pieces in batches of this many characters.
_PIECE_CHARACTERS = 5_000
_BATCH_CHARACTERS = 20_000
# A further process takes seconds to start and holds its own pipeline, so it must have enough to do.
_CHARACTERS_PER_PROCESS = 1_000_000
_MOST_PROCESSES = 8

# The counts behind the TCR set, which are cached like those of a family.
SYNTAX = "syntax"
_GRAMMAR = ("tok2vec", "tagger", "morphologizer", "parser", "attribute_ruler")
# In the small pipelines the entity recogniser has its own encoder.
COMPONENTS = {"TAG": _GRAMMAR, "NER": ("ner",), SYNTAX: _GRAMMAR}
_NEVER_NEEDED = ("senter", "lemmatizer", "trainable_lemmatizer")
_TAGS = {"nouns": "NOUN", "verbs": "VERB", "adjectives": "ADJ"}
# Each language's training corpus has its own labels.
_ENTITIES = {
    "persons": ("PER", "PERSON", "PRS", "PS", "persName"),
    "places": ("LOC", "GPE", "GPE_LOC", "LC", "placeName", "geogName"),
    "organisations": ("ORG", "ORGANIZATION", "GPE_ORG", "OG", "orgName"),
}

Counts = dict[str, float]
Batch = list[tuple[int, str]]  # Pieces, each with the number of its text.


class SharedParse:
    """Lets all the features of a run come from one pass of spaCy, with or without a cache.

    Make one for the run, naming all that the run will ask for, and pass it as `shared=` to both
    `compute_features` and `tcr_features`, in either order:

        shared = SharedParse(names, tcr=True)    # `names` as for compute_features
    """

    def __init__(self, names: Collection[str] = (), *, tcr: bool = False) -> None:
        self.families = [family for family in families_of(names) if family in COMPONENTS] + [SYNTAX] * tcr
        self.entries: dict[str, bytes] = {}
        # Remembered, so that a run waits for a silent server only once.
        self.failure: PipelineUnavailable | None = None


def count_tags(
    texts: Sequence[str],
    families: Sequence[str],
    *,
    language: str,
    shared: SharedParse | None,
    cache: Cache | None,
    download_dir: Path,
    log: Log,
) -> list[Counts]:
    """The counts behind `families` for each normalised text. spaCy is imported only on a cache miss."""
    shared = shared or SharedParse()
    if shared.failure:
        raise shared.failure
    try:
        pipeline = pipeline_folder(language, download_dir, log)
        keys = {text: _keys(text, pipeline) for text in texts}
        _fill(shared.entries, keys, {*families, *shared.families}, pipeline, cache, log)
    except PipelineUnavailable as failure:
        shared.failure = failure
        raise
    return [
        {name: n for family in families for name, n in json.loads(shared.entries[keys[text][family]]).items()}
        for text in texts
    ]


def _keys(text: str, pipeline: Path) -> dict[str, str]:
    key = digest(_FORMAT_VERSION, _spacy_version(), pipeline.name, text)
    return {family: f"{key}-{family}" for family in COMPONENTS}


@lru_cache
def _spacy_version() -> str:
    return version("spacy")


def _fill(
    entries: dict[str, bytes],
    keys: dict[str, dict[str, str]],
    families: Collection[str],
    pipeline: Path,
    cache: Cache | None,
    log: Log,
) -> None:
    """Add to `entries` what they lack of `families`: from the cache, or else from spaCy."""
    if cache:
        wanted = (by_family[family] for by_family in keys.values() for family in families)
        entries |= cache.get(_CACHE_KIND, [key for key in wanted if key not in entries])
    gaps = {text: [family for family in families if keys[text][family] not in entries] for text in keys}
    new = [text for text in gaps if gaps[text]]
    if not new:
        return
    # What the same components can give besides is kept too, for a later call or run.
    running = _components({family for gap in gaps.values() for family in gap}, pipeline)
    given = tuple(family for family in COMPONENTS if _components([family], pipeline) <= running)
    with log.stage("Tagging", len(new)) as advance:
        for finished in _parse(new, given, pipeline):
            found = {
                keys[text][family]: json.dumps(counts[family]).encode()
                for text, counts in finished.items()
                for family in given
            }
            entries |= found
            if cache and found:
                cache.put(_CACHE_KIND, found)
            advance(len(finished))


def _components(families: Collection[str], pipeline: Path) -> set[str]:
    names = {name for family in families for name in COMPONENTS[family]}
    return names if SYNTAX in families or _tags_by_parse(pipeline) else names - {"parser"}


def _tags_by_parse(pipeline: Path) -> bool:
    """English needs the parse to tell "have" and "do" as verbs from auxiliaries. Others tag without it."""
    return pipeline.name.startswith("en_")


def _parse(
    texts: Sequence[str], families: tuple[str, ...], pipeline: Path
) -> Iterator[dict[str, dict[str, Counter[str]]]]:
    """After each batch, the texts that it completed, with their counts by family."""
    from joblib import Parallel, cpu_count, delayed

    processes = min(sum(map(len, texts)) // _CHARACTERS_PER_PROCESS + 1, cpu_count(), _MOST_PROCESSES)
    jobs = (delayed(_count_batch)(batch, families, pipeline) for batch in _batches(texts))
    totals: dict[int, dict[str, Counter[str]]] = {}
    for batch in Parallel(n_jobs=processes, return_as="generator")(jobs):
        for number, counts in batch:
            total = totals.setdefault(number, {family: Counter() for family in families})
            for family in families:
                total[family].update(counts[family])
        # The batch's last text may go on in the next.
        yield {texts[number]: totals.pop(number) for number in list(totals)[:-1]}
    yield {texts[number]: total for number, total in totals.items()}


def _batches(texts: Iterable[str]) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for number, text in enumerate(texts):
        for piece in _pieces(text):
            if size + len(piece) > _BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
            batch.append((number, piece))
            size += len(piece)
    yield batch


def _pieces(text: str) -> Iterator[str]:
    """Whole sentences, up to a piece's length. A longer sentence is cut at spaces, if it has any."""
    piece = ""
    for sentence in split_sentences(text):
        if piece and len(piece) + len(sentence) >= _PIECE_CHARACTERS:
            yield piece
            piece = ""
        start = 0
        while len(sentence) - start > _PIECE_CHARACTERS:
            end = sentence.rfind(" ", start, start + _PIECE_CHARACTERS) + 1 or start + _PIECE_CHARACTERS
            yield sentence[start:end]
            start = end
        piece = f"{piece} {sentence[start:]}".lstrip()
    yield piece


def _count_batch(
    batch: Batch, families: tuple[str, ...], pipeline: Path
) -> list[tuple[int, dict[str, Counts]]]:
    numbers, pieces = zip(*batch, strict=True)
    nlp = _load(pipeline, families)
    docs = [nlp.make_doc(piece) for piece in pieces]
    # No count may depend on what else is wanted. After the parser, entities would follow its sentences,
    # and tags its labels.
    places = {"ner": -1, "parser": 0 if _tags_by_parse(pipeline) else 1}
    for name in sorted(nlp.pipe_names, key=lambda name: places.get(name, 0)):
        docs = list(nlp.get_pipe(name).pipe(docs, batch_size=len(docs)))
    counters = {"TAG": _count_classes, "NER": _count_entities, SYNTAX: count_syntax}
    return [
        (number, {family: counters[family](doc) for family in families})
        for number, doc in zip(numbers, docs, strict=True)
    ]


def _count_classes(doc: Any) -> Counts:
    tags = Counter(token.pos_ for token in doc if any(map(str.isalnum, token.text)))
    return {"tagged_words": tags.total(), **{column: tags[tag] for column, tag in _TAGS.items()}}


def _count_entities(doc: Any) -> Counts:
    labels = Counter(entity.label_ for entity in doc.ents)
    return {column: sum(labels[name] for name in names) for column, names in _ENTITIES.items()}


@lru_cache(maxsize=2)
def _load(pipeline: Path, families: tuple[str, ...]) -> Any:
    import spacy

    unused = {*_GRAMMAR, "ner"} - _components(families, pipeline)
    try:
        return spacy.load(pipeline, exclude=[*_NEVER_NEEDED, *unused])
    except ImportError as error:
        # Chinese and Japanese need a tokeniser of their own, and spaCy's message says how to install it.
        raise PipelineUnavailable(
            f"spaCy's pipeline {pipeline.name} needs another package. {error}"
        ) from None
    except (OSError, ValueError) as error:
        raise PipelineUnavailable(
            f"spaCy's pipeline in '{pipeline}' cannot be loaded ({error}). Delete that folder and run again."
        ) from None
