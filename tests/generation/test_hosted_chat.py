"""Requests as each vendor wants them, and what each kind of reply or failure leads to."""

import threading
import time
from pathlib import Path

import pytest

OVER_RATE = "Request too large for m on tokens per min (TPM): Limit {}, Requested 35064. The input or output "
OVER_RATE += "tokens must be reduced."
OVER_CONTEXT = (
    "'max_tokens' or 'max_completion_tokens' is too large: 8192. This model's maximum context length is {} "
    "tokens and your request has 3000 input tokens."
)


@pytest.mark.parametrize(
    ("vendor", "fields"),
    [
        ("openai", {"max_completion_tokens", "seed"}),
        ("mistral", {"max_tokens", "random_seed"}),
        ("google", {"max_tokens"}),
    ],
)
def test_each_vendor_gets_its_own_fields_and_key(generate, api, records, contents, vendor, fields):
    done = generate("generator.requests_per_minute=null", generator=vendor)
    assert (done.status, len(records())) == (0, 4)
    for request, record in zip(api.requests, records(), strict=True):
        assert (request.vendor, request.headers["Authorization"]) == (vendor, f"Bearer secret-{vendor}")
        assert set(request.body) == {"model", "messages", *fields}
        assert record["parameters"] == {name: request.body[name] for name in fields}
        assert (record["model_asked"], record["model_answered"]) == (request.body["model"], "served-0612")
    assert not any(b"secret" in content for content in contents().values())


def test_sampling_settings_and_further_fields_are_sent(generate, api):
    generate("generator.temperature=0", "generator.top_p=0.5", "generator.extra={effort:low,seed:null}")
    sent = {name: api.requests[0].body.get(name) for name in ("temperature", "top_p", "effort", "seed")}
    assert sent == {"temperature": 0, "top_p": 0.5, "effort": "low", "seed": None}


@pytest.mark.parametrize("preset", [None, "openai", "mistral"])
def test_no_vendors_key_reaches_another_address(generate, api, monkeypatch, preset):
    monkeypatch.setenv("OPENAI_ORG_ID", "secret-organisation")
    generate(f"generator.base_url={api.url}/other", "generator.requests_per_minute=null", generator=preset)
    assert [request.vendor for request in api.requests] == ["other"] * 4
    assert not any("secret" in str(request.headers) for request in api.requests)


def test_a_redirect_is_not_followed(generate, api):
    api.rule = lambda request: (307, {"Location": f"{api.url}/other/chat/completions"}, {})
    assert generate(generator="openai").status != 0
    assert {request.vendor for request in api.requests} == {"openai"}


@pytest.mark.parametrize(
    "setting", ["generator.api_key_env=sk-secret", "generator.base_url=http://me:sk-secret@127.0.0.1/v1"]
)
def test_a_key_pasted_into_a_setting_is_refused_and_not_repeated(generate, setting):
    done = generate(setting, "--dry-run")
    assert (done.status, "secret" in done.err + done.out) == (2, False)


def test_only_a_dry_run_needs_no_key(generate, api, monkeypatch):
    monkeypatch.delenv("MISTRAL_API_KEY")
    assert generate("--dry-run", generator="mistral").status == 0
    done = generate(generator="mistral")
    assert (done.status, "MISTRAL_API_KEY" in done.err, api.requests) == (2, True, [])
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("status", "error", "message"),
    [
        (401, {"message": "Incorrect key secret-ope***"}, "OPENAI_API_KEY"),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "OPENAI_API_KEY"),
        (404, {"message": "No such model"}, "retired or misspelt"),
        (429, {"code": "insufficient_quota"}, "credit is used up"),
    ],
)
def test_what_waiting_cannot_heal_stops_the_run_at_once(generate, api, status, error, message):
    api.script = [None, (status, {}, {"error": error})]
    done = generate(generator="openai")
    assert (done.status, len(api.requests), len(list(Path("out/generated").rglob("*.txt")))) == (2, 2, 1)
    assert message in done.err and "secret" not in done.err


@pytest.mark.parametrize(
    "reply",
    [
        (503, {}, {}),
        (500, {}, {"error": {"message": "Too many connections"}}),
        (408, {}, b""),
        (200, {}, b"<html>Gateway</html>"),
        (200, {}, [1]),
        (200, {}, {"choices": []}),
        (200, {}, {"choices": [None]}),
        (200, {}, {"choices": [{"message": {"content": 7}, "finish_reason": "stop"}]}),
        (200, {}, {"choices": [{"message": {"content": "Half"}, "finish_reason": "error"}]}),
    ],
)
def test_a_failed_call_is_retried_and_then_left_for_the_next_run(generate, api, records, reply):
    api.script = [reply] * 3
    done = generate("generator.retries=1")
    assert (done.status, len(api.requests), len(records())) == (1, 6, 3)
    assert (generate().status, api.prompts[6:]) == (0, api.prompts[:1])


def test_a_server_that_stays_down_is_not_asked_for_every_call(generate, api):
    api.rule = lambda request: (503, {}, {})
    done = generate("repeats=50", "generator.retries=0")
    assert (done.status, len(api.requests), "200 calls unfinished" in done.err) == (1, 5, True)


def test_a_request_that_the_server_always_rejects_is_bad_input(generate, api):
    api.rule = lambda request: (400, {}, {"error": {"message": "Unsupported value: 'temperature'"}})
    done = generate("generator.temperature=0.5", "repeats=50")
    assert (done.status, len(api.requests)) == (2, 10)
    assert "Unsupported value" in done.err.partition("Error: ")[2]
    api.rule = lambda request: None
    assert generate().status == 0


