"""The counts that need spaCy: parts of speech, named entities and syntax, from one cached pass."""

import json
import shutil
import tempfile
import time
import weakref
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from stylescope.features.measures import families_of
from stylescope.features.pipelines import PipelineUnavailable, pipeline_folder
from stylescope.features.syntax import count_syntax
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.cluster import Executor, Task, WorkerState
from stylescope.runtime.errors import InputError
from stylescope.runtime.resources import Resources
from stylescope.runtime.scratch import temporary_space
from stylescope.text.lazy import Texts, batched
from stylescope.text.sentences import split_sentences

# Raise this with any change to what is counted, or to how texts are cut into pieces.
_FORMAT_VERSION = 2
_CACHE_KIND = "parses"

# spaCy's memory grows with a batch, so texts go in as pieces, and pieces in batches of this many characters.
_PIECE_CHARACTERS = 5_000
_BATCH_CHARACTERS = 20_000
# A further process takes seconds to start and holds its own pipeline, so it must have enough to do.
_CHARACTERS_PER_PROCESS = 1_000_000
_MOST_PROCESSES = 8
# A pipeline remembers every word that it has met, so it is loaded afresh once it knows this many.
_MOST_STRINGS = 500_000
_TEXTS_PER_LOOKUP = 2000
_SAVE_EVERY_SECONDS = 1.0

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
Counted = list[tuple[int, dict[str, Counts]]]  # Their counts by family.


