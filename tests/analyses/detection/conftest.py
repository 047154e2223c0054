import string

import pytest


@pytest.fixture(scope="session")
def tiny_lm(tmp_path_factory):
    """A random causal model that reads characters, so that any change of typography would reach it."""
    import tokenizers
    import torch
    import transformers

    vocabulary = {token: n for n, token in enumerate(["<s>", "<unk>", *string.printable])}
    core = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="<unk>"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<s>")
    torch.manual_seed(0)
    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 1, "vocab_size": len(vocabulary), "initializer_range": 0.5}
    folder = tmp_path_factory.mktemp("models") / "tiny"
    transformers.GPT2LMHeadModel(
        transformers.GPT2Config(bos_token_id=0, eos_token_id=0, **sizes)
    ).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
