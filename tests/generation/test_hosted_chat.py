"""Requests as each vendor wants them, and what each kind of reply or failure leads to."""

import threading
import time
from pathlib import Path

import pytest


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


def test_an_excerpt_is_halved_until_the_server_takes_it(generate, api, records):
    too_long = (400, {}, {"error": {"message": "The maximum context length is 300 tokens."}})
    api.rule = lambda request: too_long if len(request.prompt.split()) > 300 else None
    done = generate("prompt=in_context")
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
