"""One client for the vendors' embedding APIs and any OpenAI-compatible server."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import openai

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.pieces import ModelError, TextVector, average
from stylescope.runtime.servers import TooLargeError, check_key, connect, estimate_tokens, explain, retrying
from stylescope.runtime.vendors import VENDORS, find_endpoint

_SHORTEST_PIECE = 32


class _Piece(NamedTuple):
    position: int  # of the text that it is part of
    text: str
    ends_text: bool


def _cut(text: str, count: int) -> list[str]:
    """Return `count` parts of nearly equal length that join up to the text, cut at spaces if it has any."""
    parts, start = [], 0
    for left in range(count, 1, -1):
        end = start + (len(text) - start) // left
        space = text.rfind(" ", (start + 3 * end) // 4 + 1, end + 1)
        end = space if space > 0 else end
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]


def windows(text: str, limit: int) -> list[str]:
    """Return parts that join up to the text, each of at most `limit` estimated tokens."""
    count = min(math.ceil(estimate_tokens(text) / limit), len(text))
    if count <= 1:
        return [text]
    return [piece for part in _cut(text, count) for piece in windows(part, limit)]


def _opening(text: str, limit: int) -> str:
    while (tokens := estimate_tokens(text)) > limit:
        text = text[: len(text) * limit // tokens]
    return text


def _halves(batch: list[_Piece], window: bool) -> list[list[_Piece]]:
    """Halve a batch, or the text of a single piece. Without `window`, a text's second half is dropped."""
    if len(batch) > 1:
        return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    position, text, ends_text = batch[0]
    first, second = _cut(text, 2)
    if not window:
        return [[_Piece(position, first, True)]]
    return [[_Piece(position, first, False)], [_Piece(position, second, ends_text)]]


class HostedEncoder:
    def __init__(self, entry: Entry, options: EmbeddingOptions) -> None:
        if entry.retired:
            raise ModelError(entry.retired)
        self._entry, self._options = entry, options
        self._endpoint = find_endpoint(entry.vendor, entry.base_url, entry.api_key_env)
        check_key(self._endpoint)
        self._prompt = entry.prompt or ""
        limit = entry.hosted_limit
        self._room = max(1, min(limit, entry.request_tokens) - estimate_tokens(self._prompt))
        self.details: dict[str, Any] = {"precision": "hosted", "max_tokens": limit}

    def encode(self, texts: Sequence[str], window: bool) -> Generator[dict[int, TextVector]]:
        """After each request, yield the vectors of the texts that it completed, by their position.

        All are of the version in `details`. A text whose pieces got two versions is passed over.
        """
        vectors, lengths, versions = [], [], set()  # of the pieces of the text in hand
        with connect(self._endpoint, self._options.timeout) as client:
            for pieces, answers in self._answered(client, self._batches(texts, window), window):
                finished = {}
                for piece, vector in zip(pieces, answers, strict=True):
                    vectors.append(vector)
                    lengths.append(len(piece.text))
                    versions.add(self.details["revision"])
                    if not piece.ends_text:
                        continue
                    if len(versions) == 1:
                        whole = len(texts[piece.position])
                        finished[piece.position] = TextVector(average(vectors, lengths), sum(lengths), whole)
                    vectors, lengths, versions = [], [], set()
                yield finished

    def _batches(self, texts: Sequence[str], window: bool) -> Iterator[list[_Piece]]:
        """Yield the texts' pieces in order, as many at a time as the model's entry allows a request."""
        batch: list[_Piece] = []
        filled = 0
        for position, text in enumerate(texts):
            parts = windows(text, self._room) if window else [_opening(text, self._room)]
            for number, part in enumerate(parts, start=1):
                tokens = estimate_tokens(self._prompt + part)
                full = len(batch) == self._entry.request_texts or filled + tokens > self._entry.request_tokens
                if batch and full:
                    yield batch
                    batch, filled = [], 0
                batch.append(_Piece(position, part, number == len(parts)))
                filled += tokens
        if batch:
            yield batch

    def _answered(
        self, client: openai.OpenAI, batches: Iterable[list[_Piece]], window: bool
    ) -> Iterator[tuple[list[_Piece], np.ndarray]]:
        """Yield each batch with its vectors. One that the server finds too large is sent as two halves."""
        for batch in batches:
            try:
                yield batch, retrying(self._options.retries)(self._request, client, batch)
            except TooLargeError:
                if len(batch) == 1 and len(batch[0].text) < _SHORTEST_PIECE:
                    raise
                yield from self._answered(client, _halves(batch, window), window)

    def _request(self, client: openai.OpenAI, batch: list[_Piece]) -> np.ndarray:
        inputs = [self._prompt + piece.text for piece in batch]
        extra = VENDORS[self._entry.vendor].extra_body if self._entry.vendor else None
        try:
            # encoding_format stays unset: Voyage rejects "float".
            reply = client.embeddings.create(model=self._entry.id, input=inputs, extra_body=extra)
            return self._read(reply, inputs)
        except openai.APIError as error:
            tokens = sum(map(estimate_tokens, inputs)) if len(inputs) > 1 else 0
            raise explain(error, self._endpoint, self._entry.id, "embedding", batch_tokens=tokens) from None
        except (ValueError, TypeError, AttributeError) as error:
            raise ModelError("the server's reply does not hold vectors. Check base_url") from error

    def _read(self, reply: Any, inputs: list[str]) -> np.ndarray:
        # Google leaves out an index of 0, and some servers leave out all.
        numbered = any(item.index is not None for item in reply.data)
        placed = {(item.index or 0) if numbered else i: item.embedding for i, item in enumerate(reply.data)}
        if len(reply.data) != len(inputs) or placed.keys() != set(range(len(inputs))):
            raise ModelError(
                f"the server's {len(reply.data)} vectors do not match the {len(inputs)} texts sent"
            )
        vectors = np.array([placed[index] for index in range(len(inputs))], np.float32)
        if vectors.ndim != 2 or not vectors.size:
            raise ValueError
        self.details["revision"] = str(reply.model) if reply.model else None
        return vectors
