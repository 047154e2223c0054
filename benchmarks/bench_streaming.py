"""Peak memory of embedding and parsing against the number of texts. Linux only.

    python benchmarks/bench_streaming.py STEP [--texts N...] [--width 768]

    vectors     the embedder and the cache, around a stand-in that gives random vectors
    embedding   the same around a tokeniser and one transformer layer of 32 units, widened to --width
    parsing     spaCy's English entity recogniser, in one process, with the features that need no spaCy

Each size runs in a new process, with an empty cache and then a full one. The texts are invented, about 200
characters each. The figure is the peak of resident memory above its level after a warm-up on 1,000 texts.
Exits with 1 if, between the last two sizes, a further text costs over 500 bytes.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from stylescope.embedding import EmbeddingOptions, embed, embed_texts
from stylescope.embedding.pieces import TextVector
from stylescope.embedding.windows import blocks
from stylescope.features import compute_features
from stylescope.runtime.cache import Cache
from stylescope.runtime.resources import Resources

MOST_BYTES_PER_TEXT = 500
SIZES = {"vectors": [10_000, 100_000, 1_000_000], "embedding": [20_000, 100_000], "parsing": [4000, 20_000]}
WORDS = [(a + b + c) * 3 for a in "bdfgklmnprst" for b in "aeiou" for c in ("nt", "rk", "sh", "ld")]


def invent(count: int, seed: int) -> pd.Series:
    rng, words = np.random.default_rng(seed), np.array(WORDS, object)
    parts = (rng.choice(words, (min(1000, count - start), 20)) for start in range(0, count, 1000))
    return pd.concat(
        [pd.Series([" ".join(row) + "." for row in block]) for block in parts], ignore_index=True
    )


def build_model(folder: Path, width: int) -> str:
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    transformers.logging.disable_progress_bar()
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *WORDS]
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 32}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(
        folder
    )
    transformers.BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    modules = [Transformer(str(folder)), Pooling(32, "cls"), Dense(32, width)]
    SentenceTransformer(modules=modules, device="cpu").save(str(folder / "tiny"), create_model_card=False)
    return str(folder / "tiny")


class StandIn:
    def __init__(self, width: int) -> None:
        self.details, self._width = {"precision": "float32"}, width

    def encode(self, texts: Sequence[str], window: bool) -> Iterator[dict[int, TextVector]]:
        rng = np.random.default_rng(0)
        for block in blocks(texts):
            yield {at: TextVector(rng.random(self._width, np.float32), 1, len(texts[at])) for at in block}


def resident(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def measure(step: str, count: int, width: int) -> list[tuple[int, float]]:
    """The peak in bytes and the CPU seconds, with an empty cache and with a full one."""
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    with tempfile.TemporaryDirectory() as name:
        folder, resources = Path(name), Resources(cache=Cache(Path(name)))
        model = build_model(folder / "model", width) if step == "embedding" else None
        if step == "vectors":
            model, embed.find_revision = name, lambda _: "1"
            sys.modules["stylescope.embedding.local"] = SimpleNamespace(
                load_encoder=lambda *_: StandIn(width)
            )

        def run(texts: pd.Series) -> None:
            if model:
                embed_texts(texts.array, [model], resources, options=EmbeddingOptions("float32"))
                return
            names = ["Structural", "Entropy", "Letters", "NER"]
            found = compute_features(texts.array, names, ids=texts.array, language="en", resources=resources)
            if "NER" not in found:
                sys.exit(resources.log.warnings[0])

        run(invent(1000, seed=1))
        texts, figures = invent(count, seed=0), []
        base = resident("VmRSS")
        for _ in range(2):
            Path("/proc/self/clear_refs").write_text("5")  # Starts the peak afresh.
            start = time.process_time()
            run(texts)
            figures.append((resident("VmHWM") - base, time.process_time() - start))
        return figures


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=SIZES)
    parser.add_argument("--texts", type=int, nargs="+")
    parser.add_argument("--width", type=int, default=768)
    options = parser.parse_args()
    counts = options.texts or SIZES[options.step]
    peaks = []
    for count in counts:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            new, cached = pool.submit(measure, options.step, count, options.width).result()
        peaks.append(max(new[0], cached[0]))
        print(
            f"{count:>9,} texts: new {new[0] / 1e6:.0f} MB in {new[1]:.1f} CPU s, "
            f"cached {cached[0] / 1e6:.0f} MB in {cached[1]:.1f} CPU s",
            flush=True,
        )
    if len(counts) > 1:
        slope = (peaks[-1] - peaks[-2]) / (counts[-1] - counts[-2])
        print(f"A further text costs {slope:.0f} bytes; the target is at most {MOST_BYTES_PER_TEXT}.")
        sys.exit(slope > MOST_BYTES_PER_TEXT)


if __name__ == "__main__":
    main()
