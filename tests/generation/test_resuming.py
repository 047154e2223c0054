"""Whatever stops a run, the next one loses no reply and repeats no finished call."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from filelock import FileLock

from stylescope.corpus import load_corpus

KEY = "sk-never-on-disk-0123456789"
REFUSAL = "I'm sorry, but I can't write a story in the style of that author."


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def generated(folder="out"):
    table = load_corpus(folder).table
    return table[table["generator"] != ""]


def start(api, *words):
    command = ["generate", "books", "--out", "out", "--themes", "themes.txt", "prompt=imitate", "language=en"]
    command += [f"generator.base_url={api.url}/other", "generator.model=served", *words]
    # Tests that were started in the background pass on an ignored Ctrl-C.
    code = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    return subprocess.Popen(
        [sys.executable, "-c", code + "import stylescope.cli; stylescope.cli.main()", *command],
        env=os.environ | {"MY_KEY": KEY},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


@pytest.mark.usefixtures("stylescope")
@pytest.mark.slow
def test_a_kill_amid_a_failing_server_loses_and_repeats_nothing(api, records, contents):
    Path("themes.txt").write_text("\n".join(f"theme {number}" for number in range(20)))
    troubles = [
        [(429, {"Retry-After": "0.02"}, {"error": {"message": f"Slow down, {KEY}"}})],
        [(500, {"Retry-After": "0"}, {"error": {"message": f"Bad gateway for Bearer {KEY}"}})] * 2,
        [api.says(f"{REFUSAL} Your key is {KEY}.")],
        [(200, {}, b'{"choices": [{"message": {"content": "The harb')],
        [],
    ]
    met, answered, hanging = defaultdict(int), [], []
    lock, killed = threading.Lock(), threading.Event()

    def rule(request):
        with lock:
            hangs = len(answered) >= 20 and not killed.is_set()
            if not hangs:
                met[request.prompt] += 1
                own = troubles[list(met).index(request.prompt) % len(troubles)]
                if met[request.prompt] <= len(own):
                    return own[met[request.prompt] - 1]
                answered.append(request.prompt)
                return None
        hanging.append(request.prompt)
        killed.wait()
        return None

    api.rule, settings = rule, ["generator.api_key_env=MY_KEY", "generator.concurrency=4", "attempts=2"]
    first = start(api, *settings)
    try:
        wait_for(lambda: len(hanging) == 4 or first.poll() is not None)
    finally:
        first.kill()
        printed = first.communicate()[0]
        killed.set()
    assert first.returncode == -signal.SIGKILL, printed
    assert sorted(record["prompt"] for record in records() if not record["faults"]) == sorted(answered)
    assert "unfinished" in load_corpus("out").warnings[0]
    with Path("out/records/replies.jsonl").open("ab") as journal:
        journal.write('{"id": "generated/é'.encode()[:-1])  # As if the kill had come in the middle of a line.

    finished, asked = set(answered), len(api.requests)
    second = start(api, *settings)
    printed += second.communicate()[0]
    assert second.returncode == 0, printed
    assert finished.isdisjoint(api.prompts[asked:])
    assert len(answered) == len(set(answered)) == 40
    assert sorted(generated()["text"]) == sorted(map(api.story, answered))
    assert Counter(tuple(record["faults"]) for record in records()) == {(): 40, ("refusal",): 8}
    assert load_corpus("out").warnings == ()
    assert {request.headers["Authorization"] for request in api.requests} == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in content for content in [printed, *contents(".").values()])


@pytest.mark.usefixtures("stylescope")
def test_ctrl_c_records_the_calls_under_way(api):
    release = threading.Event()
    api.rule = lambda request: None if release.wait(60) else (500, {}, {})
    process = start(api, "generator.concurrency=2", "generator.retries=0")
    try:
        wait_for(lambda: len(api.requests) == 2 or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        assert any(b"Stopping" in line for line in process.stdout)
    finally:
        release.set()
    assert b"Traceback" not in process.communicate()[0]
    assert process.returncode == 130
    assert len(api.requests) == len(generated()) == 2


def test_a_finished_run_makes_no_call_and_changes_no_file(generate, api, contents):
    generate()
    before = contents()
    again = generate()
    assert (again.status, len(api.requests), contents()) == (0, 4, before)
    assert "No call is left" in again.out


def test_more_themes_repeats_and_prompts_add_only_what_is_new(generate, api):
    generate()
    before = dict(generated()[["id", "text"]].to_numpy())
    Path("themes.txt").write_text("love\nthe sea\nwar\n")
    generate("repeats=2", "prompt=[imitate,plain]")
    assert len(api.requests) == len(generated()) == 3 * 3 * 2
    assert len({request.body["seed"] for request in api.requests}) == 18
    assert before.items() <= dict(generated()[["id", "text"]].to_numpy()).items()


def test_a_full_disk_is_explained_and_the_next_run_finishes(generate, api, monkeypatch):
    def sync(descriptor):
        if len(api.requests) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", sync)
        stopped = generate()
    assert (stopped.status, "No space left" in stopped.err) == (2, True)
    assert generate().status == 0
    assert len(api.requests) == len(generated()) == 4


def test_two_runs_cannot_share_a_folder(generate, api):
    Path("out/records").mkdir(parents=True)
    with FileLock("out/records/lock"):
        second = generate()
    assert (second.status, "Another run" in second.err, api.requests) == (2, True, [])


def test_a_damaged_record_is_named(generate):
    generate()
    journal = Path("out/records/replies.jsonl")
    journal.write_bytes(journal.read_bytes().replace(b"\n{", b"\n", 1))
    again = generate()
    assert (again.status, "Line 2" in again.err) == (2, True)


def test_replies_set_aside_are_counted_and_can_be_asked_again_or_kept(generate, api):
    api.script = [api.says(REFUSAL), api.says(""), api.says("It began to rain. Then we", "length"), None]
    first = generate()
    assert first.status == 0
    assert [line.split() for line in first.out.splitlines()[-3:-1]] == [
        # kept, refused, empty, cut off, wrong language, copied, unfinished
        ["Ann_served_imitate", *"0101000"],
        ["Bo_served_imitate", *"1010000"],
    ]
    generate("keep=cut_off")
    assert (len(api.requests), len(generated())) == (4, 2)
    assert "It began to rain." in set(generated()["text"])
    generate("attempts=2")
    assert (api.prompts[4:], len(generated())) == (api.prompts[:2], 4)


def test_a_higher_limit_asks_again_for_what_was_cut_off(generate, api):
    api.script = [api.says("It began to", "length")]
    generate("generator.max_tokens=10")
    generate("generator.max_tokens=10")
    assert len(api.requests) == 4
    generate("generator.max_tokens=100")
    assert (len(api.requests), len(generated())) == (5, 4)
