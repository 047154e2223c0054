"""One pass of spaCy over texts, in batches of bounded size, on several cores or on a cluster."""

import threading
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from stylescope.features.annotations import Counts, count_classes, count_entities, count_syntax
from stylescope.features.annotator import Annotator
from stylescope.features.pipelines import load_pipeline
from stylescope.runtime.cluster import Executor, Task, WorkerState
from stylescope.runtime.errors import InputError
from stylescope.runtime.forking import map_forked, spare_cores
from stylescope.text.lazy import batched
from stylescope.text.sentences import split_sentences

# spaCy's memory grows with a batch, so texts go in as pieces, and pieces in batches of this many characters.
PIECE_CHARACTERS = 5_000
BATCH_CHARACTERS = 20_000
# A pipeline remembers every word that it has met, so it is loaded afresh once it knows this many.
MOST_STRINGS = 500_000
_REMEMBERED_SPELLINGS = 200_000  # that the tokeniser need not split again
# Threads stand in for forked copies off Linux. About a quarter of the work holds Python's lock.
_CHARACTERS_PER_THREAD, _MOST_THREADS = 50_000, 4
_BATCHES_PER_FORK = 24  # after which progress is shown and saved
# A process takes seconds to start and holds its own pipeline, so it pays only for a large corpus.
LEAST_FOR_PROCESSES = 4_000_000  # characters
_CHARACTERS_PER_PROCESS, _MOST_PROCESSES = 1_000_000, 8
_LOADING = threading.Lock()

SYNTAX = "syntax"  # The counts behind the TCR set, which are treated like those of a family.
COUNTERS = {"TAG": count_classes, "NER": count_entities, SYNTAX: count_syntax}
_TAGGER = {"tok2vec", "tagger", "morphologizer", "attribute_ruler"}
_ALL_COMPONENTS = {*_TAGGER, "parser", "ner", "senter", "lemmatizer", "trainable_lemmatizer"}

Batch = list[tuple[int, str]]  # Pieces, each with the number of its text.
Counted = tuple[int, dict[str, Counts]]  # The number of a text, and counts by family.


def components(families: Collection[str], pipeline: Path) -> set[str]:
    """Return the parts of a pipeline that these families need. Its entity recogniser stands alone."""
    parser = _TAGGER | {"parser"}
    needs = {"TAG": parser if _tags_by_parse(pipeline) else _TAGGER, "NER": {"ner"}, SYNTAX: parser}
    return {name for family in families for name in needs[family]}


def _tags_by_parse(pipeline: Path) -> bool:
    """English needs the parse to tell "have" and "do" as verbs from auxiliaries. Others tag without it."""
    return pipeline.name.startswith("en_")


def parse(
    texts: Sequence[str], families: tuple[str, ...], pipeline: Path, executor: Executor | None
) -> Iterator[Counted]:
    """Yield each text's counts, which are the sums over its pieces, as soon as they are complete."""
    with closing(_count_batches(texts, families, pipeline, executor)) as counted:
        for number, pieces in groupby(chain.from_iterable(counted), itemgetter(0)):
            totals: dict[str, Any] = {family: Counter() for family in families}
            for _, counts in pieces:
                for family in families:
                    totals[family].update(counts[family])
            yield number, totals


