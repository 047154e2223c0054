"""A transformers model on this machine: a tiny one with random weights."""

import re
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from stylescope.generation import local

WORDS = "<end> <unk> user: reply: war the sea we walked with home On day of Ann Bo story .".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>")
    tokenizer.chat_template = "user: {{ messages[0].content }} <end> reply:"
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    network = transformers.LlamaForCausalLM(
        transformers.LlamaConfig(
            vocab_size=len(WORDS), eos_token_id=0, max_position_embeddings=256, initializer_range=0.3, **sizes
        )
    )
    folder = tmp_path_factory.mktemp("models") / "tiny"
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture
def ask(stylescope, model):
    Path("own.txt").write_text("{author} story of {theme}")
    # A call's seed depends on the model's name, so that must not be a temporary path.
    shutil.copytree(model, "tiny")

    def run(*words, out="out", prompt="own.txt", model="tiny"):
        settings = [f"generator.model={model}", "generator.max_tokens=12", f"prompt={prompt}", "language=en"]
        return stylescope("generate", "books", "--out", out, "--themes", "themes.txt", *settings, *words)

    return run


def test_a_padded_batch_says_what_transformers_says_for_each_prompt_alone(ask, model, records):
    assert ask("generator.temperature=0", "generator.device=cpu").status == 0
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForCausalLM.from_pretrained(model)
    assert len({record["prompt_tokens"] for record in records()}) == 2
    for record in records():
        chat = [{"role": "user", "content": record["prompt"]}]
        inputs = tokenizer.apply_chat_template(chat, return_tensors="pt", return_dict=True)
        new = network.generate(**inputs, max_new_tokens=12, do_sample=False)[0, record["prompt_tokens"] :]
        assert record["reply"] == tokenizer.decode(new, skip_special_tokens=True)
        assert record["finish_reason"] == ("stop" if new[-1] == 0 else "length")


def test_a_text_depends_on_the_seed_and_not_on_its_batch(ask, records):
    def replies(out, *words):
        ask("repeats=3", *words, out=out)
        return {(record["prompt"], record["reply"]) for record in records(out)}

    together = replies("together")
    assert len(together) > 8
    assert together == replies("alone", "generator.concurrency=1") != replies("other", "seed=1")


def test_tokens_are_drawn_as_transformers_would_draw_them():
    scores = torch.tensor([[0.5, 2.0, -9.0, 1.5, -1.0, 1.0]])
    warped = transformers.TopPLogitsWarper(0.9)(None, transformers.TemperatureLogitsWarper(0.7)(None, scores))
    drawn = local.SeededSampler(list(range(4000)), 0.7, 0.9)(None, scores.repeat(4000, 1)).argmax(dim=1)
    torch.testing.assert_close(drawn.bincount(minlength=6) / 4000, warped.softmax(1)[0], atol=0.02, rtol=0)


def test_the_excerpt_leaves_room_for_the_reply(ask, records):
    ask(prompt="in_context")
    assert [200 < record["prompt_tokens"] <= 256 - 12 for record in records()] == [True] * 4


def test_a_batch_that_does_not_fit_in_memory_is_halved(ask, records, monkeypatch):
    generate = transformers.LlamaForCausalLM.generate

    def cramped(network, input_ids, **options):
        if len(input_ids) > 1:
            raise torch.OutOfMemoryError
        return generate(network, input_ids, **options)

    monkeypatch.setattr(transformers.LlamaForCausalLM, "generate", cramped)
    assert (ask().status, len(records())) == (0, 4)


@pytest.mark.skipif(torch.accelerator.is_available(), reason="needs a machine without a GPU")
def test_a_generator_that_fails_on_apples_gpu_runs_on_the_cpu_unless_told_not_to(ask, records, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    refused = ask("generator.device=mps")
    assert (refused.status, "generator.device=cpu" in refused.err) == (2, True)
    done = ask("generator.device=auto")
    assert (done.status, "It ran on the CPU" in done.err) == (0, True)
    assert {record["server"] for record in records()} == {"this machine (cpu)"}


@pytest.mark.parametrize(
    ("missing", "message"), [("chat_template.jinja", "instruction-tuned"), ("model.safetensors", "loaded")]
)
def test_an_unfit_model_is_explained(ask, model, missing, message):
    shutil.copytree(model, "broken", ignore=shutil.ignore_patterns(missing))
    done = ask(model="broken")
    assert (done.status, message in done.err) == (2, True)


def test_the_default_model_answers_and_its_commit_is_recorded(stylescope, records):
    settings = ["prompt=plain", "language=en", "generator.max_tokens=3"]
    done = stylescope("generate", "books", "--out", "out", "--themes", "themes.txt", *settings)
    if "cannot be loaded" in done.err:
        pytest.skip("needs the default generator from Hugging Face")
    assert [bool(record["reply"]) for record in records()] == [True, True]
    assert re.fullmatch(r"HuggingFaceTB/\S+@[0-9a-f]{40}", records()[0]["model_answered"])
