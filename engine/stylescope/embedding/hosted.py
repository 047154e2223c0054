"""One client for the vendors' embedding APIs and any OpenAI-compatible server."""

import os
import re
import time
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import openai

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.options import EmbeddingOptions
from stylescope.embedding.pieces import ModelError, TextVector, average
from stylescope.embedding.vendors import VENDORS, Endpoint, find_endpoint

_UNSTATED_LIMIT = 512
_SHORTEST_PIECE = 32
_LONGEST_WAIT_SECONDS = 120
_TOO_LARGE = re.compile(
    r"\btokens\b|too (long|large|many|big)|batch|context (length|size)|3210|at most", re.I
)
_CHEAP_CHARACTERS = re.compile(r"[A-Za-z ]+")


class _TooLargeError(ModelError):
    """The server refused a request for its size."""


class _Piece(NamedTuple):
    position: int
    text: str


def estimate_tokens(text: str) -> int:
    """A high guess, as vendors' tokenisers are not at hand: a token for 3 plain letters or 1 other sign."""
    others = len(_CHEAP_CHARACTERS.sub("", text))
    return others + -(-(len(text) - others) // 3)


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


def _connect(endpoint: Endpoint, timeout: float) -> openai.OpenAI:
    # Left alone, the client sends OpenAI's key, organisation and custom headers to any address.
    key = endpoint.key or "none"
    headers: dict[str, Any] = {}
    if not endpoint.is_openai:
        custom = [
            line.split(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        ]
        names = {"OpenAI-Organization", "OpenAI-Project", *custom}
        headers = {name: openai.omit for name in names if name and name.lower() != "authorization"}
        headers["Authorization"] = f"Bearer {key}"
    return openai.OpenAI(
        api_key=key,
        base_url=endpoint.url,
        default_headers=headers,
        timeout=timeout,
        max_retries=0,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )


def _asked_wait(error: openai.APIError) -> float | None:
    """The seconds that a server asks for: in a header or, at Google, in the body."""
    if isinstance(error, openai.APIStatusError):
        with suppress(ValueError):
            return float(error.response.headers.get("retry-after", ""))
    asked = re.search(r"retryDelay\W+(\d+\.?\d*)s", str(error.body))
    return float(asked[1]) if asked else None


class HostedEncoder:
    def __init__(self, entry: Entry, options: EmbeddingOptions) -> None:
        if entry.retired:
            raise ModelError(entry.retired)
        self._entry, self._options = entry, options
        self._endpoint = find_endpoint(entry.vendor, entry.base_url, entry.api_key_env)
        self._variables = " or ".join(self._endpoint.key_variables)
        if self._variables and not self._endpoint.key:
            raise ModelError(f"it needs a key in the environment variable {self._variables}")
        if not re.fullmatch(r"[!-~]*", self._endpoint.key):
            raise ModelError(f"{self._variables} holds spaces or other characters that no key has")
        self._prompt = entry.prompt or ""
        limit = entry.max_tokens or _UNSTATED_LIMIT
        self._room = max(1, min(limit, entry.request_tokens) - estimate_tokens(self._prompt))
        self.details: dict[str, Any] = {"precision": "hosted", "max_tokens": limit}

    def encode(self, texts: Sequence[str], window: bool) -> Generator[dict[int, TextVector]]:
        queue = deque(
            _Piece(position, part)
            for position, text in enumerate(texts)
            for part in (_windows(text, self._room) if window else [_opening(text, self._room)])
        )
        left = Counter(piece.position for piece in queue)
        started: dict[int, list[tuple[np.ndarray, int]]] = defaultdict(list)
        with _connect(self._endpoint, self._options.timeout) as client:
            most = self._entry.request_texts
            while queue:
                batch = self._take(queue, most)
                try:
                    vectors = self._request(client, [self._prompt + piece.text for piece in batch])
                except _TooLargeError:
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
                time.sleep(self._wait_or_fail(error, attempt))
                attempt += 1
            except (ValueError, TypeError, AttributeError) as error:
                raise ModelError("the server's reply does not hold vectors. Check base_url") from error

    def _wait_or_fail(self, error: openai.APIError, attempt: int) -> float:
        """The seconds to wait before trying again, unless waiting cannot help."""
        status = getattr(error, "status_code", None)
        said = f"HTTP {status}, {error.body}" if status else str(error)
        if self._endpoint.key:
            said = said.replace(self._endpoint.key, "[key]")
        wait = _asked_wait(error)
        if status in (401, 403):
            # Servers quote part of a key that they refuse, so their words are not passed on.
            where = self._variables or "the variable that api_key_env names in its entry"
            raise ModelError(f"the server refused access ({status}). Check the key in {where}") from None
        if status == 413 or (status in (400, 422, 500) and _TOO_LARGE.search(said)):
            raise _TooLargeError(said) from None
        if status == 404:
            said = f"the server has no '{self._entry.id}'. It may be retired or misspelt. {said}"
        elif "insufficient_quota" in said:
            said = "the account's credit is used up. Add some and run again"
        elif status is None or status in (408, 409, 429) or status >= 500:
            if attempt < self._options.retries and (wait or 0) <= _LONGEST_WAIT_SECONDS:
                return min(2.0**attempt, 30) if wait is None else max(wait, 0)
            said = f"the server is busy or out of reach. Run again later, or raise embedding.retries. {said}"
        raise ModelError(said) from None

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
