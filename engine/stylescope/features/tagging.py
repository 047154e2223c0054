"""The counts that need spaCy, read from the cache. Only the texts that it lacks are parsed."""

import json
import shutil
import tempfile
import time
import weakref
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np

from stylescope.features.annotations import Counts
from stylescope.features.measures import families_of
from stylescope.features.parsing import COUNTERS, PIECE_CHARACTERS, SYNTAX, components, parse
from stylescope.features.pipelines import PipelineUnavailable, pipeline_folder
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.errors import InputError
from stylescope.runtime.resources import Resources
from stylescope.runtime.scratch import temporary_space
from stylescope.text.lazy import Texts, batched

# Raise the first with any change to what is counted, and the second with one to where sentences end.
_FORMAT_VERSION, _SENTENCES_VERSION = 2, 1
_CACHE_KIND = "parses"
TEXTS_PER_LOOKUP = 2000
_SAVE_EVERY_SECONDS = 1.0


class SharedParse:
    """Lets all the features of a run come from one pass of spaCy, with or without a cache.

    Make one for the run, with the `names` of all the features that it will ask for, and pass it as `shared=`
    to both `compute_features` and `tcr_features`, in either order.
    """

    def __init__(self, names: Collection[str] = (), *, tcr: bool = False) -> None:
        self.families = COUNTERS.keys() & families_of(names)
        if tcr:
            self.families.add(SYNTAX)
        # Remembered, so that a run waits for a silent server only once.
        self.failure: PipelineUnavailable | None = None

    @cached_property
    def cache(self) -> Cache:
        """A temporary cache for a run that has none. Its folder goes when nothing refers to it any more."""
        with temporary_space():
            cache = Cache(Path(tempfile.mkdtemp(prefix="stylescope-")))
        weakref.finalize(cache, shutil.rmtree, cache.folder, ignore_errors=True)
        return cache


def count_tags(
    texts: Sequence[str],
    families: Sequence[str],
    language: str,
    resources: Resources,
    shared: SharedParse | None = None,
) -> Iterator[Counts]:
    """Return the counts behind `families` for each normalised text. spaCy is imported only on a cache miss.

    All parsing is done in this call. The counts are read back from the cache as they are asked for.
    """
    shared = shared or SharedParse()
    if shared.failure:
        raise shared.failure
    try:
        pipeline = pipeline_folder(language, resources.downloads, resources.log)
        parses = _Parses(texts, pipeline, resources.cache or shared.cache)
        parses.fill({*families, *shared.families}, resources)
    except PipelineUnavailable as failure:
        shared.failure = failure
        raise
    return parses.read(families)


class _Parses:
    """The entries of some texts in the cache: one for each text and family."""

    def __init__(self, texts: Sequence[str], pipeline: Path, cache: Cache) -> None:
        self._texts, self._pipeline, self._cache = texts, pipeline, cache
        recipe = (_FORMAT_VERSION, version("spacy"), pipeline.name)
        self._keys = np.fromiter((_key(recipe, text) for text in texts), "V32", len(texts))

    def fill(self, families: set[str], resources: Resources) -> None:
        """Parse the texts that lack any of `families`, and store their counts."""
        rows = np.sort(np.unique(self._keys, return_index=True)[1])
        lacking, gaps = np.zeros(len(rows), bool), set[str]()
        for number, entries in enumerate(self._stored(self._keys[rows], families)):
            lacking[number] = len(entries) < len(families)
            gaps |= families - entries.keys()
        if not gaps:
            return
        rows = rows[lacking]
        # What the same components can give besides is kept too, for a later call or run.
        running = components(gaps, self._pipeline)
        given = tuple(family for family in COUNTERS if components([family], self._pipeline) <= running)
        parsed = parse(Texts(self._texts, rows), given, self._pipeline, resources.executor)
        unsaved: dict[str, bytes] = {}
        saved_at = time.monotonic()
        with resources.log.stage("Tagging", len(rows)) as advance:
            try:
                for number, counts in parsed:
                    key = self._keys[rows[number]]
                    unsaved |= {_entry(key, family): json.dumps(counts[family]).encode() for family in given}
                    if time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                        self._cache.put(_CACHE_KIND, unsaved)
                        unsaved, saved_at = {}, time.monotonic()
                    advance(1)
            finally:
                self._cache.put(_CACHE_KIND, unsaved)

    def read(self, families: Sequence[str]) -> Iterator[Counts]:
        """Yield each text's counts of all `families` together."""
        for entries in self._stored(self._keys, families):
            if len(entries) < len(families):
                raise InputError("The cache was emptied during the run. Run again.")
            yield {name: n for entry in entries.values() for name, n in json.loads(entry).items()}

    def _stored(self, keys: np.ndarray, families: Collection[str]) -> Iterator[dict[str, bytes]]:
        """Yield for each key what the cache holds of `families`."""
        for some in batched(keys, TEXTS_PER_LOOKUP):
            found = self._cache.get(_CACHE_KIND, [_entry(key, family) for key in some for family in families])
            for key in some:
                yield {family: entry for family in families if (entry := found.get(_entry(key, family)))}


def _key(recipe: tuple[int, str, str], text: str) -> bytes:
    """Return the key of a text's counts. A short text goes to spaCy whole, wherever its sentences end."""
    # Entries without a version of the sentences were counted with a space put after each 。
    is_whole = len(text) < PIECE_CHARACTERS and "。" not in text
    return bytes.fromhex(digest(*recipe, text) if is_whole else digest(*recipe, _SENTENCES_VERSION, text))


def _entry(key: np.void, family: str) -> str:
    return f"{key.tobytes().hex()}-{family}"
