"""How predictable each token of a passage is under a small causal language model."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.pieces import ModelError
from stylescope.embedding.quiet import quiet_libraries
from stylescope.embedding.revision import find_revision, model_files
from stylescope.runtime.cache import digest
from stylescope.runtime.cluster import Executor, Task, WorkerState
from stylescope.runtime.errors import InputError
from stylescope.runtime.resources import Resources
from stylescope.text.lazy import batched
from stylescope_kernels.gpu import release_memory

# Raise this with any change to what is stored of a token.
_FORMAT_VERSION = 1
_CACHE_KIND = "predictions"
# Where the token ends in the text; its surprisal; and the mean and variance of the surprisal of a token
# drawn from the model at that place. In nats.
TOKEN = np.dtype([("end", "<i4"), ("surprisal", "<f4"), ("entropy", "<f4"), ("variance", "<f4")])
_BATCH = {"cpu": 4, "mps": 4, "cuda": 32}
_MOST_TOKENS = 1024

Finished = Generator[tuple[int, list[bytes]]]  # The number of a batch, and each of its texts' records.


@dataclass(frozen=True)
class LanguageModel:
    """Which model to use. `revision` is a commit on Hugging Face, or a hash of the files in `folder`."""

    name: str
    revision: str
    folder: Path | None

    @classmethod
    def find(cls, name: str) -> "LanguageModel":
        """Return the model that has this id or lies in this folder, without loading it."""
        folder = Path(name).expanduser()
        with _explained(name):
            if folder.is_dir():
                return cls(str(folder), find_revision(Entry(id=name)), folder.resolve())
            return cls(name, find_revision(Entry(id=name)), None)

    def read(self, texts: Sequence[str], resources: Resources) -> list[np.ndarray]:
        """Return for each text a `TOKEN` record for each token. The model reads only what the cache lacks.

        An executor's workers get the batches of a local run, so that every text is padded in the same way.
        """
        cache, executor = resources.cache, resources.executor
        device = executor.device if executor else resources.device
        keys = {text: digest(_FORMAT_VERSION, self.revision, device, text) for text in texts}
        found = cache.get(_CACHE_KIND, list(keys.values())) if cache else {}
        missing = sorted((text for text, key in keys.items() if key not in found), key=len)
        if missing:
            batches = list(batched(missing, _BATCH[device]))
            finished = self._on_workers(batches, executor) if executor else self._here(batches, resources)
            stage = resources.log.stage("Reading with the language model", len(missing))
            with stage as advance, closing(finished):
                for number, records in finished:
                    new = {keys[text]: record for text, record in zip(batches[number], records, strict=True)}
                    if cache:
                        cache.put(_CACHE_KIND, new)
                    found |= new
                    advance(len(new))
        return [np.frombuffer(found[keys[text]], TOKEN) for text in texts]

    def _here(self, batches: list[list[str]], resources: Resources) -> Finished:
        with resources.log.stage("Loading the language model"):
            loaded = _Loaded(self, self.folder, resources.device)
        return ((number, loaded.read(batch)) for number, batch in enumerate(batches))

    def _on_workers(self, batches: list[list[str]], executor: Executor) -> Finished:
        upload = executor.upload(self.folder, model_files(self.folder)) if self.folder else None
        return executor.finished(Task(_read_on_worker, (self, batch), upload) for batch in batches)


def _read_on_worker(state: WorkerState, model: LanguageModel, texts: list[str]) -> list[bytes]:
    import torch

    torch.set_num_threads(state.backend.threads)
    folder = state.upload if model.folder else None
    return state.keep(repr(model), lambda: _Loaded(model, folder, state.backend.torch_device)).read(texts)


class _Loaded:
    """A model's tokenizer and weights, from this machine's copy of its `folder` or else from Hugging Face."""

    def __init__(self, model: LanguageModel, folder: Path | None, device: str) -> None:
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer

        source = str(folder or model.name)
        options = {"revision": None if folder else model.revision, "trust_remote_code": False}
        with _explained(model.name):
            self._tokenizer = AutoTokenizer.from_pretrained(source, **options)
            network, loading = AutoModelForCausalLM.from_pretrained(
                source, dtype=torch.float32, output_loading_info=True, **options
            )
            # An encoder loads too, but with a random head, or with a view of the token to predict.
            if loading["missing_keys"] or not getattr(network.config, "is_decoder", True):
                raise ModelError("it was not trained to predict the next word")
            release_memory()
            self._network = network.to(device).eval()

    def read(self, texts: list[str]) -> list[bytes]:
        """Return the `TOKEN` records of each text, as the cache stores them."""
        import torch
        from torch.nn.utils.rnn import pad_sequence

        limit = getattr(self._network.config.get_text_config(), "max_position_embeddings", _MOST_TOKENS)
        encoded = self._tokenizer(
            texts,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            truncation=True,
            max_length=min(limit, _MOST_TOKENS) - 1,
        )
        opening = self._tokenizer.bos_token_id
        if opening is None:
            opening = self._tokenizer.eos_token_id or 0
        rows = [torch.tensor([opening, *ids], device=self._network.device) for ids in encoded["input_ids"]]
        records = []
        with torch.inference_mode():
            # Padding follows the text, where a causal model cannot see it.
            inputs = pad_sequence([row[:-1] for row in rows], batch_first=True)
            logits = self._network(inputs, attention_mask=torch.ones_like(inputs), use_cache=False).logits
            for row, scores, offsets in zip(rows, logits, encoded["offset_mapping"], strict=True):
                logs = scores[: len(offsets)].log_softmax(dim=-1)
                weighted = logs.exp().mul_(logs)
                entropy = -weighted.sum(dim=-1)
                record = np.empty(len(offsets), TOKEN)
                record["end"] = [end for _, end in offsets]
                record["surprisal"] = -logs.gather(1, row[1:, None])[:, 0].cpu().numpy()
                record["entropy"] = entropy.cpu().numpy()
                record["variance"] = (weighted.mul_(logs).sum(dim=-1) - entropy**2).cpu().numpy()
                records.append(record.tobytes())
        return records


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        with quiet_libraries():
            yield
    except (ModelError, OSError, ValueError, RuntimeError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"language_model={name} cannot be used: {reason}. Name a causal language model, by its "
            "Hugging Face id or its folder, or do without one: weights.predictability=0."
        ) from None
