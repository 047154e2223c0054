"""Chat with a vendor's API or any OpenAI-compatible server, several calls at a time."""

import json
import random
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from typing import Any

import openai

from stylescope.generation.chat import SHORTEST_EXCERPT, Receiver, Reply, Request
from stylescope.generation.pacing import Pacer
from stylescope.generation.plan import Call, count_calls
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
        self._failures: dict[Call, servers.ServerError] = {}
        self._refused_limits: dict[int, servers.ReplyLimitError] = {}
        self._answered = False
        self._failures_in_a_row = 0
        self.context = options.context_tokens
        # Without what may stand before an @ or after a ?, in an address from the environment.
        self.place = self._endpoint.url.partition("?")[0].rpartition("@")[2]

    def count_tokens(self, prompt: str) -> int:
        return servers.estimate_tokens(prompt)

    def check(self) -> None:
        try:
            servers.check_key(self._endpoint)
        except servers.ClosedError as error:
            raise self._unusable(error) from None

    def _unusable(self, error: servers.ClosedError) -> InputError:
        return InputError(f"The generator '{self._options.model}' cannot be used: {error}.")

    def answer(self, requests: Sequence[Request], receive: Receiver) -> None:
        self._failures.clear()
        self._send(requests, receive)
        rest = [request for request in requests if request.call not in self._failures]
        if rest and self._all_rejected():
            # The fault may lie in the first calls alone, as in one theme. They must not block every run.
            self._failures_in_a_row = 0
            self._pacer.stopped.clear()
            self._send(random.sample(rest, len(rest)), receive)
        if self._failures:
            self._report_failures()

    def _all_rejected(self) -> bool:
        was_busy = any(isinstance(error, servers.BusyError) for error in self._failures.values())
        return not self._answered and not was_busy

    def _send(self, requests: Sequence[Request], receive: Receiver) -> None:
        with (
            servers.connect(self._endpoint, self._options.timeout) as client,
            ThreadPoolExecutor(self._options.concurrency) as pool,
        ):
            try:
                futures = [pool.submit(self._serve, client, request, receive) for request in requests]
                for future in as_completed(futures):
                    future.result()
            except BaseException as error:
                # Calls under way are paid for, so leaving the pool waits for them to be recorded.
                self._pacer.stopped.set()
                if isinstance(error, KeyboardInterrupt):
                    self._log.note("Stopping once the calls under way have been recorded.")
                raise

    def _report_failures(self) -> None:
        last = str(next(reversed(self._failures.values())))[:600].rstrip(".")
        if self._all_rejected():
            raise InputError(f"The server rejected every call. Check the generator's settings. {last}")
        stopped = " The rest were not tried." if self._pacer.stopped.is_set() else ""
        self._log.warn(f"{count_calls(len(self._failures))} failed; for the last, {last}.{stopped}")

    def _serve(self, client: openai.OpenAI, request: Request, receive: Receiver) -> None:
        """Make one call. Its failure is counted, and any error that is not the call's own ends the run."""
        try:
            self._ask(client, request, receive)
        except servers.ReplyLimitError as error:
            with self._lock:
                self._failures[request.call] = self._refused_limits[request.call.max_tokens] = error
        except servers.ServerError as error:
            with self._lock:
                self._failures[request.call] = error
                # Once the settings are known to work, a rejection speaks of its own call only.
                if isinstance(error, servers.BusyError) or not self._answered:
                    self._failures_in_a_row += 1
                if self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                    self._pacer.stopped.set()
        except BaseException:
            self._pacer.stopped.set()
            raise

    def _ask(self, client: openai.OpenAI, request: Request, receive: Receiver) -> None:
        """Hand over the reply, with the request as it was finally sent: a long excerpt may be halved."""
        with self._lock:
            for limit, refusal in self._refused_limits.items():
                if request.call.max_tokens >= limit:
                    self._failures[request.call] = refusal
                    return
        retrying = servers.retrying(self._options.retries)
        retrying = retrying.copy(sleep=self._pacer.stopped.wait, before_sleep=self._before_waiting)
        try:
            reply = retrying(self._post, client, request)
        except servers.ClosedError as error:
            raise self._unusable(error) from None
        except servers.TooLargeError as error:
            if request.excerpt_words < 2 * SHORTEST_EXCERPT:
                remedy = "Lower generator.max_tokens or chunk_words"
                raise servers.ServerError(f"the request is too large. {remedy}. {error}") from None
            halved = replace(request, excerpt_words=request.excerpt_words // 2, tokens=request.tokens // 2)
            return self._ask(client, halved, receive)
        if reply:
            receive(request, reply)
            self._failures_in_a_row, self._answered = 0, True

    def _before_waiting(self, state: Any) -> None:
        with self._lock:
            self._log.note("The server is busy or out of reach. Calls wait, and are tried again.")
        if state.outcome.exception().status == 429:
            self._pacer.hold(state.upcoming_sleep)

    def _post(self, client: openai.OpenAI, request: Request) -> Reply | None:
        """Send the request once, when its turn comes. Return None if the run was stopped first."""
        if not self._pacer.take_turn(request.tokens + request.call.max_tokens):
            return None
        model, sent = self._options.model, self._parameters(request)
        try:
            raw = client.chat.completions.with_raw_response.create(
                model=model, messages=[{"role": "user", "content": request.prompt()}], extra_body=sent
            )
            return self._read(json.loads(raw.content), sent)
        except openai.APIError as error:
            if error.code in ("content_filter", "content_policy_violation", "invalid_prompt"):
                return Reply("", f"content_filter: {error.code}", "", sent)
            limit = request.call.max_tokens
            raise servers.explain(error, self._endpoint, model, "generator", reply_tokens=limit) from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise servers.BusyError(
                "the server's reply is not a chat completion. Check generator.base_url"
            ) from None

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

    def _read(self, body: Any, sent: dict[str, Any]) -> Reply:
        """Return the reply in a response's body. Raise if it is malformed or reports the server's failure."""
        if self._options.vendor == "google" and not body.get("choices") and "error" not in body:
            return Reply("", "content_filter: no candidate", self._plain(body["model"]), sent)
        choice = body["choices"][0]
        message, finish = choice.get("message") or {}, choice.get("finish_reason") or ""
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type", "text") == "text")
        if message.get("refusal"):
            content, finish = message["refusal"], "refusal"
        if finish == "error" or not (finish or content):
            raise ValueError("the model gave no answer")
        counts = {name: count for name, count in (body.get("usage") or {}).items() if type(count) is int}
        text, finish, model = map(self._plain, (content, finish, body.get("model") or ""))
        return Reply(text, finish, model, sent, counts.get("prompt_tokens"), counts.get("completion_tokens"))

    def _plain(self, text: str) -> str:
        """Return text that can be saved: without the key, should the server echo it, or a lone surrogate."""
        if len(self._endpoint.key) >= _SHORTEST_SECRET:
            text = text.replace(self._endpoint.key, "[key]")
        return text.encode(errors="replace").decode()
