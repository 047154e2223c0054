"""The counts that need spaCy: parts of speech and named entities, from one cached pass."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stylescope.cache import Cache, digest
from stylescope.features.pipelines import PipelineUnavailable
from stylescope.features.text import split_sentences
from stylescope.log import Log

# Raise this with any change to what is counted, or to how texts are cut into pieces.
_FORMAT_VERSION = 1
_CACHE_KIND = "parses"

# spaCy's memory grows with a batch, so texts go in as pieces, and pieces in batches of this many characters.
_PIECE_CHARACTERS = 5_000
_BATCH_CHARACTERS = 20_000
# A further process takes seconds to start and holds its own pipeline, so it must have enough to do.
_CHARACTERS_PER_PROCESS = 1_000_000
_MOST_PROCESSES = 8

# In the small pipelines the entity recogniser has its own encoder.
COMPONENTS = {"TAG": ("tok2vec", "tagger", "morphologizer", "parser", "attribute_ruler"), "NER": ("ner",)}
_NEVER_NEEDED = ("senter", "lemmatizer", "trainable_lemmatizer")
_TAGS = {"nouns": "NOUN", "verbs": "VERB", "adjectives": "ADJ"}
# Each language's training corpus has its own labels.
_ENTITIES = {
    "persons": ("PER", "PERSON", "PRS", "PS", "persName"),
    "places": ("LOC", "GPE", "GPE_LOC", "LC", "placeName", "geogName"),
    "organisations": ("ORG", "ORGANIZATION", "GPE_ORG", "OG", "orgName"),
}

Counts = dict[str, int]
Batch = list[tuple[int, str]]  # Pieces, each with the number of its text.


def count_tags(
    texts: Sequence[str], families: Sequence[str], *, pipeline: Path, cache: Cache | None, log: Log
) -> list[Counts]:
    """The counts behind `families` for each normalised text. spaCy is imported only on a cache miss."""
    recipe = (_FORMAT_VERSION, version("spacy"), pipeline.name)
    keys = {text: {family: digest(recipe, family, text) for family in families} for text in texts}
    wanted = [key for by_family in keys.values() for key in by_family.values()]
    stored = cache.get(_CACHE_KIND, wanted) if cache else {}
    lacking = tuple(family for family in families if any(keys[text][family] not in stored for text in keys))
    new = [text for text in keys if any(key not in stored for key in keys[text].values())]
    if new:
        with log.stage("Tagging", len(new)) as advance:
            for finished in _parse(new, lacking, pipeline):
                entries = {
                    keys[text][family]: json.dumps(counts[family]).encode()
                    for text, counts in finished.items()
                    for family in lacking
                }
                stored |= entries
                if cache and entries:
                    cache.put(_CACHE_KIND, entries)
                advance(len(finished))
    return [
        {name: n for key in keys[text].values() for name, n in json.loads(stored[key]).items()}
        for text in texts
    ]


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
    # Entities first: after the parser they would follow its sentences, and so depend on TAG being wanted.
    for name in sorted(nlp.pipe_names, key=lambda name: name != "ner"):
        docs = list(nlp.get_pipe(name).pipe(docs, batch_size=len(docs)))
    return [(number, _count_doc(doc)) for number, doc in zip(numbers, docs, strict=True)]


def _count_doc(doc: Any) -> dict[str, Counts]:
    tags = Counter(token.pos_ for token in doc if any(map(str.isalnum, token.text)))
    labels = Counter(entity.label_ for entity in doc.ents)
    return {
        "TAG": {"tagged_words": tags.total()} | {column: tags[tag] for column, tag in _TAGS.items()},
        "NER": {column: sum(labels[name] for name in names) for column, names in _ENTITIES.items()},
    }


@lru_cache(maxsize=2)
def _load(pipeline: Path, families: tuple[str, ...]) -> Any:
    import spacy

    unused = [name for family, names in COMPONENTS.items() if family not in families for name in names]
    # English needs the parse to tell "have" and "do" as verbs from auxiliaries. The others tag without it.
    if not pipeline.name.startswith("en_"):
        unused.append("parser")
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
