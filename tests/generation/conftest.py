"""A chat API on the loopback interface, a small corpus, and the command to run against them."""

import dataclasses
import json
import os
import sys
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from stylescope import cli
from stylescope.corpus import load_corpus
from stylescope.runtime import servers, vendors

# The fields that each vendor is documented to reject.
UNKNOWN_FIELDS = {
    "openai": {"max_tokens", "random_seed"},
    "mistral": {"max_completion_tokens", "seed"},
    "google": {"seed", "random_seed"},
}


class Api(ThreadingHTTPServer):
    """Behaves, under /VENDOR/, as that vendor is documented to. A word counts as a token."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.script = []  # Replies (status, headers, body) to give first. None answers as usual.
        self.rule = lambda request: None  # Asked once the script has run out.

    @staticmethod
    def story(prompt):
        """What is written for a prompt: another text for each."""
        return (
            f"The harbour was quiet when boat number {zlib.crc32(prompt.encode())} came in. Nobody went down "
            "to meet it, and the rain kept falling on the empty market until the morning."
        )

    @staticmethod
    def says(content, finish="stop", model="served-0612", **message):
        choice = {"message": {"content": content, **message}, "finish_reason": finish}
        return 200, {}, {"model": model, "choices": [choice]}

    @property
    def prompts(self):
        return [request.prompt for request in self.requests]

    def answer(self, request):
        self.requests.append(request)
        if unknown := UNKNOWN_FIELDS.get(request.vendor, set()) & set(request.body):
            return 400, {}, {"error": {"message": f"Unknown field {unknown}"}}
        scripted = self.script.pop(0) if self.script else self.rule(request)
        return scripted or self.says(self.story(request.prompt))

    def handle_error(self, *args):
        """A client that was killed takes no reply."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = SimpleNamespace(
            vendor=self.path.split("/")[1],
            headers=self.headers,
            body=body,
            prompt=body["messages"][0]["content"],
            time=time.monotonic(),
        )
        status, headers, reply = self.server.answer(request)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def api(monkeypatch):
    """The server, standing in for every vendor, each with a key."""
    for variable in [name for name in os.environ if name.startswith(("OPENAI_", "GEMINI_"))]:
        monkeypatch.delenv(variable)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(servers, "FIRST_WAIT_SECONDS", 0.001)
    with Api() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        for name, vendor in vendors.VENDORS.items():
            local = dataclasses.replace(vendor, base_url=f"{server.url}/{name}")
            monkeypatch.setitem(vendors.VENDORS, name, local)
            monkeypatch.setenv(vendor.key_variables[0], f"secret-{name}")
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def sample():
    return load_corpus().table


@pytest.fixture
def stylescope(monkeypatch, capsys, tmp_path):
    """The command, in a folder with the corpus `books` and the themes `themes.txt`."""
    monkeypatch.chdir(tmp_path)
    Path("books").mkdir()
    for author, title, days in [("Ann", "Long", 60), ("Ann", "Short", 5), ("Bo", "Only", 40)]:
        sentences = (f"On day {day} of {title} we walked with {author} home." for day in range(days))
        Path(f"books/{author}_{title}.txt").write_text(" ".join(sentences))
    Path("themes.txt").write_text("war\nthe sea\n")

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["stylescope", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            cli.main()
        printed = capsys.readouterr()
        return SimpleNamespace(status=end.value.code, out=printed.out, err=printed.err)

    return run


@pytest.fixture
def generate(stylescope, api):
    """`generate` into `out`, a call at a time: four calls unless told otherwise."""

    def run(*words, corpus="books", generator=None):
        own = [f"generator.base_url={api.url}/other", "generator.model=served"]
        settings = ["prompt=imitate", "language=en", "themes=themes.txt", "generator.concurrency=1"]
        settings += [f"generator={generator}"] if generator else own
        given = {word.partition("=")[0] for word in words}
        kept = [setting for setting in settings if setting.partition("=")[0] not in given]
        return stylescope("generate", *filter(None, [corpus]), "--out", "out", *kept, *words)

    return run


@pytest.fixture
def records():
    """The replies on disk, read without the product."""

    def read(folder="out"):
        lines = Path(folder, "records/replies.jsonl").read_bytes().split(b"\n")
        return [json.loads(line) for line in lines[:-1]]

    return read


@pytest.fixture
def contents():
    def read(folder="out"):
        return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}

    return read
