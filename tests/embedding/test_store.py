"""Nothing is embedded twice, and nothing stale is reused."""

import shutil
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stylescope.embedding import EmbeddingOptions
from stylescope.runtime.cache import Cache
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log

TEXTS = [f"{'a' * n} test" for n in range(1, 21)]


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


def start_run(folder, model, before="", after=""):
    code = f"""
import sys
from stylescope.runtime.cache import Cache
from stylescope.embedding import embed_texts, store
from stylescope.runtime.resources import Resources
{before}
embed_texts({TEXTS}, [sys.argv[2]], Resources(cache=Cache(sys.argv[1] + "/cache"), config_dir=sys.argv[1]))
{after}
"""
    return subprocess.Popen([sys.executable, "-c", code, folder, model])


def test_adding_ten_texts_embeds_ten(api, embed, cache):
    first = embed(TEXTS[:10], "served", cache=cache)
    second = embed(TEXTS[::-1], "served", cache=cache)
    assert sorted(api.accepted) == sorted(TEXTS)
    assert (second.info["embedded"], second.info["cached"]) == (10, 10)
    assert_array_equal(second.vectors[::-1][:10], first.vectors)


def test_a_vector_with_512_bytes_zeroed_is_computed_again(api, embed, cache, monkeypatch):
    monkeypatch.setattr(api, "vector", lambda text: np.random.default_rng(len(text)).normal(size=384))
    first = embed(TEXTS, "served", cache=cache).vectors
    (file,) = cache.folder.iterdir()
    file.write_bytes(file.read_bytes().replace(first[7, 100:228].tobytes(), bytes(512)))
    second = embed(TEXTS, "served", cache=cache)
    assert api.accepted[len(TEXTS) :] == [TEXTS[7]]
    assert_array_equal(second.vectors, first)
    assert embed(TEXTS, "served", cache=cache).info["embedded"] == 0


def test_duplicates_are_embedded_once_and_an_empty_text_has_no_vector(api, embed):
    log = Log()
    vectors = embed(["a", "", "a", " \n", "e"], "served", log=log).vectors
    assert api.accepted == ["a", "e"]
    assert_allclose(vectors[::2], [api.vector(text) for text in "aae"])
    assert np.isnan(vectors[1::2]).all()
    assert log.warnings[0].startswith("2 of the texts are empty")
    with pytest.raises(InputError, match="Every text is empty"):
        embed([" "], "served")


def test_a_repeated_run_needs_no_key(api, embed, cache, monkeypatch):
    first = embed(TEXTS, "voyage-2", cache=cache)
    monkeypatch.delenv("VOYAGE_API_KEY")
    assert embed(TEXTS, "voyage-2", cache=cache).info == first.info | {"embedded": 0, "cached": 20}


def test_a_repeated_run_does_not_import_torch(tiny_model, embed, cache, tmp_path):
    embed(TEXTS, tiny_model(), cache=cache)
    check = "assert not {'torch', 'transformers', 'openai'} & set(sys.modules)"
    assert start_run(tmp_path, tiny_model(), after=check).wait() == 0


def test_all_that_changes_a_vector_is_in_its_key(tiny_model, embed, entry, cache, tmp_path):
    folder = str(shutil.copytree(tiny_model(), tmp_path / "tiny"))

    def embedded(values=None, **settings):
        entry("mine", id=folder, **values or {})
        return embed(["the sea"], "mine", cache=cache, **settings).info["embedded"]

    assert embedded() == 1
    assert embedded(options=EmbeddingOptions(batch_tokens=5)) == 0
    assert embedded(long_texts="truncate") == 1
    assert embedded(options=EmbeddingOptions(precision="float16")) == 1
    assert embedded({"prompt": "query: "}) == 1
    assert embedded({"max_tokens": 10}) == 1
    assert embedded() == 0
    shutil.copytree(tiny_model(pooling="cls"), folder, dirs_exist_ok=True)
    assert embedded() == 1


def test_machines_that_share_a_cache_do_not_mix_precisions(tiny_model, embed, cache, prose, monkeypatch):
    import torch

    from stylescope.embedding import forward

    monkeypatch.setattr(forward, "MOST_DISTANCE_ERROR", 1)
    infos = []
    for count, dtype in enumerate([torch.float32, torch.bfloat16, torch.float32], start=1):
        monkeypatch.setattr(forward, "fast_dtype", lambda device, dtype=dtype: dtype)
        infos.append(embed(prose(5, 6, 7)[:count], tiny_model(), cache=cache).info)
    assert [(info["precision"], info["cached"]) for info in infos] == [
        ("float32", 0),
        ("bfloat16", 0),
        ("float32", 1),
    ]


def test_another_server_is_another_model(api, embed, entry, cache):
    embed(["a"], "served", cache=cache)
    entry("served", id="served", base_url=f"{api.url}/second")
    assert embed(["a"], "served", cache=cache).info["embedded"] == 1


def test_a_request_limit_is_in_the_key_if_it_cuts_the_texts(api, embed, entry, cache):
    def embedded(limit):
        entry("mine", id="served", base_url=f"{api.url}/other", request_tokens=limit)
        return embed([" ".join(TEXTS)], "mine", cache=cache).info["embedded"]

    assert [embedded(limit) for limit in (9000, 8000, 40)] == [1, 0, 1]


def test_work_before_a_failure_is_kept(api, embed, cache):
    api.script = [None, None, (404, {}, {})]
    with pytest.raises(InputError):
        embed(TEXTS, "served", cache=cache)
    assert embed(TEXTS, "served", cache=cache).info["cached"] == 8


def test_work_before_ctrl_c_is_kept(api, embed, cache, monkeypatch):
    def interrupt(steps):
        raise KeyboardInterrupt

    log = Log()
    monkeypatch.setattr(log, "stage", lambda *args: nullcontext(interrupt))
    with pytest.raises(KeyboardInterrupt):
        embed(TEXTS, "served", cache=cache, log=log)
    assert embed(TEXTS, "served", cache=cache).info["cached"] == 4


def test_work_before_a_kill_is_kept(api, embed, cache, tmp_path):
    api.script = [None, None, lambda: run.kill() or (500, {}, {})]
    run = start_run(tmp_path, "served", before="store.SAVE_EVERY_SECONDS = -1")
    assert run.wait() != 0
    embedding = embed(TEXTS, "served", cache=cache)
    assert embedding.info["cached"] == 8
    assert_allclose(embedding.vectors, [api.vector(text) for text in TEXTS])


def test_two_runs_at_once_leave_a_whole_cache(api, embed, cache, tmp_path):
    runs = [start_run(tmp_path, "served", before="store.SAVE_EVERY_SECONDS = -1") for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    embedding = embed(TEXTS, "served", cache=cache)
    assert embedding.info["embedded"] == 0
    assert_allclose(embedding.vectors, [api.vector(text) for text in TEXTS])


def test_a_full_disk_stops_the_run_and_is_not_blamed_on_the_model(api, embed, cache, monkeypatch):
    def full(kind, entries):
        raise InputError("disk is full")

    monkeypatch.setattr(cache, "put", full)
    with pytest.raises(InputError, match=r"^disk is full"):
        embed(TEXTS, "served", cache=cache)
