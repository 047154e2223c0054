"""What is asked of a chat model, hosted or local, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from stylescope.generation.plan import Call
from stylescope.generation.sources import middle
from stylescope.runtime.errors import InputError
from stylescope.text.words import word_count

SHORTEST_EXCERPT = 10


@dataclass(frozen=True)
class Request:
    """A call with its excerpt fitted to the context. `tokens` is the prompt's length, or an estimate."""

    call: Call
    excerpt_words: int
    tokens: int
    seed: int = 0

    def excerpt(self) -> str:
        return middle(self.call.group.excerpt, self.excerpt_words)

    def prompt(self) -> str:
        return self.call.prompt(self.excerpt())


@dataclass(frozen=True)
class Reply:
    """`sent` holds the parameters that went with the prompt. A server may give no token counts."""

    text: str
    finish: str
    model: str
    sent: dict[str, object]
    prompt_tokens: int | None = None
    reply_tokens: int | None = None


Receiver = Callable[[Request, Reply], None]


class Chat(Protocol):
    context: int | None
    place: str

    def count_tokens(self, prompt: str) -> int: ...

    def check(self) -> None:
        """Raise InputError if no call can be made."""

    def answer(self, requests: Sequence[Request], receive: Receiver) -> None:
        """Hand over each reply as it comes, perhaps from another thread. Some calls may get none."""


def fit_request(call: Call, chat: Chat) -> Request:
    """Return the request with the most words of the excerpt that leave room for the reply."""
    excerpt, words = call.group.excerpt, call.group.excerpt_words
    while True:
        tokens = chat.count_tokens(call.prompt(excerpt))
        if chat.context is None or tokens + call.max_tokens <= chat.context:
            return Request(call, words, tokens)
        bare = chat.count_tokens(call.prompt(""))
        room = chat.context - call.max_tokens - bare
        # Aiming 2% low, since tokens are not spread evenly over the words.
        words = word_count(excerpt) * room * 98 // (100 * max(tokens - bare, 1))
        if words < SHORTEST_EXCERPT:
            subject = f" for '{call.source['id']}'" if call.source else ""
            raise InputError(
                f"The prompt '{call.group.template.name}'{subject} ({bare:,} tokens without an excerpt) "
                f"and its reply ({call.max_tokens:,}) do not fit the model's context of {chat.context:,}. "
                "Lower words=, generator.max_tokens or chunk_words, or correct generator.context_tokens."
            )
        excerpt = middle(call.group.excerpt, words)
