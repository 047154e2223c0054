"""Local models against sentence-transformers, which reads the same folders."""

import json
import re
import shutil
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from stylescope.embedding import EmbeddingOptions, embed_texts, forward, windows
from stylescope.runtime.cache import Cache
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope_kernels.driver import find_card
from support.emulator import cupy_module, emulated_device

EXACT = EmbeddingOptions(precision="float32")
needs_gpu = pytest.mark.skipif(not find_card(), reason="needs a GPU")


def library(folder, texts, **settings):
    return SentenceTransformer(folder, device="cpu").encode(texts, **settings)


def cosines(first, second):
    return (first * second).sum(1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


@pytest.fixture
def batches(monkeypatch):
    """Records each pass as (packed, window lengths). Passes over `most` tokens raise `error`."""
    seen = SimpleNamespace(passes=[], most=10**9, error=None)
    for way in (forward.PackedForward, forward.LibraryForward):

        def spy(self, ids, call=way.__call__):
            if sum(map(len, ids)) > seen.most:
                raise seen.error
            seen.passes.append((not self.padded, [len(window) for window in ids]))
            return call(self, ids)

        monkeypatch.setattr(way, "__call__", spy)
    return seen


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize(
    ("kind", "pooling", "packed"),
    [
        ("bert", "mean", True),
        ("bert", "cls", True),
        ("bert", "max", False),
        ("roberta", None, True),
        ("xlm-roberta", None, True),
        ("camembert", None, True),
        ("distilbert", None, True),
        ("mpnet", None, False),
        ("gpt2", "lasttoken", False),
    ],
)
def test_truncated_vectors_are_the_librarys(tiny_model, embed, prose, batches, kind, pooling, packed, device):
    folder, texts = tiny_model(kind, pooling), prose(1, 7, 7, 29, 30, 31, 90)
    embedding = embed(texts, folder, long_texts="truncate", options=EXACT, device=device)
    assert embedding.vectors.dtype == np.float32
    assert_allclose(embedding.vectors, library(folder, texts), atol=2e-5)
    assert embedding.info["token_share"] == 134 / 195
    assert batches.passes[-1][0] == packed
    assert embedding.info["forward"] == ("packed" if packed else "library")


def resaved(source, folder, *, pooling="mean", after=(), **settings):
    """Save a model again with other last steps and settings."""
    first = SentenceTransformer(source, device="cpu")[0]
    steps = [first, modules.Pooling(32, pooling, include_prompt=False), *after]
    SentenceTransformer(modules=steps, device="cpu", **settings).save(str(folder), create_model_card=False)
    return str(folder)


PROMPTED = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}


@pytest.mark.parametrize(
    ("saved", "width"),
    [
        ({"truncate_dim": 8}, 8),
        ({"truncate_dim": 99, "pooling": "cls", **PROMPTED}, 32),
        ({"truncate_dim": 8, "after": [modules.Dense(32, 12), modules.Normalize()], **PROMPTED}, 8),
        ({"truncate_dim": 70, "pooling": ("max", "weightedmean", "mean_sqrt_len_tokens"), **PROMPTED}, 70),
        ({"pooling": "lasttoken", "after": [modules.LayerNorm(32), modules.Dropout()]}, 32),
    ],
)
def test_what_a_model_was_saved_with_is_honoured(tiny_model, embed, prose, tmp_path, saved, width):
    folder, texts = resaved(tiny_model(), tmp_path / "saved", **saved), prose(1, 7, 26, 27, 28)
    found = embed(texts, folder, options=EXACT).vectors
    assert found.shape == (5, width)
    assert_allclose(found, library(folder, texts), atol=2e-5)


def test_a_long_texts_shorter_vector_is_the_start_of_its_whole_one(tiny_model, embed, prose, tmp_path):
    whole, texts = tiny_model(normalise=True), prose(200)
    folder = resaved(whole, tmp_path / "saved", after=[modules.Normalize()], truncate_dim=8)
    assert_allclose(embed(texts, folder).vectors, embed(texts, whole).vectors[:, :8], atol=1e-3)


@pytest.mark.skipif(torch.backends.mps.is_available(), reason="needs a machine without Apple's GPU")
def test_a_model_that_fails_on_apples_gpu_runs_on_the_cpu(tiny_model, embed, prose, tmp_path):
    texts, log, cache = prose(5, 9), Log(), Cache(tmp_path / "cache")
    embedding = embed(texts, tiny_model(), log, cache, device="mps", options=EXACT)
    assert_allclose(embedding.vectors, library(tiny_model(), texts), atol=2e-5)
    assert embedding.info["device"] == "cpu" and "failed its check on the GPU" in log.warnings[0]
    assert embed(texts, tiny_model(), log, cache, options=EXACT).info["cached"] == 0


