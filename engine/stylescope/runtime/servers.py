"""Talking to a hosted API, for embeddings and for chat: the connection, and what each failure calls for."""

import math
import os
import re
from contextlib import suppress
from typing import Any

import openai
import tenacity

from stylescope.runtime.vendors import Endpoint

FIRST_WAIT_SECONDS = 1.0
_LONGEST_WAIT_SECONDS = 120
_TOO_LARGE = re.compile(
    r"\btokens\b|too (long|large|many|big)|batch|context (length|size|limit|window)|\b3210\b"
    r"|at most \d+ (items|inputs|characters)",
    re.I,
)
# llama.cpp gives a 500 for a long input. Others give it for too many connections, which waiting cures.
_TOO_LARGE_AS_FAILURE = re.compile(r"too (long|large)|context (length|size)", re.I)
_SAMPLING_FIELD = re.compile(r"\b(temperature|top_[pk]|(random_)?seed)\b")
_REPLY_FIELD = re.compile(r"max_?(completion_|new_|output_?)?tokens|(completion|output) tokens", re.I)
_OVER_BOUND = re.compile(
    r"too (large|big|high)|at most|(less|greater) than|exceed|range|maximum|<=| > ", re.I
)
_PROMPT = re.compile(r"input (tokens|length)|\binputs\b|\bprompt\b|\bmessages\b", re.I)
# The most tokens that a server allows for a prompt with its reply, or for a minute.
_CONTEXT = re.compile(r"(?:context (?:length|size|window)(?: is| of)?|must be <=|\+ \d+ >) \(?(\d+)", re.I)
_LIMIT_AND_REQUEST = re.compile(r"Limit:? (\d+),(?: Used:? \d+,)? Requested:? ~?(\d+)")
_TOKENS_A_MINUTE = re.compile(
    r"\b(\d[\d,]{0,12}K?) (?:TPM|(?:input )?tokens per min)|token_count, limit: (\d+)"
)
_CHEAP_CHARACTERS = re.compile(r"[A-Za-z ]+")


class ServerError(Exception):
    """A request failed for good. The message holds no key."""


class BusyError(ServerError):
    """The server failed, but may answer another time. `wait` is the seconds that it asked for, if any."""

    def __init__(self, message: str, wait: float | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.wait, self.status = wait, status


class TooLargeError(ServerError):
    """The server refused a request for its size."""


class ReplyLimitError(ServerError):
    """The server refused the limit asked for the reply, so no shorter prompt would help."""


class ClosedError(ServerError):
    """Every other request would fail too: the key, the model's name or the account is at fault."""


def estimate_tokens(text: str) -> int:
    """Return a high guess, as vendors' tokenisers are not at hand: a token for 3 letters or 1 other sign."""
    others = len(_CHEAP_CHARACTERS.sub("", text))
    return others + math.ceil((len(text) - others) / 3)


def check_key(endpoint: Endpoint) -> None:
    """Refuse a key that is missing or cannot be sent."""
    variables = " or ".join(endpoint.key_variables)
    if variables and not endpoint.key:
        raise ClosedError(f"it needs a key in the environment variable {variables}")
    if not re.fullmatch(r"[!-~]*", endpoint.key):
        raise ClosedError(f"{variables} holds spaces or other characters that no key has")


def connect(endpoint: Endpoint, timeout: float) -> openai.OpenAI:
    # Left alone, the client sends OpenAI's key, organisation and custom headers to any address.
    key = endpoint.key or "none"
    headers: dict[str, Any] = {}
    if not endpoint.is_openai:
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = {"OpenAI-Organization", "OpenAI-Project", *(line.split(":")[0].strip() for line in custom)}
        headers = {name: openai.omit for name in names if name}
        headers["Authorization"] = f"Bearer {key}"
    return openai.OpenAI(
        api_key=key,
        base_url=endpoint.url,
        default_headers=headers,
        timeout=timeout,
        max_retries=0,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),
    )


