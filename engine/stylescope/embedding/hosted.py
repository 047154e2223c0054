"""One client for the vendors' embedding APIs and any OpenAI-compatible server."""

import time
from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

import numpy as np
import openai

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.pieces import ModelError, TextVector, average
from stylescope.runtime.servers import TooLargeError, check_key, connect, estimate_tokens, wait_or_fail
from stylescope.runtime.vendors import VENDORS, find_endpoint

_SHORTEST_PIECE = 32


class _Piece(NamedTuple):
    position: int
    text: str


def _cut(text: str, count: int) -> list[str]:
    """`count` parts of nearly equal length that join up to the text, cut at spaces where there are any."""
    parts, start = [], 0
    for left in range(count, 1, -1):
        end = start + (len(text) - start) // left
        space = text.rfind(" ", (start + 3 * end) // 4 + 1, end + 1)
        end = space if space > 0 else end
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]


def _windows(text: str, limit: int) -> list[str]:
    count = min(-(-estimate_tokens(text) // limit), len(text))
    return [text] if count <= 1 else [piece for part in _cut(text, count) for piece in _windows(part, limit)]


def _opening(text: str, limit: int) -> str:
    while (tokens := estimate_tokens(text)) > limit:
        text = text[: len(text) * limit // tokens]
    return text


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
        queue: deque[_Piece] = deque()
        left: dict[int, int] = {}
        unread = enumerate(texts)

        def refill() -> bool:
            """Keep a request's worth of pieces in the queue, and tell whether there are any."""
            while len(queue) < self._entry.request_texts and (numbered := next(unread, None)):
                position, text = numbered
                parts = _windows(text, self._room) if window else [_opening(text, self._room)]
                queue.extend(_Piece(position, part) for part in parts)
                left[position] = len(parts)
            return bool(queue)

        started: dict[int, list[tuple[np.ndarray, int]]] = defaultdict(list)
        with connect(self._endpoint, self._options.timeout) as client:
            most = self._entry.request_texts
            while refill():
                batch = self._take(queue, most)
                try:
                    vectors = self._request(client, [self._prompt + piece.text for piece in batch])
                except TooLargeError:
                    if len(batch) == 1:
                        position, text = batch[0]
                        if len(text) < _SHORTEST_PIECE:
                            raise
                        batch = [_Piece(position, half) for half in _cut(text, 2)[: 2 if window else 1]]
                        left[position] += len(batch) - 1
                    queue.extendleft(reversed(batch))
                    most = max(1, len(batch) // 2)
                    continue
                # The refusal may have been for one long text, so batches grow back.
                most = min(most + 1 + most // 8, self._entry.request_texts)
                finished = {}
                for (position, text), vector in zip(batch, vectors, strict=True):
                    started[position].append((vector, len(text)))
                    left[position] -= 1
                    if not left[position]:
                        del left[position]
                        parts, lengths = zip(*started.pop(position), strict=True)
                        finished[position] = TextVector(
                            average(parts, lengths), sum(lengths), len(texts[position])
                        )
                yield finished

    def _take(self, queue: deque[_Piece], most: int) -> list[_Piece]:
        batch: list[_Piece] = []
        tokens = 0
        while queue and len(batch) < most:
            tokens += estimate_tokens(self._prompt + queue[0].text)
            if batch and tokens > self._entry.request_tokens:
                break
            batch.append(queue.popleft())
        return batch

    def _request(self, client: openai.OpenAI, inputs: list[str]) -> np.ndarray:
        extra = VENDORS[self._entry.vendor].extra_body if self._entry.vendor else None
        attempt = 0
        while True:
            try:
                # encoding_format stays unset: Voyage rejects "float".
                return self._read(
                    client.embeddings.create(model=self._entry.id, input=inputs, extra_body=extra), inputs
                )
            except openai.APIError as error:
                time.sleep(
                    wait_or_fail(
                        error,
                        attempt,
                        endpoint=self._endpoint,
                        model=self._entry.id,
                        retries=self._options.retries,
                        section="embedding",
                    )
                )
                attempt += 1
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
        if reply.model:
            self.details["revision"] = str(reply.model)
        return vectors