def test_cupy_hands_its_memory_back_before_a_model_loads(tiny_model, embed, prose, monkeypatch):
    folder, device = tiny_model(), emulated_device()
    monkeypatch.setitem(sys.modules, "cupy", cupy_module(device))
    embed(prose(5), folder)
    assert device.traffic["releases"] == 1


@needs_gpu
def test_a_gpu_runs_the_packed_pass_in_half_precision(tiny_model, embed, prose, batches):
    texts = prose(*range(1, 31))
    embedding = embed(texts, tiny_model(), device="cuda")
    assert embedding.info["precision"] == "float16" and batches.passes[-1][0]
    assert cosines(embedding.vectors, library(tiny_model(), texts)).min() > 0.9995


@pytest.mark.parametrize("normalise", [False, True])
def test_a_long_text_is_the_weighted_mean_of_its_windows(tiny_model, embed, prose, normalise):
    folder, pieces = tiny_model(normalise=normalise), prose(23, 24, 24)
    mean = np.average(library(folder, pieces), axis=0, weights=[23, 24, 24])
    embedding = embed([" ".join(pieces)], folder, options=EXACT)
    assert_allclose(embedding.vectors[0], mean / np.linalg.norm(mean) if normalise else mean, atol=1e-5)
    assert embedding.info["token_share"] == 1


def test_different_endings_count_unless_truncated(tiny_model, embed, prose):
    opening, *endings = prose(60, 20, 20)
    texts = [f"{opening} {ending}" for ending in endings]
    assert np.ptp(embed(texts, tiny_model()).vectors, axis=0).max() > 0.01
    cut = embed(texts, tiny_model(), long_texts="truncate")
    assert_array_equal(*cut.vectors)
    assert cut.info["token_share"] == 30 / 80


def test_a_novel_goes_through_in_bounded_batches(tiny_model, embed, prose, batches):
    (novel,) = prose(210_000)
    assert len(novel) > 1_000_000
    assert embed([novel], tiny_model(), options=EXACT).info["token_share"] == 1
    tokens = [sum(lengths) for _, lengths in batches.passes]
    assert sum(tokens) > 210_000 and max(tokens) <= 2048


@pytest.mark.parametrize("include_prompt", [True, False])
@pytest.mark.parametrize("kind", ["bert", "mpnet"])
def test_every_window_gets_the_prompt(tiny_model, embed, entry, prose, kind, include_prompt):
    folder, pieces = tiny_model(kind, include_prompt=include_prompt), prose(28, 28)
    entry("prompted", id=folder, prompt="query: ")
    found = embed([" ".join(pieces)], "prompted", options=EXACT).vectors[0]
    assert_allclose(found, library(folder, pieces, prompt="query: ").mean(0), atol=1e-5)


def test_a_limit_beyond_the_models_positions_is_lowered(tiny_model, embed, entry, prose):
    entry("long", id=tiny_model("roberta", None), max_tokens=1000)
    assert embed(prose(100), "long", long_texts="truncate").info["max_tokens"] == 39


@pytest.mark.parametrize("kind", ["bert", "mpnet"])
@pytest.mark.parametrize(
    ("precision", "tolerance"), [("float32", 1e-6), ("bfloat16", 5e-4), ("float16", 5e-4)]
)
def test_batch_size_1_and_64_agree(tiny_model, embed, prose, batches, kind, precision, tolerance):
    folder, texts = tiny_model(kind, None), prose(*[29, 30] * 32, *range(1, 20))
    alone, together = (
        embed(texts, folder, options=EmbeddingOptions(precision, batch_tokens)).vectors
        for batch_tokens in (1, 10**6)
    )
    sizes = [len(lengths) for _, lengths in batches.passes]
    assert sizes.count(1) >= len(texts) and max(sizes) >= 32
    assert cosines(alone, together).min() > 1 - tolerance
    assert cosines(together, library(folder, texts)).min() > 1 - tolerance


def test_padded_batches_waste_little(tiny_model, embed, prose, batches):
    embed(prose(*range(1, 31)), tiny_model("mpnet", None), options=EXACT)
    work = [lengths for _, lengths in batches.passes[1:]]  # The first is the probe.
    assert len(work) < 20 and sum(map(len, work)) == 30
    assert all(sum(lengths) >= 0.95 * max(lengths) * len(lengths) for lengths in work)


