"""Chat with a vendor's API or any OpenAI-compatible server, several calls at a time."""

import json
import random
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from typing import Any

import openai

from stylescope.generation.chat import Receiver, Reply, Request
from stylescope.generation.pacing import Pacer
from stylescope.generation.plan import SHORTEST_EXCERPT, Call, count_calls
from stylescope.generation.settings import GeneratorOptions
from stylescope.runtime import servers
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope.runtime.vendors import find_endpoint

# What each vendor calls the length limit and the seed. Google rejects a seed.
_FIELDS = {
    "openai": ("max_completion_tokens", "seed"),
    "mistral": ("max_tokens", "random_seed"),
    "google": ("max_tokens", None),
    None: ("max_tokens", "seed"),
}
_FAILURES_IN_A_ROW = 5
# A dummy key, such as "x", is also part of ordinary words.
_SHORTEST_SECRET = 8


class HostedChat:
    def __init__(self, options: GeneratorOptions, log: Log) -> None:
        self._options, self._log = options, log
        self._endpoint = find_endpoint(options.vendor, options.base_url, options.api_key_env)
        self._pacer = Pacer(options.requests_per_minute, options.tokens_per_minute)
        self._lock = threading.Lock()
        self._first_wait = threading.Lock()
        self._failures: dict[Call, servers.ServerError] = {}
        self._answered = False
        self._in_a_row = 0
        self.context = options.context_tokens
        # Without what may stand before an @ or after a ?, in an address from the environment.
        self.place = self._endpoint.url.partition("?")[0].rpartition("@")[2]

    def count_tokens(self, prompt: str) -> int:
        return servers.estimate_tokens(prompt)

    def check(self) -> None:
        try:
            servers.check_key(self._endpoint)
        except servers.ClosedError as error:
            raise InputError(f"The generator '{self._options.model}' cannot be used: {error}.") from None

    def answer(self, requests: Sequence[Request], receive: Receiver) -> None:
        self._failures.clear()
        self._send(requests, receive)
        if self._all_rejected() and (rest := [r for r in requests if r.call not in self._failures]):
            # The fault may lie in the first calls alone, as in one theme. They must not block every run.
            self._in_a_row = 0
            self._pacer.stopped.clear()
            self._send(random.sample(rest, len(rest)), receive)
        if self._failures:
            self._report_failures()

    def _all_rejected(self) -> bool:
        return not self._answered and not any(
            isinstance(error, servers.BusyError) for error in self._failures.values()
        )

    def _send(self, requests: Sequence[Request], receive: Receiver) -> None:
        with (
            servers.connect(self._endpoint, self._options.timeout) as client,
            ThreadPoolExecutor(self._options.concurrency) as pool,
        ):
            try:
                for done in as_completed([pool.submit(self._serve, client, r, receive) for r in requests]):
                    done.result()
            except BaseException as error:
                # Calls under way are paid for, so leaving the pool waits for them to be recorded.
                self._pacer.stopped.set()
                if isinstance(error, KeyboardInterrupt):
                    self._log.note("Stopping once the calls under way have been recorded.")
                if isinstance(error, servers.ClosedError):
                    raise InputError(
                        f"The generator '{self._options.model}' cannot be used: {error}."
                    ) from None
                raise

    def _report_failures(self) -> None:
        last = str(next(reversed(self._failures.values())))[:600].rstrip(".")
        if self._all_rejected():
            raise InputError(f"The server rejected every call. Check the generator's settings. {last}")
        stopped = " The rest were not tried." if self._pacer.stopped.is_set() else ""
        self._log.warn(f"{count_calls(len(self._failures))} failed; for the last, {last}.{stopped}")

    def _serve(self, client: openai.OpenAI, request: Request, receive: Receiver) -> None:
        try:
            if answered := self._ask(client, request):
                receive(*answered)
                self._in_a_row, self._answered = 0, True
        except BaseException as error:
            if isinstance(error, servers.ClosedError) or not isinstance(error, servers.ServerError):
                self._pacer.stopped.set()
                raise
            with self._lock:
                self._failures[request.call] = error
                # Once the settings are known to work, a rejection speaks of its own call only.
                self._in_a_row += isinstance(error, servers.BusyError) or not self._answered
                if self._in_a_row >= _FAILURES_IN_A_ROW:
                    self._pacer.stopped.set()

    def _ask(self, client: openai.OpenAI, request: Request) -> tuple[Request, Reply] | None:
        """The reply, with the request as it was finally sent; None if the run was stopped first."""
        options, sent, attempt = self._options, self._parameters(request), 0
        while self._pacer.take_turn(request.tokens + request.call.max_tokens):
            try:
                raw = client.chat.completions.with_raw_response.create(
                    model=options.model,
                    messages=[{"role": "user", "content": request.prompt()}],
                    extra_body=sent,
                )
                if reply := self._read(raw.content, sent):
                    return request, reply
                if attempt >= options.retries:
                    raise servers.BusyError(
                        "the server's reply is not a chat completion. Check generator.base_url"
                    )
                self._pacer.stopped.wait(servers.backoff(attempt))
            except openai.APIError as error:
                if error.code in ("content_filter", "content_policy_violation", "invalid_prompt"):
                    return request, Reply("", f"content_filter: {error.code}", "", sent)
                try:
                    wait = servers.wait_or_fail(
                        error,
                        attempt,
                        endpoint=self._endpoint,
                        model=options.model,
                        retries=options.retries,
                        section="generator",
                    )
                except servers.TooLargeError:
                    if request.excerpt_words < 2 * SHORTEST_EXCERPT:
                        raise
                    request = replace(
                        request, excerpt_words=request.excerpt_words // 2, tokens=request.tokens // 2
                    )
                    continue
                if wait and self._first_wait.acquire(blocking=False):
                    self._log.note("The server is busy or out of reach. Calls wait, and are tried again.")
                if isinstance(error, openai.RateLimitError):
                    self._pacer.hold(wait)
                else:
                    self._pacer.stopped.wait(wait)
            attempt += 1
        return None

    def _parameters(self, request: Request) -> dict[str, Any]:
        options = self._options
        limit, seed = _FIELDS[options.vendor]
        given = {
            limit: request.call.max_tokens,
            seed: request.seed,
            "temperature": options.temperature,
            "top_p": options.top_p,
        } | (options.extra or {})
        return {name: value for name, value in given.items() if name and value is not None}

    def _read(self, body: bytes, sent: dict[str, Any]) -> Reply | None:
        """None for a reply that is malformed, or that reports the server's own failure."""
        try:
            whole = json.loads(body)
            if self._options.vendor == "google" and not whole.get("choices") and "error" not in whole:
                return Reply("", "content_filter: no candidate", self._plain(whole["model"]), sent)
            choice = whole["choices"][0]
            message, finish = choice.get("message") or {}, choice.get("finish_reason") or ""
            content = message.get("content") or ""
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
            if message.get("refusal"):
                content, finish = message["refusal"], "refusal"
            if finish == "error" or not (finish or content):
                return None
            usage = whole.get("usage") or {}
            counts = (usage.get(name) for name in ("prompt_tokens", "completion_tokens"))
            text, finish, model = map(self._plain, (content, finish, whole.get("model") or ""))
            return Reply(
                text, finish, model, sent, *(count if type(count) is int else None for count in counts)
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None

    def _plain(self, text: str) -> str:
        """Text that can be saved: no key, should the server echo it, and no half of a surrogate pair."""
        if len(self._endpoint.key) >= _SHORTEST_SECRET:
            text = text.replace(self._endpoint.key, "[key]")
        return text.encode(errors="replace").decode()
