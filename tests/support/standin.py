"""A model that needs no torch, for clients and for workers, which load this as a Dask preload.

Its vectors depend on the other texts of their block, as rounding does, but grossly. It reads its weights
from its folder. With STANDIN set to a folder, a process notes there each time it loads the model, and dies
in the middle of any step for which it finds a file `die-in-STEP`.
"""

import os
import signal
import sys
import types
from pathlib import Path

import numpy as np

from stylescope.embedding.pieces import ModelError, TextVector
from stylescope.embedding.windows import blocks
from stylescope.features import parsing
from stylescope.workspace import cluster_fits as fits

LETTERS = "aeioubdgklmnrst;"


def make_model(folder, seed=0, width=12):
    (folder / "weights").mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    np.save(
        folder / "weights" / "letters.npy", np.random.default_rng(seed).normal(size=(len(LETTERS), width))
    )
    return str(folder)


def maybe_die(step):
    try:
        Path(os.environ["STANDIN"], f"die-in-{step}").unlink()
    except (KeyError, FileNotFoundError):
        return
    os.kill(os.getpid(), signal.SIGKILL)


class Encoder:
    def __init__(self, entry, options, device, log, folder=None, threads=None):
        folder = folder or Path(entry.id)
        if (folder / "broken").exists():
            raise ModelError("its weights are broken")
        self._weights = np.load(folder / "weights" / "letters.npy")
        usual = os.environ.get("STANDIN_PRECISION", "float32")
        self.details = {"precision": usual if options.precision == "auto" else options.precision}
        if notes := os.environ.get("STANDIN"):
            with Path(notes, "loads").open("a") as loads:
                print(os.getpid(), folder, file=loads)

    def encode(self, texts, window, parts=None):
        for block in parts or blocks(texts):
            counts = np.array([list(map(texts[at].count, LETTERS)) for at in block])
            vectors = np.einsum("tl,lw->tw", counts, self._weights) + counts.sum() % 7 / 100
            if len(block) > 32:
                maybe_die("embedding")
            vectors = vectors.astype(self.details["precision"]).astype(np.float32)
            yield {at: TextVector(vector, 1, 1) for at, vector in zip(block, vectors, strict=True)}


def as_module():
    module = types.ModuleType("stylescope.embedding.local")
    module.load_encoder = Encoder
    return module


def _dying(step, work):
    def run(*arguments, **options):
        result = work(*arguments, **options)
        maybe_die(step)
        return result

    return run


def dask_setup(worker):
    sys.modules["stylescope.embedding.local"] = as_module()
    fits.project = _dying("sweep", fits.project)
    parsing.count_batch = _dying("parsing", parsing.count_batch)