def _count_batches(
    texts: Sequence[str], families: tuple[str, ...], pipeline: Path, executor: Executor | None
) -> Generator[list[Counted]]:
    """Yield the counts of each batch, in order. The batches are the same whoever parses them."""
    from joblib import Parallel, cpu_count, delayed

    characters, processes = sum(map(len, texts)), 1
    if characters >= LEAST_FOR_PROCESSES:
        processes = min(characters // _CHARACTERS_PER_PROCESS + 1, cpu_count(), _MOST_PROCESSES)
    # A worker for each GPU may be fewer processes than this host's cores can keep busy.
    if executor and (not executor.on_this_host or executor.size >= processes):
        upload = executor.upload(pipeline, filter(Path.is_file, pipeline.rglob("*")))
        job = (families, version("spacy"))
        yield from executor.in_order(Task(count_on_worker, (batch, *job), upload) for batch in batches(texts))
        return
    jobs = (delayed(count_batch)(batch, families, pipeline) for batch in batches(texts))
    if processes > 1:
        yield from Parallel(processes, return_as="generator")(jobs)
        return
    threads = min(characters // _CHARACTERS_PER_THREAD + 1, cpu_count(), _MOST_THREADS)
    with threadpool_limits(1, "blas"):
        if threads > 1 and spare_cores():
            yield from _count_forked(batches(texts), families, pipeline)
        else:
            yield from Parallel(threads, backend="threading", return_as="generator")(jobs)


def _count_forked(
    batches: Iterator[Batch], families: tuple[str, ...], pipeline: Path
) -> Iterator[list[Counted]]:
    """Yield the counts of each batch. Copies of this process share its pipeline, and not Python's lock."""
    count = partial(count_batch, families=families, pipeline=pipeline)
    count([(0, "Load and compile, once for all the copies.")])
    for some in batched(batches, _BATCHES_PER_FORK):
        yield from map_forked(count, some)


def batches(texts: Iterable[str]) -> Iterator[Batch]:
    """Yield the pieces of normalised texts, in order. Every text has at least one."""
    batch: Batch = []
    size = 0
    for number, text in enumerate(texts):
        for piece in _pieces(text):
            if size + len(piece) > BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
            batch.append((number, piece))
            size += len(piece)
    yield batch


def _pieces(text: str) -> Iterator[str]:
    """Yield whole sentences, up to a piece's length. A longer sentence is cut at spaces, if it has any."""
    if len(text) < PIECE_CHARACTERS:
        yield text.replace("\n", " ")
        return
    piece = ""
    for sentence in split_sentences(text):
        if piece and len(piece) + len(sentence) >= PIECE_CHARACTERS:
            yield piece
            piece = ""
        start = 0
        while len(sentence) - start > PIECE_CHARACTERS:
            end = sentence.rfind(" ", start, start + PIECE_CHARACTERS) + 1 or start + PIECE_CHARACTERS
            yield sentence[start:end]
            start = end
        piece = f"{piece} {sentence[start:]}".lstrip()
    yield piece


def count_on_worker(state: WorkerState, batch: Batch, families: tuple[str, ...], spacy: str) -> list[Counted]:
    """Run `count_batch`, if the worker has the version of spaCy that the counts will be cached under."""
    if spacy != version("spacy"):
        raise InputError(
            f"A worker has spaCy {version('spacy')}, and this machine has {spacy}. Install the same "
            "everywhere, and restart the cluster."
        )
    return count_batch(batch, families, state.upload)


def count_batch(batch: Batch, families: tuple[str, ...], pipeline: Path) -> list[Counted]:
    """Return the counts of each piece."""
    with _LOADING:
        annotate = _load(pipeline, families)
    docs = annotate([piece for _, piece in batch])
    if len(annotate.nlp.vocab.strings) > MOST_STRINGS:
        _load.cache_clear()
    return [
        (number, {family: COUNTERS[family](doc) for family in families})
        for (number, _), doc in zip(batch, docs, strict=True)
    ]


@lru_cache(maxsize=2)
def _load(pipeline: Path, families: tuple[str, ...]) -> Annotator:
    nlp = load_pipeline(pipeline, exclude=_ALL_COMPONENTS - components(families, pipeline))
    if hasattr(nlp.tokenizer, "max_cache_size"):
        nlp.tokenizer.max_cache_size = _REMEMBERED_SPELLINGS
    # No count may depend on what else is wanted. After the parser, entities would follow its sentences,
    # and tags its labels.
    order = {"ner": -1, "parser": 0 if _tags_by_parse(pipeline) else 1}
    return Annotator(nlp, sorted(nlp.pipe_names, key=lambda name: order.get(name, 0)))
