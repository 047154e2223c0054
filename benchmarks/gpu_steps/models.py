"""The packed float16 pass, on models of two real shapes with random weights, which need no download."""

import copy
import tempfile
from functools import partial
from importlib.util import find_spec

import numpy as np
import torch
import transformers

from gpu_steps import Step
from stylescope.embedding.packed import PackedNetwork
from stylescope.embedding.pieces import agreement

# Layers, width and heads
SHAPES = {"all-MiniLM-L12-v2": (12, 384, 12), "all-roberta-large-v1": (24, 1024, 16)}
BATCH_SIZES = (32, 128, 512)
LEAST_COSINE, MOST_DISTANCE_ERROR = 0.9995, 0.01
WORDS = [f"w{number}" for number in range(2000)]


def embedding(step: Step) -> None:
    device, random = "cpu" if step.emulated else "cuda", np.random.default_rng(0)
    lengths = random.integers(5, 20, 8) if step.emulated else random.integers(100, 500, 864)
    # Each text favours some words, as a real one does.
    texts = [" ".join(random.choice(random.choice(WORDS, 50), length)) for length in lengths]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    tokenizer = transformers.BertTokenizer(
        {word: n for n, word in enumerate(vocabulary)}, model_max_length=512
    )
    windows = [np.array(ids) for ids in tokenizer(texts)["input_ids"]]
    for name, (layers, width, heads) in ({"tiny": (1, 32, 2)} if step.emulated else SHAPES).items():
        sizes = {"hidden_size": width, "num_attention_heads": heads, "intermediate_size": 4 * width}
        torch.manual_seed(0)
        with torch.device(device):
            config = transformers.BertConfig(vocab_size=len(vocabulary), num_hidden_layers=layers, **sizes)
            network = transformers.BertModel(config).eval()
        exact = _against_float32(step, name, network, windows)
        if find_spec("sentence_transformers"):
            _against_the_library(step, name, network, tokenizer, texts, exact)
        else:
            step.note(**{"sentence-transformers": "not installed"})


@torch.inference_mode()
def _against_float32(
    step: Step, name: str, network: torch.nn.Module, windows: list[np.ndarray]
) -> np.ndarray:
    """Time the packed pass in both precisions. Gives transformers' own float32 vectors."""

    def embed(packed: PackedNetwork, vectors: list[np.ndarray]) -> None:
        vectors.clear()
        for first in range(0, len(windows), 200):
            batch = windows[first : first + 200]
            tokens = packed(batch).split([len(ids) for ids in batch])
            vectors += list(torch.stack([rows.mean(0) for rows in tokens]).cpu().numpy())

    sample = [torch.from_numpy(ids)[None].to(network.device) for ids in windows[:64]]
    exact = np.array([network(input_ids=ids).last_hidden_state[0].mean(0).cpu().numpy() for ids in sample])
    for precision in ("float32", "float16"):
        packed, vectors = PackedNetwork(network, getattr(torch, precision), windows[:4]), []
        step.time(f"{name}: {precision} warm-up", partial(embed, packed, vectors), 1)
        step.time(f"{name}: {precision} seconds", partial(embed, packed, vectors), 1)
        step.note(**{f"{name}: {precision} has varlen attention": packed.varlen})
        _judge(step, f"{name}: {precision}", np.array(vectors), exact)
    return exact


def _against_the_library(
    step: Step, name: str, network: torch.nn.Module, tokenizer: object, texts: list[str], exact: np.ndarray
) -> None:
    """From texts to vectors, as a run embeds them, against the library at its best float16 batch size."""
    from sentence_transformers import SentenceTransformer

    from bench_embedding import our_vectors
    from stylescope.embedding import EmbeddingOptions
    from stylescope.embedding.catalogue import Entry
    from stylescope.embedding.library import LibraryEncoder

    with tempfile.TemporaryDirectory() as folder:
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        model = SentenceTransformer(folder, device=network.device.type)
    half = copy.deepcopy(model).half()
    encoder = LibraryEncoder(model, Entry(id=name), EmbeddingOptions(precision="float16"))
    step.note(**{f"{name}: encoder": encoder.details})
    step.require(encoder.details["forward"] != "library", f"{name}: the packed pass was passed over")
    _judge(step, f"{name}: encoder", our_vectors(encoder, texts), exact)
    ours = step.time(f"{name}: encoder seconds", partial(our_vectors, encoder, texts), 3)
    half.encode(texts, batch_size=BATCH_SIZES[-1])
    theirs = min(
        step.time(f"{name}: library seconds, batch {size}", partial(half.encode, texts, batch_size=size), 2)
        for size in BATCH_SIZES
    )
    step.note(**{f"{name}: times as fast": round(theirs / ours, 2)})
    step.aim(theirs >= 1.5 * ours, f"{name}: 1.5 times the library's speed")


def _judge(step: Step, name: str, found: np.ndarray, exact: np.ndarray) -> None:
    cosine, error = agreement(found[: len(exact)], exact)
    step.note(**{f"{name} accuracy": f"least cosine {cosine:.6f}, largest distance error {error:.2%}"})
    step.require(cosine >= LEAST_COSINE and error <= MOST_DISTANCE_ERROR, f"{name} is inaccurate")
