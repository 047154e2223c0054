"""How predictable each token of a passage is under a small causal language model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from stylescope.embedding.catalogue import Entry
from stylescope.embedding.pieces import ModelError
from stylescope.embedding.quiet import quiet_libraries
from stylescope.embedding.revision import find_revision
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope_kernels.gpu import release_memory

# Raise this with any change to what is stored of a token.
_FORMAT_VERSION = 1
_CACHE_KIND = "predictions"
# Where the token ends in the text; its surprisal; and the mean and variance of the surprisal of a token
# drawn from the model at that place. In nats.
TOKEN = np.dtype([("end", "<i4"), ("surprisal", "<f4"), ("entropy", "<f4"), ("variance", "<f4")])
_BATCH = {"cpu": 4, "cuda": 32}
_MOST_TOKENS = 1024


class LanguageModel:
    """Loads its weights only for a passage that the cache lacks."""

    def __init__(self, name: str, device: str, cache: Cache | None, log: Log) -> None:
        folder = Path(name).expanduser()
        self.name = str(folder) if folder.is_dir() else name
        self._device, self._cache, self._log = device, cache, log
        self._tokenizer: Any = None
        self._model: Any = None
        with self._explained():
            self.revision = find_revision(Entry(id=self.name))

    def read(self, texts: Sequence[str]) -> list[np.ndarray]:
        """A `TOKEN` record for each token of each text."""
        keys = {text: digest(_FORMAT_VERSION, self.revision, self._device, text) for text in texts}
        found = self._cache.get(_CACHE_KIND, list(keys.values())) if self._cache else {}
        if missing := sorted((text for text, key in keys.items() if key not in found), key=len):
            self._load()
            with self._log.stage("Reading with the language model", len(missing)) as advance:
                queue = iter(missing)
                while batch := list(islice(queue, _BATCH[self._device])):
                    new = {
                        keys[text]: row.tobytes() for text, row in zip(batch, self._read(batch), strict=True)
                    }
                    if self._cache:
                        self._cache.put(_CACHE_KIND, new)
                    found |= new
                    advance(len(batch))
        return [np.frombuffer(found[keys[text]], TOKEN) for text in texts]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with quiet_libraries():
                yield
        except (ModelError, OSError, ValueError, RuntimeError) as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            raise InputError(
                f"language_model={self.name} cannot be used: {reason}. Name a causal language model, by its "
                "Hugging Face id or its folder, or do without one: weights.predictability=0."
            ) from None

    def _load(self) -> None:
        if self._model is not None:
            return
        with self._log.stage("Loading the language model"):
            import torch
            from transformers import AutoModelForCausalLM, AutoTokenizer

            with self._explained():
                self._tokenizer = AutoTokenizer.from_pretrained(self.name, trust_remote_code=False)
                model, loading = AutoModelForCausalLM.from_pretrained(
                    self.name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
                )
                # An encoder loads too, but with a random head, or with a view of the token to predict.
                if loading["missing_keys"] or not getattr(model.config, "is_decoder", True):
                    raise ModelError("it was not trained to predict the next word")
                release_memory()
                self._model = model.to(self._device).eval()

    def _read(self, texts: list[str]) -> list[np.ndarray]:
        import torch
        from torch.nn.utils.rnn import pad_sequence

        limit = getattr(self._model.config.get_text_config(), "max_position_embeddings", _MOST_TOKENS)
        encoded = self._tokenizer(
            texts,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=True,
            truncation=True,
            max_length=min(limit, _MOST_TOKENS) - 1,
        )
        opening = self._tokenizer.bos_token_id
        opening = self._tokenizer.eos_token_id or 0 if opening is None else opening
        rows = [torch.tensor([opening, *ids], device=self._device) for ids in encoded["input_ids"]]
        records = []
        with torch.inference_mode():
            # Padding follows the text, where a causal model cannot see it.
            inputs = pad_sequence([row[:-1] for row in rows], batch_first=True)
            logits = self._model(inputs, attention_mask=torch.ones_like(inputs), use_cache=False).logits
            for row, scores, offsets in zip(rows, logits, encoded["offset_mapping"], strict=True):
                logs = scores[: len(offsets)].log_softmax(dim=-1)
                weighted = logs.exp().mul_(logs)
                entropy = -weighted.sum(dim=-1)
                record = np.empty(len(offsets), TOKEN)
                record["end"] = [end for _, end in offsets]
                record["surprisal"] = -logs.gather(1, row[1:, None])[:, 0].cpu().numpy()
                record["entropy"] = entropy.cpu().numpy()
                record["variance"] = (weighted.mul_(logs).sum(dim=-1) - entropy**2).cpu().numpy()
                records.append(record)
        return records
