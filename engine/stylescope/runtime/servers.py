"""Talking to a hosted API, for embeddings and for chat: the connection, and what each failure calls for."""

import os
import re
from contextlib import suppress
from typing import Any

import openai

from stylescope.runtime.vendors import Endpoint

_LONGEST_WAIT_SECONDS = 120
_TOO_LARGE = re.compile(
    r"\btokens\b|too (long|large|many|big)|batch|context (length|size)|\b3210\b|at most", re.I
)
# llama.cpp gives a 500 for a long input. Others give it for too many connections, which waiting cures.
_TOO_LARGE_AS_FAILURE = re.compile(r"too (long|large)|context (length|size)", re.I)
_CHEAP_CHARACTERS = re.compile(r"[A-Za-z ]+")


class ServerError(Exception):
    """A request failed for good. The message holds no key."""


class BusyError(ServerError):
    """The server kept failing, but may answer another time."""


class TooLargeError(ServerError):
    """The server refused a request for its size."""


class ClosedError(ServerError):
    """Every other request would fail too: the key, the model's name or the account is at fault."""


def estimate_tokens(text: str) -> int:
    """A high guess, as vendors' tokenisers are not at hand: a token for 3 plain letters or 1 other sign."""
    others = len(_CHEAP_CHARACTERS.sub("", text))
    return others + -(-(len(text) - others) // 3)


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


def backoff(attempt: int) -> float:
    """The seconds to wait after a failed attempt, counted from 0, when the server names none."""
    return min(2.0**attempt, 30)


def wait_or_fail(
    error: openai.APIError, attempt: int, *, endpoint: Endpoint, model: str, retries: int, section: str
) -> float:
    """The seconds to wait before trying again, unless waiting cannot help. `section` has the config keys."""
    status = getattr(error, "status_code", None)
    said = f"HTTP {status}, {error.body}" if status else str(error)
    if endpoint.key:
        said = said.replace(endpoint.key, "[key]")
    wait = _asked_wait(error)
    if status in (401, 403) or (status == 400 and "API key" in said):
        # Servers quote part of a key that they refuse, so their words are not passed on.
        where = " or ".join(endpoint.key_variables) or "the variable that api_key_env names"
        raise ClosedError(f"the server refused access ({status}). Check the key in {where}") from None
    too_large = _TOO_LARGE_AS_FAILURE if status == 500 else _TOO_LARGE
    if status == 413 or (status in (400, 422, 500) and too_large.search(said)):
        raise TooLargeError(said) from None
    if status == 404:
        raise ClosedError(
            f"the server has no '{model}'. It may be retired or misspelt, or base_url may be wrong. {said}"
        ) from None
    if "insufficient_quota" in said:
        raise ClosedError("the account's credit is used up. Add some and run again") from None
    if status is None or status in (408, 409, 429) or status >= 500:
        if attempt < retries and (wait or 0) <= _LONGEST_WAIT_SECONDS:
            return backoff(attempt) if wait is None else max(0, wait)
        raise BusyError(
            f"the server is busy or out of reach. Run again later, or raise {section}.retries. {said}"
        ) from None
    raise ServerError(said) from None


def _asked_wait(error: openai.APIError) -> float | None:
    """The seconds that a server asks for: in a header or, at Google, in the body."""
    if isinstance(error, openai.APIStatusError):
        with suppress(ValueError):
            return float(error.response.headers.get("retry-after", ""))
    asked = re.search(r"retryDelay\W+(\d+\.?\d*)s", str(error.body))
    return float(asked[1]) if asked else None