class SharedParse:
    """Lets all the features of a run come from one pass of spaCy, with or without a cache.

    Make one for the run, naming all that the run will ask for, and pass it as `shared=` to both
    `compute_features` and `tcr_features`, in either order:

        shared = SharedParse(names, tcr=True)    # `names` as for compute_features
    """

    def __init__(self, names: Collection[str] = (), *, tcr: bool = False) -> None:
        self.families = [family for family in families_of(names) if family in COMPONENTS] + [SYNTAX] * tcr
        # Remembered, so that a run waits for a silent server only once.
        self.failure: PipelineUnavailable | None = None

    @cached_property
    def store(self) -> Cache:
        """Where a run without a cache keeps its counts, for as long as this object lives."""
        with temporary_space():
            folder = tempfile.mkdtemp(prefix="stylescope-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Cache(Path(folder))


def count_tags(
    texts: Sequence[str],
    families: Sequence[str],
    language: str,
    resources: Resources,
    shared: SharedParse | None = None,
) -> Iterator[Counts]:
    """The counts behind `families` for each normalised text. spaCy is imported only on a cache miss.

    All parsing is done in this call. The counts are read back from the cache as they are asked for.
    """
    shared = shared or SharedParse()
    if shared.failure:
        raise shared.failure
    try:
        pipeline = pipeline_folder(language, resources.downloads, resources.log)
        keys = np.fromiter((_key(text, pipeline) for text in texts), "V32", len(texts))
        _fill(
            texts, keys, {*families, *shared.families}, pipeline, resources.cache or shared.store, resources
        )
    except PipelineUnavailable as failure:
        shared.failure = failure
        raise
    return _read(keys, families, resources.cache, shared)


def _key(text: str, pipeline: Path) -> bytes:
    return bytes.fromhex(digest(_FORMAT_VERSION, _spacy_version(), pipeline.name, text))


def _entry(key: np.void, family: str) -> str:
    return f"{key.tobytes().hex()}-{family}"


def _stored(keys: Iterable[np.void], families: Collection[str], cache: Cache) -> Iterator[dict[str, bytes]]:
    """For each key, what the cache holds of `families`."""
    for some in batched(keys, _TEXTS_PER_LOOKUP):
        names = [{family: _entry(key, family) for family in families} for key in some]
        found = cache.get(_CACHE_KIND, [name for text in names for name in text.values()])
        yield from ({family: found[name] for family, name in text.items() if name in found} for text in names)


def _read(
    keys: np.ndarray, families: Sequence[str], cache: Cache | None, shared: SharedParse
) -> Iterator[Counts]:
    for entries in _stored(keys, families, cache or shared.store):
        if len(entries) < len(families):
            raise InputError("The cache was emptied during the run. Run again.")
        yield {name: n for entry in entries.values() for name, n in json.loads(entry).items()}


@lru_cache
def _spacy_version() -> str:
    return version("spacy")


def _fill(
    texts: Sequence[str],
    keys: np.ndarray,
    families: set[str],
    pipeline: Path,
    cache: Cache,
    resources: Resources,
) -> None:
    """Parse the texts for which the cache lacks any of `families`, and store their counts."""
    rows = np.sort(np.unique(keys, return_index=True)[1])
    lacking, gaps = np.zeros(len(rows), bool), set[str]()
    for number, entries in enumerate(_stored(keys[rows], families, cache)):
        lacking[number] = len(entries) < len(families)
        gaps |= families - entries.keys()
    if not gaps:
        return
    rows = rows[lacking]
    # What the same components can give besides is kept too, for a later call or run.
    running = _components(gaps, pipeline)
    given = tuple(family for family in COMPONENTS if _components([family], pipeline) <= running)
    unsaved: dict[str, bytes] = {}
    saved_at = time.monotonic()
    with resources.log.stage("Tagging", len(rows)) as advance:
        try:
            for finished in _parse(Texts(texts, rows), given, pipeline, resources.executor):
                unsaved |= {
                    _entry(keys[rows[number]], family): json.dumps(counts[family]).encode()
                    for number, counts in finished.items()
                    for family in given
                }
                if time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                    cache.put(_CACHE_KIND, unsaved)
                    unsaved, saved_at = {}, time.monotonic()
                advance(len(finished))
        finally:
            cache.put(_CACHE_KIND, unsaved)


def _components(families: Collection[str], pipeline: Path) -> set[str]:
    names = {name for family in families for name in COMPONENTS[family]}
    return names if SYNTAX in families or _tags_by_parse(pipeline) else names - {"parser"}


def _tags_by_parse(pipeline: Path) -> bool:
    """English needs the parse to tell "have" and "do" as verbs from auxiliaries. Others tag without it."""
    return pipeline.name.startswith("en_")


def _parse(
    texts: Sequence[str], families: tuple[str, ...], pipeline: Path, executor: Executor | None
) -> Iterator[dict[int, dict[str, Counter[str]]]]:
    """After each batch, the numbers of the texts that it completed, with their counts by family."""
    totals: dict[int, dict[str, Counter[str]]] = {}
    with closing(_counted(texts, families, pipeline, executor)) as batches:
        for batch in batches:
            for number, counts in batch:
                total = totals.setdefault(number, {family: Counter() for family in families})
                for family in families:
                    total[family].update(counts[family])
            # The batch's last text may go on in the next.
            yield {number: totals.pop(number) for number in list(totals)[:-1]}
    yield totals


def _counted(
    texts: Sequence[str], families: tuple[str, ...], pipeline: Path, executor: Executor | None
) -> Generator[Counted]:
    """The counts of each batch, in order. The batches are the same whoever parses them."""
    from joblib import Parallel, cpu_count, delayed

    processes = min(sum(map(len, texts)) // _CHARACTERS_PER_PROCESS + 1, cpu_count(), _MOST_PROCESSES)
    # A worker for each GPU may be fewer processes than this host's cores can keep busy.
    if executor and (not executor.on_this_host or executor.size >= processes):
        upload = executor.upload(pipeline, filter(Path.is_file, pipeline.rglob("*")))
        return executor.in_order(
            Task(_count_on_worker, (batch, families, _spacy_version()), upload) for batch in _batches(texts)
        )
    jobs = (delayed(_count_batch)(batch, families, pipeline) for batch in _batches(texts))
    return Parallel(n_jobs=processes, return_as="generator")(jobs)


def _count_on_worker(state: WorkerState, batch: Batch, families: tuple[str, ...], spacy: str) -> Counted:
    if spacy != _spacy_version():  # The counts are cached under the client's version.
        raise InputError(
            f"A worker has spaCy {_spacy_version()}, and this machine has {spacy}. Install the same "
            "everywhere, and restart the cluster."
        )
    return _count_batch(batch, families, state.upload)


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


def _count_batch(batch: Batch, families: tuple[str, ...], pipeline: Path) -> Counted:
    numbers, pieces = zip(*batch, strict=True)
    nlp = _load(pipeline, families)
    docs = [nlp.make_doc(piece) for piece in pieces]
    # No count may depend on what else is wanted. After the parser, entities would follow its sentences,
    # and tags its labels.
    places = {"ner": -1, "parser": 0 if _tags_by_parse(pipeline) else 1}
    for name in sorted(nlp.pipe_names, key=lambda name: places.get(name, 0)):
        docs = list(nlp.get_pipe(name).pipe(docs, batch_size=len(docs)))
    if len(nlp.vocab.strings) > _MOST_STRINGS:
        _load.cache_clear()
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
