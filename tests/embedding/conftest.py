"""Tiny models with random weights, and an embedding API on the loopback interface."""

import base64
import dataclasses
import functools
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from stylescope.embedding import embed_texts
from stylescope.runtime import vendors
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources

WORDS = "the a of and man train late was on zebra sea rain night walked slowly home query passage".split()  # noqa: SIM905


@pytest.fixture
def prose():
    """Seeded texts of given numbers of words. To the tiny models, a word is one token."""

    def write(*lengths, seed=0):
        rng = np.random.default_rng(seed)
        return [" ".join(rng.choice(WORDS, length)) for length in lengths]

    return write


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a two-layer model that reads 32 tokens, two of them special."""

    @functools.cache
    def build(kind="bert", pooling="mean", normalise=False, include_prompt=True):
        import torch
        import transformers
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import Normalize, Pooling, Transformer

        vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", ":", *WORDS]
        tokenizer = transformers.BertTokenizer(
            {word: n for n, word in enumerate(vocabulary)}, model_max_length=32
        )
        sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=len(vocabulary), pad_token_id=0, max_position_embeddings=40, **sizes
        )
        torch.manual_seed(0)
        network = transformers.AutoModel.from_config(config)
        for weights in network.parameters():  # As initialised, biases are 0 and attention is nearly uniform.
            weights.data += 0.1 * torch.randn_like(weights)
        folder = tmp_path_factory.mktemp("models") / "tiny"
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        if pooling:
            modules = [Transformer(str(folder)), Pooling(32, pooling, include_prompt=include_prompt)]
            model = SentenceTransformer(modules=modules + [Normalize()] * normalise, device="cpu")
            folder = folder.parent / "pooled" / "tiny"
            model.save(str(folder), create_model_card=False)
        return str(folder)

    return build


@pytest.fixture
def entry(tmp_path):
    """Write an entry into the config folder, which is tmp_path."""

    def write(name, **values):
        (tmp_path / "model").mkdir(exist_ok=True)
        (tmp_path / "model" / f"{name}.yaml").write_text(json.dumps(values))

    return write


class Api(ThreadingHTTPServer):
    """Behaves, under /VENDOR/, as that vendor is documented to. A word counts as a token."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []  # (vendor, headers, body)
        self.accepted = []
        self.script = []  # Replies (status, headers, body) to give first. None answers as usual.
        self.most_texts, self.most_words, self.served_as = 2048, 8192, None

    @staticmethod
    def vector(text):
        counts = np.array([text.count(letter) for letter in "aeinostz."], np.float32) + 0.01
        return counts / np.linalg.norm(counts)

    def answer(self, vendor, body):
        texts = body["input"]
        if self.script and (scripted := self.script.pop(0)):
            return scripted() if callable(scripted) else scripted
        if not all(texts) or (vendor == "voyage" and body.get("encoding_format") == "float"):
            return 400, {}, {"error": {"message": "invalid argument"}}
        if len(texts) > self.most_texts:
            return (
                400,
                {},
                {"message": "Too many inputs in request, split into more batches.", "code": "3210"},
            )
        if vendor == "google" or (vendor == "voyage" and body.get("truncation", True)):
            texts = [" ".join(text.split(" ")[: self.most_words]) for text in texts]
        if any(len(text.split()) > self.most_words for text in texts):
            return 400, {}, {"error": {"message": f"maximum context length is {self.most_words} tokens"}}
        self.accepted += texts
        data = [{"index": n, "embedding": self.vector(text).tolist()} for n, text in enumerate(texts)]
        if vendor == "google":
            del data[0]["index"]
        if vendor == "openai":
            for item in data:
                item["embedding"] = base64.b64encode(np.float32(item["embedding"]).tobytes()).decode()
        return 200, {}, {"data": data[::-1], "model": self.served_as or body["model"]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        vendor = self.path.split("/")[1]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((vendor, self.headers, body))
        status, headers, reply = self.server.answer(vendor, body)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def api(monkeypatch, entry):
    """The server, standing in for every vendor, each with a key. The entry `served` points at it too."""
    with Api() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for variable in [name for name in os.environ if name.startswith(("OPENAI_", "GEMINI_"))]:
            monkeypatch.delenv(variable)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(vendors, "VOYAGE_AT_MONGODB", f"{server.url}/mongodb")
        for name, vendor in vendors.VENDORS.items():
            monkeypatch.setitem(
                vendors.VENDORS, name, dataclasses.replace(vendor, base_url=f"{server.url}/{name}")
            )
            monkeypatch.setenv(vendor.key_variables[0], f"secret-{name}")
        entry("served", id="served", base_url=f"{server.url}/other", request_texts=4)
        yield server
        server.shutdown()


@pytest.fixture
def embed(tmp_path):
    """Embed with one model, with the entries that the test has written."""

    def run(texts, model, log=None, cache=None, device="cpu", **settings):
        resources = Resources(log or Log(), cache, device=device, config_dir=tmp_path)
        (embedding,) = embed_texts(texts, [model], resources, **settings).values()
        return embedding

    return run
