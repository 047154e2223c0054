"""Texts to windows of token ids, and windows to batches."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from stylescope.embedding.pieces import ModelError

FRAMED_WORD = "zebra"
_BLOCK_TEXTS = 256
_BLOCK_CHARACTERS = 1_000_000
_MOST_PADDING = 0.05


@dataclass(frozen=True)
class Window:
    """What the model reads at once. Of its `ids`, `length` are the text's own."""

    position: int
    ids: np.ndarray
    length: int
    text_tokens: int
    text_windows: int


class Splitter:
    """Cuts texts into windows of up to `limit` tokens, each framed by the model's special tokens and prompt.

    `token_ids` gives the texts' own tokens. `framed` is the model's whole input for FRAMED_WORD, so whatever
    lies around that word is the frame, chat templates included.
    """

    def __init__(
        self, token_ids: Callable[[list[str]], list[list[int]]], framed: list[int], prompt: str, limit: int
    ) -> None:
        self._token_ids, self.limit = token_ids, limit
        # Byte-level tokenisers join the space that ends a prompt to the next word.
        self._lead = " " if prompt.endswith(" ") else ""
        word = self._tokenise([FRAMED_WORD])[0].tolist()
        starts = [start for start in range(len(framed)) if framed[start : start + len(word)] == word]
        if not starts:
            raise ModelError(f"its prompt '{prompt}' merges with the text. End the prompt with a space")
        self._before = np.array(framed[: starts[-1]], np.int64)
        self._after = np.array(framed[starts[-1] + len(word) :], np.int64)
        self.room = limit - len(self._before) - len(self._after)
        if self.room < 1:
            raise ModelError(f"a limit of {limit} tokens leaves no room for the text. Raise max_tokens")

    def split(self, texts: Sequence[str], positions: Sequence[int], window: bool) -> list[Window]:
        """Return the windows of the texts at `positions`. A long text's are equal, so none is a scrap."""
        windows = []
        for position, ids in zip(positions, self._tokenise([texts[i] for i in positions]), strict=True):
            read = len(ids) if window else min(len(ids), self.room)
            count = max(1, math.ceil(read / self.room))
            for start, end in pairwise(read * cut // count for cut in range(count + 1)):
                framed = np.concatenate([self._before, ids[start:end], self._after])
                windows.append(Window(position, framed, end - start, len(ids), count))
        return windows

    def _tokenise(self, texts: list[str]) -> list[np.ndarray]:
        return [np.array(ids, np.int64) for ids in self._token_ids([self._lead + text for text in texts])]


def blocks(texts: Sequence[str]) -> Iterator[list[int]]:
    """Yield positions to tokenise together, longest first. Blocks start small, so compute starts soon."""
    block: list[int] = []
    most, characters = 32, 0
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    for position in map(int, np.argsort(-lengths, kind="stable")):
        block.append(position)
        characters += lengths[position]
        if len(block) == most or characters >= _BLOCK_CHARACTERS:
            yield block
            block, most, characters = [], min(2 * most, _BLOCK_TEXTS), 0
    if block:
        yield block


def batch_size(windows: Sequence[Window], start: int, budget: int, padded: bool) -> int:
    """Count the windows from `start`, longest first, that fit a budget of tokens. At least one does."""
    longest = tokens = len(windows[start].ids)
    for end in range(start + 1, len(windows)):
        tokens += len(windows[end].ids)
        cost = longest * (end - start + 1) if padded else tokens
        if cost > budget or cost - tokens > _MOST_PADDING * cost:
            return end - start
    return len(windows) - start
