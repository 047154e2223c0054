"""What is asked of a chat model, hosted or local, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from stylescope.generation.plan import Call
from stylescope.generation.sources import middle


@dataclass(frozen=True)
class Request:
    """A call with its excerpt fitted to the context. `tokens` is the prompt's length, or an estimate."""

    call: Call
    excerpt_words: int
    tokens: int
    seed: int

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
