"""The language model, in this process and on a cluster's workers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from stylescope import InputError, detect_imitations
from stylescope.analyses.detection.llm.language_model import LanguageModel
from stylescope.runtime.cache import Cache
from stylescope.runtime.cluster import DaskOptions, open_executor
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope_kernels.backend import Backend
from support.voices import asked, library, write


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """A scheduler with one worker process. Given its address, a run shares no files with it."""
    distributed = pytest.importorskip("distributed", reason="needs the extra 'dask'")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        memory_limit=None,
        local_directory=tmp_path_factory.mktemp("worker"),
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def encoder(tiny_lm, tmp_path):
    import transformers

    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    folder = tmp_path / "encoder"
    transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=110, **sizes)).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(tiny_lm).save_pretrained(folder)
    return str(folder)


def test_the_language_model_agrees_with_torch_and_is_cached(tiny_lm, tmp_path):
    import torch
    import transformers

    texts, log = ["a short one", "and a longer one, that spells <s> as text"], Log()
    records = LanguageModel.find(tiny_lm).read(texts, Resources(log, Cache(tmp_path)))
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_lm)
    vocabulary = transformers.AutoTokenizer.from_pretrained(tiny_lm).get_vocab()
    for text, record in zip(texts, records, strict=True):
        ids = torch.tensor([[0, *(vocabulary[character] for character in text)]])
        with torch.no_grad():
            output = model(ids, labels=ids)
        next_token = torch.distributions.Categorical(logits=output.logits[0, :-1])
        variance = (next_token.probs * (next_token.logits + next_token.entropy()[:, None]) ** 2).sum(dim=1)
        assert record["surprisal"].mean() == pytest.approx(output.loss.item(), rel=1e-4)
        assert_allclose(record["entropy"], next_token.entropy(), rtol=1e-4)
        assert_allclose(record["variance"], variance, rtol=1e-3)
        assert record["end"].tolist() == list(range(1, len(text) + 1))

    later = Log()
    again = LanguageModel.find(tiny_lm).read(texts, Resources(later, Cache(tmp_path)))
    assert log.seconds and not later.seconds and all(map(np.array_equal, again, records))


def test_an_encoder_is_refused_as_a_language_model(encoder):
    with pytest.raises(InputError, match="not trained to predict the next word"):
        LanguageModel.find(encoder).read(["a text"], Resources())


@pytest.mark.slow
def test_workers_give_the_tables_and_cache_entries_of_a_local_run(tiny_lm, address, tmp_path):
    corpus, texts = library(works=2, words=600), asked(own=write("Ann", 250), brief=write("llm", 60))

    def detect(cache, **settings):
        settings |= {
            "language_model": tiny_lm,
            "weights": {"predictability": 1},
            "language": "la",
            "backend": "cpu",
            "cache": str(tmp_path / cache),
        }
        return detect_imitations(corpus, texts, false_accusations=0.2, **settings)

    local, remote = detect("local"), detect("remote", executor="dask", dask={"address": address})
    assert "Reading with the language model" in remote.run["seconds"]
    assert "Loading the language model" in local.run["seconds"].keys() - remote.run["seconds"]
    assert Cache(tmp_path / "remote").usage() == Cache(tmp_path / "local").usage()
    reused = detect("remote")
    assert "Reading with the language model" not in reused.run["seconds"]
    for name, table in local.tables.items():
        pd.testing.assert_frame_equal(remote.tables[name], table)
        pd.testing.assert_frame_equal(reused.tables[name], table)


def test_the_cache_key_has_the_workers_device_and_their_errors_are_explained(
    tiny_lm, encoder, address, tmp_path
):
    model, cache, later = LanguageModel.find(tiny_lm), Cache(tmp_path), Log()
    with open_executor(DaskOptions(address), "cpu", Backend(), Log()) as executor:
        with_a_gpu_here = Resources(cache=cache, executor=executor, device="cuda")
        model.read(["a text"], with_a_gpu_here)
        with pytest.raises(InputError, match="not trained to predict the next word"):
            LanguageModel.find(encoder).read(["a text"], with_a_gpu_here)
    model.read(["a text"], Resources(later, cache, device="cpu"))
    assert not later.seconds
