"""Chat with a transformers model on this machine, a batch of prompts at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from stylescope.embedding.memory import is_out_of_memory
from stylescope.embedding.quiet import quiet_libraries
from stylescope.generation.chat import Receiver, Reply, Request
from stylescope.generation.settings import GeneratorOptions
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log
from stylescope_kernels.apple import move_to_mps
from stylescope_kernels.gpu import release_memory

_TEMPERATURE, _TOP_P = 0.8, 0.95
# Prompts and replies together. Attention's memory grows with this.
_BATCH_TOKENS = 16_384


class LocalChat:
    """Loads the tokeniser at once and the weights only for a call, so that a dry run downloads little."""

    def __init__(self, options: GeneratorOptions, log: Log) -> None:
        self._options, self._log = options, log
        folder = Path(options.model).expanduser()
        self._name = str(folder) if folder.is_dir() else options.model
        with self._explained():
            config = transformers.AutoConfig.from_pretrained(self._name, trust_remote_code=False)
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(self._name, trust_remote_code=False)
        if not self._tokenizer.chat_template:
            raise InputError(
                f"generator.model={options.model} has no chat template, so it follows no instructions. "
                "Choose an instruction-tuned model."
            )
        self._answering = options.model
        if not folder.is_dir():
            # The Hub's cache names each folder for its commit.
            cached = transformers.utils.cached_file(self._name, "config.json", local_files_only=True)
            self._answering += f"@{Path(cached).parent.name}"
        limits = (options.context_tokens, getattr(config.get_text_config(), "max_position_embeddings", None))
        self.context = min(filter(None, limits), default=None)
        gpu = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        self._device = gpu if options.device in ("auto", gpu) else "cpu"
        self.place = f"this machine ({self._device})"
        self._model: Any = None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with quiet_libraries():
                yield
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"generator.model={self._options.model} cannot be loaded on this machine. Give a Hugging "
                "Face id with its publisher, or a folder; for a hosted model, add generator=VENDOR or "
                f"generator.base_url=. {str(error).partition(chr(10))[0]}"
            ) from None

    def _encode(self, prompt: str) -> list[int]:
        """Return the prompt in the model's chat format. A text that spells a control token stays text."""
        for control in self._tokenizer.all_special_tokens:
            if len(control) > 1:
                prompt = prompt.replace(control, f"{control[0]} {control[1:]}")
        chat = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, tokenize=False
        )
        return self._tokenizer(chat, add_special_tokens=False, verbose=False)["input_ids"]

    def count_tokens(self, prompt: str) -> int:
        return len(self._encode(prompt))

    def check(self) -> None:
        if self._options.device not in ("auto", self._device):
            raise InputError(
                f"generator.device={self._options.device}, but torch sees no GPU of that kind. Install a "
                "build of torch that does, or use cpu."
            )

    def _load(self) -> None:
        with self._log.stage("Loading the model"), self._explained():
            dtype = "auto" if self._device == "cuda" else torch.float32
            self._model = transformers.AutoModelForCausalLM.from_pretrained(
                self._name, dtype=dtype, trust_remote_code=False
            ).eval()
            release_memory()
            if self._device != "mps":
                self._model.to(self._device)
                return
        if fault := move_to_mps(self._model, self._probe_scores):
            failed = f"The generator failed its check on the GPU: {fault}."
            if self._options.device == "mps":
                raise InputError(f"{failed} Set generator.device=cpu.")
            self._log.warn(f"{failed} It ran on the CPU.")
            self._device, self.place = "cpu", "this machine (cpu)"

    @torch.no_grad()
    def _probe_scores(self) -> np.ndarray:
        ids = torch.tensor([self._encode("Describe a harbour.")], device=self._model.device)
        return self._model(input_ids=ids).logits.cpu().numpy()

    def answer(self, requests: Sequence[Request], receive: Receiver) -> None:
        if self._model is None:
            self._load()
        queue = sorted(requests, key=lambda request: request.tokens)
        most = self._options.concurrency
        while queue:
            batch = _next_batch(queue, most)
            try:
                replies = self._generate(batch)
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise InputError(
                        f"A prompt of {batch[0].tokens:,} tokens does not fit in memory with this model. "
                        "Lower generator.context_tokens or excerpt_words, or choose a smaller model."
                    ) from None
                most = len(batch) // 2
                continue
            for request, reply in zip(batch, replies, strict=True):
                receive(request, reply)
            del queue[: len(batch)]

    @torch.inference_mode()
    def _generate(self, batch: list[Request]) -> list[Reply]:
        options, extra = self._options, self._options.extra or {}
        prompts = [torch.tensor(self._encode(request.prompt()), device=self._device) for request in batch]
        own = self._model.generation_config.eos_token_id
        ends = {*(own if isinstance(own, list) else [own]), self._tokenizer.eos_token_id} - {None}
        pad = min(ends, default=0)
        ids = pad_sequence(prompts, batch_first=True, padding_value=pad, padding_side="left")
        mask = pad_sequence(list(map(torch.ones_like, prompts)), batch_first=True, padding_side="left")
        temperature = _TEMPERATURE if options.temperature is None else options.temperature
        sampling = {"temperature": temperature, "top_p": options.top_p or _TOP_P}
        sampler = transformers.LogitsProcessorList([SeededSampler([one.seed for one in batch], **sampling)])
        fixed = {
            "do_sample": False,
            "max_new_tokens": max(request.call.max_tokens for request in batch),
            "eos_token_id": sorted(ends) or None,
            "pad_token_id": pad,
        }
        try:
            with quiet_libraries():
                output = self._model.generate(
                    input_ids=ids, attention_mask=mask, logits_processor=sampler, **(extra | fixed)
                )
        except (ValueError, TypeError) as error:
            raise InputError(
                f"The model cannot generate with these settings. Check generator.extra. {error}"
            ) from None
        replies = []
        for request, prompt, row in zip(batch, prompts, output[:, ids.shape[1] :].tolist(), strict=True):
            allowed = row[: request.call.max_tokens]
            tokens = list(takewhile(lambda token: token not in ends, allowed))
            text = self._tokenizer.decode(tokens, skip_special_tokens=True)
            finish = "stop" if len(tokens) < len(allowed) else "length"
            sent = sampling | {"max_tokens": request.call.max_tokens, "seed": request.seed} | extra
            replies.append(Reply(text, finish, self._answering, sent, len(prompt), len(tokens)))
        return replies


