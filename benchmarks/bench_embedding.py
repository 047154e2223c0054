"""Time local embedding against sentence-transformers, on StyloGen's imitations cut at each model's limit.

    python benchmarks/bench_embedding.py STYLOGEN [--models NAME...] [--texts N] [--repeats N]

Loading and warm-up are timed apart, tokenising is included, and no cache is used. The contenders take
turns. Exits with 1 if a target is missed:

    CPU with bfloat16   2.5 times the library's default, and no slower than its bfloat16
    GPU                 1.5 times its best half-precision batch size
"""

import argparse
import copy
import platform
import random
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from stylescope.embedding import EmbeddingOptions
from stylescope.embedding.catalogue import find_models
from stylescope.embedding.forward import fast_dtype
from stylescope.embedding.library import LibraryEncoder
from stylescope.embedding.pieces import agreement
from stylescope.embedding.quiet import quiet_libraries

MODELS = ["all-MiniLM-L12-v2", "all-roberta-large-v1"]
GPU_BATCH_SIZES = (16, 32, 64, 128, 256, 512)
OURS, DEFAULT = "stylescope", "library default"

Contender = Callable[[list[str]], np.ndarray]


def our_vectors(encoder: LibraryEncoder, texts: list[str]) -> np.ndarray:
    rows = {position: row for batch in encoder.encode(texts, window=False) for position, row in batch.items()}
    return np.stack([rows[position].vector for position in range(len(texts))])


def contenders(model_id: str, device: str) -> dict[str, Contender]:
    (entry,) = find_models([model_id], None).values()
    start = time.perf_counter()
    with quiet_libraries():
        model = SentenceTransformer(entry.id, device=device, model_kwargs={"dtype": torch.float32})
    loaded = time.perf_counter()
    encoder = LibraryEncoder(model, entry, EmbeddingOptions())
    print(
        f"\n{model_id}: loaded in {loaded - start:.1f} s; "
        f"{encoder.details['precision']} chosen and prepared in {time.perf_counter() - loaded:.1f} s"
    )
    found: dict[str, Contender] = {OURS: partial(our_vectors, encoder), DEFAULT: model.encode}
    if device == "cuda":
        halves = ["float16", "bfloat16"] if torch.cuda.is_bf16_supported() else ["float16"]
    else:
        halves = ["bfloat16"] if fast_dtype(model.device) == torch.bfloat16 else []
    for name in halves:
        half = copy.deepcopy(model).to(getattr(torch, name))
        for size in GPU_BATCH_SIZES if device == "cuda" else (32,):
            found[f"library {name}, batch {size}"] = partial(half.encode, batch_size=size)
    return found


def compare(model_id: str, texts: list[str], device: str, repeats: int, clock: Callable[[], float]) -> bool:
    runs = contenders(model_id, device)
    start = time.perf_counter()
    for name, run in list(runs.items()):
        try:
            run(texts if device == "cuda" else texts[:2])
        except torch.OutOfMemoryError:
            print(f"{name}: out of memory, left out")
            del runs[name]
    print(f"warm-up of all contenders: {time.perf_counter() - start:.1f} s")

    seconds: dict[str, list[float]] = {name: [] for name in runs}
    vectors = {}
    for _ in range(repeats):
        for name, run in runs.items():
            start = clock()
            vectors[name] = run(texts)  # Each returns host arrays, so the device has finished.
            seconds[name].append(clock() - start)

    medians = {name: statistics.median(times) for name, times in seconds.items()}
    gains = {name: median / medians[OURS] for name, median in medians.items()}
    print("| Contender | Median s | Range | Texts/s | Our speed-up | Least cosine | Largest distance error |")
    print("|---|---|---|---|---|---|---|")
    for name, times in seconds.items():
        cosine, error = agreement(vectors[name], vectors[DEFAULT])
        print(
            f"| {name} | {medians[name]:.2f} | {min(times):.2f}-{max(times):.2f} "
            f"| {len(texts) / medians[name]:.1f} | {gains[name]:.2f} | {cosine:.6f} | {error:.2%} |"
        )
    over_half = [gain for name, gain in gains.items() if name not in (OURS, DEFAULT)]
    if not over_half:
        print("No target applies: this CPU has no bfloat16.")
        return True
    met = min(over_half) >= 1.5 if device == "cuda" else gains[DEFAULT] >= 2.5 and min(over_half) >= 1
    print("Target met." if met else "Target MISSED.", flush=True)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stylogen", type=Path, help="the StyloGen folder")
    parser.add_argument("--models", nargs="+", default=MODELS, help="entries, Hugging Face ids or folders")
    parser.add_argument("--texts", type=int, default=864, help="size of a seeded sample of the 864")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--device", choices=["cpu", "cuda"], help="default: the GPU if there is one")
    parser.add_argument("--cpu-time", action="store_true", help="one thread's CPU time, for a busy machine")
    args = parser.parse_args()

    texts = [file.read_text("utf-8").strip() for file in sorted(args.stylogen.glob("Texts/**/*.txt"))]
    if not 2 <= args.texts <= len(texts):
        parser.error(f"--texts must be from 2 to {len(texts)}, the number under {args.stylogen / 'Texts'}")
    texts = random.Random(0).sample(texts, args.texts)
    device = args.device or ("cuda" if torch.cuda.is_available() else "cpu")
    if args.cpu_time:
        torch.set_num_threads(1)
    hardware = torch.cuda.get_device_name() if device == "cuda" else platform.machine()
    versions = ", ".join(
        f"{name} {version(name)}" for name in ("torch", "transformers", "sentence-transformers")
    )
    print(f"{len(texts)} texts; {hardware}; {torch.get_num_threads()} threads; {versions}")

    clock = time.process_time if args.cpu_time else time.perf_counter
    verdicts = [compare(model, texts, device, args.repeats, clock) for model in args.models]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