def test_calls_that_are_always_rejected_block_no_other(generate, api, records):
    Path("themes.txt").write_text("\n".join([*(f"banned {n}" for n in range(4)), "war", "the sea"]))
    api.rule = lambda request: (
        (400, {}, {"error": {"message": "No."}}) if "banned" in request.prompt else None
    )
    assert (generate().status, len(api.requests), len(records())) == (1, 12, 4)


def test_the_vendors_own_shapes_of_reply(generate, api, records):
    chunks = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "It rained \ud83d."}]
    api.script = [
        api.says(chunks),
        api.says(None, refusal="No."),
        (200, {}, {"model": "m", "choices": [{"finish_reason": "content_filter: RECITATION"}]}),
        (200, {}, {"model": "m", "choices": []}),
        (400, {}, {"error": {"code": "content_filter"}}),
        api.says(None, "length"),
    ]
    done = generate("prompt=[imitate,plain]", generator="google")
    assert done.status == 0
    assert [record["faults"][:1] for record in records()] == [
        [],
        *([fault] for fault in ("refusal", "copied", "refusal", "refusal", "cut_off")),
    ]
    assert records()[0]["text"] == "It rained ?."


def test_a_change_of_the_answering_model_is_reported(generate, api):
    api.script = [api.says("It rained.", model="served-0101")]
    assert "'served-0101', 'served-0612'" in generate().err


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "The maximum context length is 9000 tokens."),
        (400, "input length and `max_tokens` exceed context limit: 3000 + 8192 > 9000"),
        (400, OVER_CONTEXT.format(9000)),
        (429, OVER_RATE.format(30000)),
    ],
)
def test_an_excerpt_is_halved_until_the_server_takes_it(generate, api, records, status, message):
    too_long = (status, {}, {"error": {"message": message}})
    api.rule = lambda request: too_long if len(request.prompt.split()) > 300 else None
    done = generate("prompt=in_context", "generator.max_tokens=8192")
    assert (done.status, "generator.context_tokens" in done.err) == (0, True)
    assert [record["prompt"] for record in records()] == [p for p in api.prompts if len(p.split()) <= 300]
    assert [100 < record["excerpt_words"] <= 200 for record in records()] == [True] * 4


def test_calls_run_as_many_at_a_time_as_asked(generate, api):
    together, running, most = threading.Barrier(3, timeout=30), [], []

    def rule(request):
        running.append(request)
        most.append(len(running))
        together.wait()
        running.pop()

    api.rule = rule
    assert generate("repeats=3", "generator.concurrency=3").status == 0
    assert (len(api.requests), max(most)) == (12, 3)


@pytest.mark.parametrize(
    "reply",
    [(429, {"Retry-After": "0.3"}, {}), (429, {}, [{"error": {"details": [{"retryDelay": "0.3s"}]}}])],
)
def test_a_429_is_waited_out(generate, api, reply):
    api.script = [reply]
    assert generate().status == 0
    assert api.requests[1].time - api.requests[0].time >= 0.3


@pytest.mark.parametrize(
    "limit", [["requests_per_minute=240"], ["tokens_per_minute=240000", "max_tokens=1000"]]
)
def test_rate_limits_space_the_calls_out(generate, api, limit):
    generate()  # Imports are done before the clock starts.
    start = time.monotonic()
    generate("repeats=2", "generator.concurrency=4", *(f"generator.{setting}" for setting in limit))
    arrivals = sorted(request.time - start for request in api.requests[4:])
    assert [arrival >= 0.25 * turn for turn, arrival in enumerate(arrivals)] == [True] * 4


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "max_tokens is too large: 8192. This model supports at most 4096 completion tokens."),
        (400, "`max_tokens` must be less than or equal to `4096`, which is less than the `context_window`"),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]"),
        (400, "max_tokens (8192) exceeds model's maximum output tokens (4096)"),
        (400, "max_tokens: 8192 > 4096, which is the maximum allowed number of output tokens"),
        (400, "It has a maxOutputTokens value of 8192 but the supported range is from 1 to 4097"),
        (422, "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 500 `inputs` tokens"),
        (400, OVER_CONTEXT.format(4096)),
        (429, OVER_RATE.format(6000)),
        (413, OVER_RATE.format(6000)),
    ],
)
def test_a_limit_of_the_reply_that_is_too_high_is_named_after_one_request(generate, api, status, message):
    api.rule = lambda request: (status, {}, {"error": {"message": message}})
    done = generate("prompt=in_context", "generator.max_tokens=8192")
    assert (done.status, len(api.requests)) == (2, 1)
    assert "no reply of 8,192 tokens. Set a lower generator.max_tokens" in done.err


def test_a_reply_that_may_not_be_so_long_blocks_no_shorter_one(generate, api, records):
    refusal = (400, {}, {"error": {"message": "max_tokens is too large"}})
    api.rule = lambda request: refusal if request.body["max_tokens"] > 1000 else None
    done = generate("prompt=rewrite", "reference=Ann", "chunk_words=null", "themes=null")
    assert (done.status, len(api.requests), len(records())) == (1, 2, 1)
    assert "generator.max_tokens" in done.err


def test_another_setting_that_is_too_large_costs_no_excerpt(generate, api):
    api.rule = lambda request: (400, {}, {"error": {"message": "temperature is too large: at most 2"}})
    assert generate("prompt=in_context").status == 2
    assert len(api.requests) == len(set(api.prompts)) == 4
