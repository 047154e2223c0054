import json
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from stylescope.embedding import EmbeddingOptions, embed_texts, hosted
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources

MODELS = {
    "openai": "text-embedding-3-small",
    "mistral": "mistral-embed",
    "google": "gemini-embedding-001",
    "voyage": "voyage-2",
}


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.mark.parametrize("vendor", MODELS)
def test_vectors_come_back_in_order_and_a_key_goes_to_its_vendor(api, embed, prose, vendor):
    texts = prose(*range(5, 25))
    embedding = embed(texts, MODELS[vendor])
    assert_allclose(embedding.vectors, [api.vector(text) for text in texts])
    assert [(to, headers["Authorization"]) for to, headers, _ in api.requests] == [
        (vendor, f"Bearer secret-{vendor}")
    ]
    assert embedding.info["revision"].startswith(MODELS[vendor])
    assert "secret" not in json.dumps(embedding.info)


def test_nothing_of_an_openai_account_reaches_another_server(api, embed, entry, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "private-org")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "private-project")
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "private-admin")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: private-header\nauthorization: Bearer private")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{api.url}/proxy")
    entry("lookalike", id="x", vendor="openai", base_url=f"{api.url}/other")
    for model in ["served", "lookalike", "mistral-embed", "text-embedding-3-small"]:
        embed(["a"], model)
    assert [to for to, _, _ in api.requests] == ["other", "other", "mistral", "proxy"]
    *others, own = (str(headers) for _, headers, _ in api.requests)
    assert not any("private" in headers or "secret-openai" in headers for headers in others)
    assert "private-org" in own


def test_each_place_for_a_key_is_read(api, embed, entry, monkeypatch):
    monkeypatch.delenv("GOOGLE_API_KEY")
    monkeypatch.setenv("GEMINI_API_KEY", "second\n")
    monkeypatch.setenv("VOYAGE_API_KEY", "al-key")
    monkeypatch.setenv("MY_KEY", "mine")
    entry("keyed", id="x", base_url=f"{api.url}/other", api_key_env="MY_KEY")
    for model in ["gemini-embedding-2", "voyage-2", "keyed"]:
        embed(["a"], model)
    sent = {to: headers["Authorization"] for to, headers, _ in api.requests}
    assert sent == {"google": "Bearer second", "mongodb": "Bearer al-key", "other": "Bearer mine"}


def test_requests_keep_to_the_vendors_limits(api, embed, prose):
    embed([f"text {n}" for n in range(300)], "mistral-embed")
    assert [len(body["input"]) for _, _, body in api.requests] == [128, 128, 44]
    embed(prose(*[2000] * 20), "mistral-embed")
    assert 4000 < max(len(" ".join(body["input"]).split()) for _, _, body in api.requests) <= 16_384


def test_a_refused_batch_is_halved(api, embed, prose):
    api.most_texts, texts = 10, prose(*range(10, 110))
    assert_allclose(embed(texts, "mistral-embed").vectors, [api.vector(text) for text in texts])
    assert api.accepted == texts
    assert len(api.requests) == 1 + 2 + 4 + 8 + 16


@pytest.mark.parametrize(
    ("message", "sizes"),
    [
        ("Request too large for m on tokens per min (TPM): Limit 1000, Requested 1200.", [4, 2, 2]),
        ("Request too large", [4, 2, 2]),
        ("You will have reduced rate limits of 3 RPM and 1K TPM.", [4, 2, 2]),
        ("Quota exceeded for metric: embed_content_input_token_count, limit: 1000", [4, 2, 2]),
        ("Rate limit reached on tokens per min (TPM): Limit 2000, Used 1500, Requested 1200.", [4, 4]),
        ("This request would exceed the rate limit of 20,000 input tokens per minute.", [4, 4]),
        ("Too many requests", [4, 4]),
    ],
)
def test_a_429_splits_a_request_that_alone_is_over_the_limit(api, embed, prose, waits, message, sizes):
    api.script, texts = [(429, {}, {"error": {"message": message}})], prose(*[300] * 4)
    assert_allclose(embed(texts, "served").vectors, [api.vector(text) for text in texts])
    assert [len(body["input"]) for _, _, body in api.requests] == sizes
    assert bool(waits) == (sizes == [4, 4])