def retrying(retries: int) -> tenacity.Retrying:
    """Return a caller that tries a busy server again, after the wait it asks for or 1, 2, 4… seconds."""
    doubling = tenacity.wait_exponential(FIRST_WAIT_SECONDS, max=30)

    def may_heal(error: BaseException) -> bool:
        return isinstance(error, BusyError) and (error.wait or 0) <= _LONGEST_WAIT_SECONDS

    def wait(state: Any) -> float:
        asked = state.outcome.exception().wait
        return doubling(state) if asked is None else max(0, asked)

    stop = tenacity.stop_after_attempt(retries + 1)
    return tenacity.Retrying(retry=tenacity.retry_if_exception(may_heal), wait=wait, stop=stop, reraise=True)


def explain(
    error: openai.APIError,
    endpoint: Endpoint,
    model: str,
    section: str,
    *,
    batch_tokens: int = 0,
    reply_tokens: int = 0,
) -> ServerError:
    """Return the kind of failure that a reply stands for. `section` is the one that has the key `retries`.

    `batch_tokens` estimates a request that can be split at no loss. `reply_tokens` is a chat reply's limit.
    """
    status = getattr(error, "status_code", None)
    said = f"HTTP {status}, {error.body}" if status else str(error)
    if endpoint.key:
        said = said.replace(endpoint.key, "[key]")
    if status in (401, 403) or (status == 400 and "API key" in said):
        # Servers quote part of a key that they refuse, so their words are not passed on.
        where = " or ".join(endpoint.key_variables) or "the variable that api_key_env names"
        return ClosedError(f"the server refused access ({status}). Check the key in {where}")
    too_large = _is_too_large(status, said, batch_tokens)
    if reply_tokens and (too_large or status in (400, 422)) and _reply_is_at_fault(said, reply_tokens):
        return ReplyLimitError(
            f"the server allows no reply of {reply_tokens:,} tokens. Set a lower {section}.max_tokens. {said}"
        )
    if too_large:
        return TooLargeError(said)
    if status == 404:
        return ClosedError(
            f"the server has no '{model}'. It may be retired or misspelt, or base_url may be wrong. {said}"
        )
    if "insufficient_quota" in said:
        return ClosedError("the account's credit is used up. Add some and run again")
    if status is None or status in (408, 409, 429) or status >= 500:
        message = f"the server is busy or out of reach. Run again later, or raise {section}.retries. {said}"
        return BusyError(message, _asked_wait(error), status)
    return ServerError(said)


def _is_too_large(status: int | None, said: str, batch_tokens: int) -> bool:
    """Return whether a request would be refused for its size however long it waited."""
    if status in (400, 422):
        return bool(_TOO_LARGE.search(said)) and not _SAMPLING_FIELD.search(said)
    if status == 500:
        return bool(_TOO_LARGE_AS_FAILURE.search(said))
    if status != 429:
        return status == 413
    if counts := _LIMIT_AND_REQUEST.search(said):
        return int(counts[2]) > int(counts[1])
    rate = _TOKENS_A_MINUTE.search(said)
    if rate and batch_tokens > int((rate[1] or rate[2]).replace(",", "").replace("K", "000")):
        return True
    return "request too large" in said.lower()


def _reply_is_at_fault(said: str, reply_tokens: int) -> bool:
    """Return whether the reply's limit is over a bound of its own, or alone fills the room for both."""
    room = _LIMIT_AND_REQUEST.search(said) or _CONTEXT.search(said)
    if room and reply_tokens >= int(room[1]):
        return True
    about_both = _LIMIT_AND_REQUEST.search(said) or _PROMPT.search(said)
    return bool(_REPLY_FIELD.search(said) and _OVER_BOUND.search(said)) and not about_both


def _asked_wait(error: openai.APIError) -> float | None:
    """Return the seconds that a server asks for: in a header or, at Google, in the body."""
    if isinstance(error, openai.APIStatusError):
        with suppress(ValueError):
            return float(error.response.headers.get("retry-after", ""))
    asked = re.search(r"retryDelay\W+(\d+\.?\d*)s", str(error.body))
    return float(asked[1]) if asked else None