def test_the_next_block_is_tokenised_during_compute(tiny_model, embed, prose, monkeypatch):
    computing, tokenising = threading.Event(), threading.Event()
    split, call, met = windows.Splitter.split, forward.PackedForward.__call__, []

    def second_block(self, texts, positions, window):
        if len(positions) == 8:
            tokenising.set()
            met.append(computing.wait(5))
        return split(self, texts, positions, window)

    def first_block(self, ids):
        if len(ids) == 32:
            computing.set()
            met.append(tokenising.wait(5))
        return call(self, ids)

    monkeypatch.setattr(windows.Splitter, "split", second_block)
    monkeypatch.setattr(forward.PackedForward, "__call__", first_block)
    embed(prose(*[10] * 40), tiny_model(), options=EXACT)
    assert met == [True, True]


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA"), RuntimeError("DefaultCPUAllocator: can't allocate memory")]
)
def test_batches_shrink_after_running_out_of_memory(tiny_model, embed, prose, batches, error):
    batches.most, batches.error, texts = 150, error, prose(*[30] * 40)
    assert_allclose(
        embed(texts, tiny_model(), options=EXACT).vectors, library(tiny_model(), texts), atol=1e-5
    )


def test_running_out_of_memory_on_one_window_is_explained(
    tiny_model, embed, entry, prose, batches, monkeypatch
):
    from stylescope.embedding import library

    monkeypatch.setattr(library, "PROBE", ("a", "the", "sea"))
    batches.most, batches.error = 20, MemoryError()
    with pytest.raises(InputError, match=r"single window of 32 tokens.*max_tokens"):
        embed(prose(30, 30), tiny_model())


@pytest.mark.parametrize(("spread", "precision"), [(10, "bfloat16"), (1e-3, "float32")])
def test_auto_drops_a_half_precision_that_moves_distances(tiny_model, monkeypatch, spread, precision):
    """Word vectors squeezed together keep every cosine near 1, yet rounding swamps their distances."""
    monkeypatch.setattr(forward, "fast_dtype", lambda device: torch.bfloat16)
    model = SentenceTransformer(tiny_model(), device="cpu").eval()
    model[0].model.embeddings.word_embeddings.weight.data *= spread
    texts = ["a a a a", "the the the the", "sea sea sea sea", "man man man man"]
    sample = model.preprocess(texts)
    probe = (sample, sample["input_ids"].numpy(), model.encode(texts))
    with torch.inference_mode():
        assert (
            forward.dtype_name(forward.choose_forward(model, "auto", ["bfloat16"], *probe).dtype) == precision
        )
        assert forward.choose_forward(model, "auto", ["float16"], *probe).dtype == torch.float32


def test_a_packed_pass_that_disagrees_is_not_used(tiny_model, embed, prose, monkeypatch):
    monkeypatch.setattr("stylescope.embedding.packed.first_position", lambda config: 3)
    texts = prose(5, 20)
    assert_allclose(
        embed(texts, tiny_model(), options=EXACT).vectors, library(tiny_model(), texts), atol=1e-5
    )


def test_a_static_model_reads_whole_texts(tiny_model, embed, prose, tmp_path):
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    table = StaticEmbedding(
        Tokenizer.from_file(f"{tiny_model(pooling=None)}/tokenizer.json"), embedding_dim=8
    )
    model, texts = SentenceTransformer(modules=[table], device="cpu"), prose(3, 900)
    model.save(str(tmp_path / "static"), create_model_card=False)
    assert_allclose(embed(texts, str(tmp_path / "static")).vectors, model.encode(texts), atol=1e-6)


def edited(folder, copy, **changes):
    config = Path(shutil.copytree(folder, copy)) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    return str(copy)


