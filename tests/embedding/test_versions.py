"""No result holds vectors of two versions of a hosted model, and nobody pays twice unawares."""

import json
from itertools import chain, cycle, repeat

import numpy as np
import pytest

from stylescope.embedding import EmbeddingOptions
from stylescope.embedding.pieces import TextVector
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log

TEXTS = [f"{'a' * n} test" for n in range(1, 21)]
THRIFTY = EmbeddingOptions(reembed_tokens=10)


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def serve(api):
    """Answer each request as the next of these versions. Version n gives every text the vector (n, n)."""

    def start(versions):
        def reply():
            version, texts = next(versions), api.requests[-1][2]["input"]
            api.accepted += texts
            return 200, {}, {"data": [{"embedding": [version] * 2} for _ in texts], "model": f"v{version}"}

        api.script, api.accepted = [reply] * 100, []

    return start


def version_of(embedding):
    (version,) = np.unique(embedding.vectors)
    assert embedding.info["revision"] == f"v{version:.0f}"
    return version


def as_first_release(cache, api, texts, **details):
    model = digest(1, "served", None, f"{api.url}/other", None, None, None, "window")
    cache.put("models", {model: json.dumps({"precision": "hosted", **details}).encode()})
    vector = TextVector(np.ones(2), 1, 1).to_bytes()
    cache.put("vectors", {digest(model, "hosted", text): vector for text in texts})


def test_a_few_texts_are_sent_again_and_the_user_is_told(api, serve, embed, cache):
    serve(repeat(1))
    embed(TEXTS[:10], "served", cache=cache)
    serve(repeat(2))
    assert version_of(embed(TEXTS, "served", cache=cache, log=(log := Log()))) == 2
    assert sorted(api.accepted) == sorted(TEXTS)
    assert "answers as 'v2', after 'v1', so 10 of the texts were sent again" in log.warnings[0]
    assert version_of(embed(TEXTS[:10], "served", cache=cache, log=(log := Log()))) == 2
    assert len(api.accepted) == 20 and not log.warnings


def test_many_texts_are_sent_again_only_when_allowed(api, serve, embed, cache):
    serve(repeat(1))
    embed(TEXTS[:10], "served", cache=cache)
    serve(repeat(2))
    with pytest.raises(InputError, match=r"send 10 texts again.*embedding\.reembed_tokens=38"):
        embed(TEXTS, "served", cache=cache, options=THRIFTY)
    assert version_of(embed(TEXTS[:10], "served", cache=cache, options=THRIFTY)) == 1
    assert api.accepted == TEXTS[10:14]
    assert version_of(embed(TEXTS, "served", cache=cache, options=EmbeddingOptions(reembed_tokens=38))) == 2


@pytest.mark.parametrize("texts", [TEXTS, ["word " * 3000]], ids=["between texts", "within a text"])
def test_a_change_in_the_middle_of_a_run(serve, embed, texts):
    serve(chain([1, 1], repeat(2)))
    assert version_of(embed(texts, "served")) == 2


def test_a_server_that_keeps_changing_is_given_up(api, serve, embed):
    serve(cycle([1, 2]))
    with pytest.raises(InputError, match="keeps changing"):
        embed(["word " * 3000], "served")
    assert len(api.requests) < 10


@pytest.mark.parametrize(("version", "cached"), [(1, 10), (2, 0)])
def test_the_first_releases_vectors_serve_their_own_version(api, serve, embed, cache, version, cached):
    as_first_release(cache, api, TEXTS[:10], revision="v1")
    serve(repeat(version))
    embedding = embed(TEXTS, "served", cache=cache)
    assert (version_of(embedding), embedding.info["cached"]) == (version, cached)


def test_a_cache_that_is_mixed_already_is_not_used(api, serve, embed, cache):
    as_first_release(cache, api, TEXTS, revision="v2", revisions=["v1", "v2"])
    serve(repeat(2))
    with pytest.raises(InputError, match="mixture of the versions 'v1', 'v2'"):
        embed(TEXTS, "served", cache=cache, options=THRIFTY)
    assert not api.requests
    assert version_of(embed(TEXTS, "served", cache=cache)) == 2
    assert embed(TEXTS, "served", cache=cache, options=THRIFTY).info["cached"] == 20
