import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from stylescope.features import compute_features, parsing, pipelines
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources


@pytest.fixture(autouse=True)
def releases(tmp_path, monkeypatch):
    """A loopback server in place of spaCy's releases, so that no test can reach for the real ones."""
    state = SimpleNamespace(folder=tmp_path / "releases", requests=[], answering=threading.Event())
    state.answering.set()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            if state.answering.wait(2):
                super().do_GET()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=state.folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        monkeypatch.setenv("STYLESCOPE_SPACY_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("stylescope.runtime.resources.default_cache", lambda: tmp_path / "got")
        yield state
        server.shutdown()


@pytest.fixture
def installed():
    """Gives a pipeline's folder, or skips the test."""

    def folder(language):
        name = pipelines.PIPELINES[language]
        return pipelines.installed_folder(name) or pytest.skip(f"needs spaCy's {name} (docs/development.md)")

    return folder


@pytest.fixture
def batches(monkeypatch):
    """What reaches spaCy: the pieces and the families of each batch."""
    seen = []
    count_batch = parsing.count_batch

    def spy(batch, families, pipeline):
        seen.append(([piece for _, piece in batch], families))
        return count_batch(batch, families, pipeline)

    monkeypatch.setattr(parsing, "count_batch", spy)
    return seen


@pytest.fixture
def log():
    return Log()


@pytest.fixture
def features(log):
    """`compute_features` with numbered ids and, unless told otherwise, the families that need no spaCy."""

    def compute(texts, language="en", names=("Structural", "Entropy", "Letters"), cache=None, **more):
        ids = [f"text{number}" for number in range(len(texts))]
        resources = Resources(log, cache)
        return compute_features(texts, names, ids=ids, language=language, resources=resources, **more)

    return compute