def _next_batch(queue: list[Request], most: int) -> list[Request]:
    """Return the shortest prompts, as many as fit in memory with none padded to over twice its length."""
    batch = queue[:1]
    for request in queue[1:most]:
        longest = request.tokens + max(other.call.max_tokens for other in (*batch, request))
        if longest * (len(batch) + 1) > _BATCH_TOKENS or request.tokens > 2 * batch[0].tokens:
            break
        batch.append(request)
    return batch


class SeededSampler:
    """Draws each row's next token from a stream of its own, so that a text does not depend on its batch."""

    def __init__(self, seeds: list[int], temperature: float, top_p: float) -> None:
        self._streams = [torch.Generator().manual_seed(seed) for seed in seeds]
        self._temperature, self._top_p = temperature, top_p

    def __call__(self, _: Any, scores: Any) -> Any:
        if not self._temperature:
            return scores
        chances = (scores.float() / self._temperature).softmax(dim=-1)
        # Tokens under this bound add up to less than 1 - top_p. Not sorting them is nine times as fast.
        likely = int((chances >= (1 - self._top_p) / scores.shape[1]).sum(dim=-1).max())
        chances, tokens = chances.topk(likely)
        totals = chances.cumsum(dim=-1)
        nucleus = (totals < self._top_p).sum(dim=-1, keepdim=True).clamp(max=likely - 1)
        uniform = torch.stack([torch.rand(1, generator=stream) for stream in self._streams])
        thresholds = uniform.to(scores.device) * totals.gather(1, nucleus)
        drawn = tokens.gather(1, torch.searchsorted(totals, thresholds))
        return torch.full_like(scores, -torch.inf).scatter(1, drawn, 0.0)