def test_a_models_own_code_runs_only_when_trusted(tiny_model, embed, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    folder = edited(tiny_model(pooling=None), tmp_path / "custom", model_type="own", auto_map=classes)
    Path(folder, "own.py").write_text(
        f"import transformers\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n"
        "class Config(transformers.BertConfig):\n    model_type = 'own'\n"
        "class Model(transformers.BertModel):\n    config_class = Config\n"
    )
    with pytest.raises(InputError, match=r"embedding\.trust_remote_code=true"):
        embed(["a"], folder)
    assert not (tmp_path / "ran").exists()
    assert embed(["a"], folder, options=EmbeddingOptions(trust_remote_code=True)).vectors.shape == (1, 32)
    assert (tmp_path / "ran").exists()


def without_weights(folder, copy, part):
    from safetensors.torch import load_file, save_file

    file = Path(shutil.copytree(folder, copy)) / "model.safetensors"
    kept = {name: weights.clone() for name, weights in load_file(file).items() if part not in name}
    save_file(kept, file, {"format": "pt"})
    return str(copy)


@pytest.mark.parametrize(
    ("kind", "part"),
    [("bert", "layer.1"), ("bert", "embeddings.LayerNorm.bias"), ("mpnet", "relative"), ("gpt2", "wpe")],
)
def test_a_model_that_lacks_weights_is_left_out(tiny_model, tmp_path, capfd, caplog, kind, part):
    whole, log = tiny_model(kind, None), Log()
    broken = without_weights(whole, tmp_path / "broken", part)
    caplog.set_level("ERROR", "transformers")  # as TRANSFORMERS_VERBOSITY=error does
    capfd.readouterr()
    assert list(embed_texts(["a " * 100], [broken, whole], Resources(log))) == ["tiny"]
    assert capfd.readouterr() == ("", "")
    assert re.search(f"'broken' was left out: .*no weights for .*{part}", log.alerts[0])


def test_an_unused_pooler_may_be_absent(tiny_model, embed, prose, tmp_path):
    folder, log = without_weights(tiny_model(), tmp_path / "headless", "pooler"), Log()
    assert_array_equal(embed(prose(5, 9), folder, log=log).vectors, embed(prose(5, 9), tiny_model()).vectors)
    assert not log.warnings


def test_a_model_without_its_tokeniser_is_refused(tiny_model, embed, tmp_path):
    folder = shutil.copytree(tiny_model(pooling=None), tmp_path / "m", ignore=shutil.ignore_patterns("tok*"))
    with pytest.raises(InputError, match="tokeniser has no vocabulary"):
        embed(["the sea"], str(folder))


def test_vectors_cached_without_a_check_of_the_weights_get_one(tiny_model, embed, tmp_path, monkeypatch):
    cache, broken = Cache(tmp_path / "cache"), without_weights(tiny_model(), tmp_path / "broken", "layer.1")
    with monkeypatch.context() as first_release:
        first_release.setattr("stylescope.embedding.library.check_weights", lambda *_: None)
        for folder in (broken, tiny_model()):
            embed(["the sea"], folder, cache=cache)
    with closing(sqlite3.connect(next(cache.folder.iterdir()))) as db, db:
        keys = [key for (key,) in db.execute("SELECT rtrim(key, '+') FROM entries WHERE kind = 'models'")]
    for key, details in cache.get("models", keys).items():
        cache.put("models", {key: details.replace(b"weights_checked", b"other")})
    with pytest.raises(InputError, match="no weights for"):
        embed(["the sea"], broken, cache=cache)
    for loads in (True, False):
        assert embed(["the sea"], tiny_model(), cache=cache, log=(log := Log())).info["cached"] == 1
        assert ("Loading tiny" in log.seconds) == loads


def test_a_folder_without_a_model_is_named(embed, tmp_path):
    with pytest.raises(InputError, match="holds no model"):
        embed(["a"], str(tmp_path))


def test_a_failed_download_is_not_taken_for_a_missing_file(embed, monkeypatch):
    def download(model, name, revision):
        if name == "modules.json":
            raise OSError("connection reset")
        return f"snapshots/abc/{name}"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    with pytest.raises(InputError, match=r"could not be fetched.*'intfloat/e5-base-v2'"):
        embed(["a"], "intflaot/e5-base-v2")


@pytest.mark.slow
def test_a_real_model_gives_the_released_vectors(data, embed):
    from stylescope.corpus import load_corpus

    corpus, model = load_corpus(data / "stylogen"), "all-MiniLM-L12-v2"
    group = corpus.table[corpus.table.group == "Proust_gpt"]
    try:
        found = embed(list(group.text), model, long_texts="truncate").vectors
    except InputError as error:
        if "could not be fetched" in str(error):
            pytest.skip(f"needs {model} from Hugging Face")
        raise
    released = corpus.vectors[model][group.index]
    assert cosines(found, released).min() >= 0.9995
    assert_allclose(*(np.linalg.norm(rows - rows.mean(0), axis=1) for rows in (found, released)), rtol=0.01)


def test_with_no_layers_a_vector_is_the_mean_of_the_input_embeddings(tiny_model, entry, prose, tmp_path):
    (text,), whole = prose(9), SentenceTransformer(tiny_model())
    entry("input", id=tiny_model(), layers=0)
    resources = Resources(Log(), Cache(tmp_path / "cache"), config_dir=tmp_path)
    found = embed_texts([text], [tiny_model(), "input"], resources, options=EmbeddingOptions("float32"))
    ids = whole.tokenizer([text], return_tensors="pt")["input_ids"]
    expected = whole[0].model.eval().embeddings(input_ids=ids).mean(1).detach().numpy()
    assert_allclose(found["input"].vectors, expected, atol=1e-5)