@pytest.mark.parametrize(
    ("vendor", "limit"), [("openai", 8192), ("google", 2048), ("voyage", 300), ("mistral", 300)]
)
def test_a_long_text_is_read_to_its_end(api, embed, prose, vendor, limit):
    """A limit of 300 is far below the entry's, as when a text has more tokens than estimated."""
    api.most_words, texts = limit, prose(10, 9000, 12)
    embedding = embed(texts, MODELS[vendor])
    assert "".join(api.accepted) == "".join(texts)
    pieces = api.accepted[1:-1]
    mean = sum(len(piece) * api.vector(piece) for piece in pieces)
    assert_allclose(embedding.vectors[1], mean / np.linalg.norm(mean), atol=1e-6)
    assert embedding.info["token_share"] == 1


@pytest.mark.parametrize("limit", [8192, 300])
def test_truncation_sends_the_opening_and_gives_its_share(api, embed, prose, limit):
    api.most_words, (text,) = limit, prose(9000)
    embedding = embed([text], "text-embedding-3-small", long_texts="truncate")
    (opening,) = api.accepted
    assert text.startswith(opening) and limit / 3 < len(opening.split()) <= limit
    assert embedding.info["token_share"] == len(opening) / len(text)


@settings(derandomize=True, deadline=None)
@given(st.text("ab 1é語\n", min_size=1, max_size=300), st.integers(1, 60))
def test_windows_are_within_the_limit_and_join_up(text, limit):
    pieces = hosted.windows(text, limit)
    assert "".join(pieces) == text
    assert all(0 < hosted.estimate_tokens(piece) <= limit for piece in pieces)


def test_retries_wait_as_long_as_asked(api, embed, waits):
    google = [{"error": {"code": 429, "details": [{"retryDelay": "17s"}]}}]
    api.script = [(503, {}, {}), (500, {}, {}), (429, {"Retry-After": "9"}, {}), (429, {}, google)]
    assert_allclose(embed(["a"], "served").vectors[0], api.vector("a"))
    assert waits == [1, 2, 9, 17]


def vectors(*indices, value=(1.0, 2.0)):
    return 200, {}, {"data": [{"index": index, "embedding": value} for index in indices]}


@pytest.mark.parametrize(
    ("reply", "requests", "message"),
    [
        ((503, {}, {}), 3, "embedding.retries"),
        ((429, {"Retry-After": "3600"}, {}), 1, "Run again later"),
        ((429, {}, {"error": {"code": "insufficient_quota"}}), 1, "credit is used up"),
        ((401, {}, {"error": {"message": "Incorrect key secret-mis***"}}), 1, "MISTRAL_API_KEY"),
        ((400, {}, {"error": {"message": "Bad header secret-mistral"}}), 1, "Bad header"),
        ((400, {}, {"message": "too many tokens"}), 2, "too many tokens"),
        ((404, {}, {}), 1, "may be retired"),
        ((307, {"Location": "/other/embeddings"}, {}), 1, "307"),
        ((200, {"Content-Type": "text/html"}, "Welcome"), 1, "does not hold vectors"),
        ((200, {}, {}), 1, "does not hold vectors"),
        (vectors(0), 1, "1 vectors do not match the 2 texts"),
        (vectors(1, 1), 1, "do not match"),
        (vectors(0, 1, value=[]), 1, "does not hold vectors"),
        (vectors(0, 1, value=[None, 1]), 1, "NaN"),
    ],
)
def test_a_failure_is_explained_without_the_key(api, embed, waits, reply, requests, message):
    api.script = [reply] * 10
    with pytest.raises(InputError, match=f"'mistral-embed'.*{message}") as caught:
        embed(["a", "b"], "mistral-embed", options=EmbeddingOptions(retries=2))
    assert len(api.requests) == requests
    assert "secret" not in str(caught.value)


def test_models_that_fail_are_named_and_the_others_kept(api, monkeypatch):
    monkeypatch.delenv("MISTRAL_API_KEY")
    log = Log()
    found = embed_texts(["a"], ["mistral-embed", "voyage-2", "text-embedding-004"], Resources(log))
    assert list(found) == ["voyage-2"] and len(api.requests) == 1
    assert "'mistral-embed'" in log.warnings[0] and "MISTRAL_API_KEY" in log.warnings[0]
    assert "'text-embedding-004'" in log.warnings[1] and "gemini-embedding-2" in log.warnings[1]
