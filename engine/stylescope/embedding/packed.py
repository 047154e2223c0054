"""A BERT-family forward pass on windows laid end to end, so that no work goes to padding.

    ids      [CLS a b c SEP][CLS d e f SEP][CLS g SEP]
    lengths   5              5              3

Every step but attention treats tokens alike, and runs once on the (tokens, hidden) matrix.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# RoBERTa and its kin number positions from one past the padding id.
_ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_SCORES_PER_THREAD = 2**19


def can_pack(network: nn.Module) -> bool:
    config = network.config
    return (
        config.model_type in ("bert", "distilbert", *_ROBERTAS)
        and type(network).__module__.startswith("transformers.models.")
        and getattr(config, "hidden_act", getattr(config, "activation", None)) == "gelu"
        and not getattr(config, "is_decoder", False)
    )


def first_position(config: Any) -> int:
    return config.pad_token_id + 1 if config.model_type in (*_ROBERTAS, "mpnet") else 0


def _linear(
    weight: Tensor, bias: Tensor, dtype: torch.dtype, gelu: bool = False
) -> Callable[[Tensor], Tensor]:
    if weight.is_cpu and dtype != torch.float16 and _has_onednn(dtype):
        # oneDNN lays the weights out once, not on every call, and adds bias and GELU before it rounds.
        weight = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), 1024)
        after, variant = ("gelu", "none") if gelu else ("none", "")
        return lambda x: torch.ops.mkldnn._linear_pointwise(x, weight, bias, after, [], variant)
    weight, bias = weight.to(dtype), bias.to(dtype)
    if gelu:
        return lambda x: functional.gelu(functional.linear(x, weight, bias))
    return lambda x: functional.linear(x, weight, bias)


def _has_onednn(dtype: torch.dtype) -> bool:
    return (
        torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and (dtype == torch.float32 or torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )


def _norm(layer: nn.LayerNorm, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    weight, bias, eps = layer.weight.to(dtype), layer.bias.to(dtype), layer.eps
    return lambda x: functional.layer_norm(x, weight.shape, weight, bias, eps)


def _fused_attention(qkv: Tensor) -> Tensor:
    """From (3, windows, heads, length, width) to (windows, heads, length, width)."""
    return functional.scaled_dot_product_attention(*qkv)


def _attention_by_products(qkv: Tensor) -> Tensor:
    """The same in bfloat16 on a CPU, where the fused kernel is no faster than in float32."""
    length, width = qkv.shape[3:]
    q, k, v = qkv.contiguous().flatten(1, 2)
    # Softmax ignores a shift of all keys. Taken from the first, the scores that count round near 0.
    k.sub_(k[:, :1].clone()).mul_(width**-0.5)
    step = max(1, _SCORES_PER_THREAD // length**2) * torch.get_num_threads()
    for heads in (slice(start, start + step) for start in range(0, len(q), step)):
        torch.bmm(torch.bmm(q[heads], k[heads].mT).softmax(-1), v[heads], out=q[heads])
    return q.view(qkv.shape[1:])


def _typical_outputs(network: nn.Module, windows: Sequence[np.ndarray]) -> list[Tensor]:
    """The median token after each layer norm, in the order in which they run."""
    medians: list[Tensor] = []
    with ExitStack() as hooks:
        for norm in network.modules():
            if isinstance(norm, nn.LayerNorm):
                hooks.enter_context(
                    norm.register_forward_hook(lambda _, __, x: medians.append(x[0].median(0).values))
                )
        ids = np.concatenate(windows)[: network.config.max_position_embeddings // 2]
        network(input_ids=torch.from_numpy(ids)[None].to(network.device))
    return medians


class _Layer:
    """One layer, rearranged so that what all tokens share is added in a bias and never rounded.

    With `centres`, the typical inputs of its two halves: W x + b = W (x - centre) + (b + W centre).
    Softmax ignores the keys' bias, and passes the values' bias on unchanged to the next product.
    """

    def __init__(self, layer: nn.Module, dtype: torch.dtype, centres: Sequence[Tensor]) -> None:
        if hasattr(layer, "ffn"):  # DistilBERT: the same steps under other names
            heads = layer.attention
            qkv, mix, mixed = [heads.q_lin, heads.k_lin, heads.v_lin], heads.out_lin, layer.sa_layer_norm
            widen, narrow, last = layer.ffn.lin1, layer.ffn.lin2, layer.output_layer_norm
        else:
            heads, after = layer.attention.self, layer.attention.output
            qkv, mix, mixed = [heads.query, heads.key, heads.value], after.dense, after.LayerNorm
            widen, narrow, last = layer.intermediate.dense, layer.output.dense, layer.output.LayerNorm
        query_bias, _, value_bias = (part(centres[0]) if centres else part.bias for part in qkv)
        qkv_bias = functional.pad(query_bias, (0, 2 * len(query_bias)))
        self._qkv = _linear(torch.cat([part.weight for part in qkv]), qkv_bias, dtype)
        self._mix = _linear(mix.weight, mix(value_bias), dtype)
        self._widen = _linear(widen.weight, widen(centres[1]) if centres else widen.bias, dtype, gelu=True)
        self._narrow = _linear(narrow.weight, narrow.bias, dtype)
        self._norms = [_norm(norm, _carried(dtype)) for norm in (mixed, last)]
        self._dtype, self._centres = dtype, centres

    def __call__(self, x: Tensor, attend: Callable[[Tensor], Tensor]) -> Tensor:
        x = self._norms[0](x.add_(self._mix(attend(self._qkv(self._input(x, 0))))))
        return self._norms[1](x.add_(self._narrow(self._widen(self._input(x, 1)))))

    def _input(self, x: Tensor, half: int) -> Tensor:
        return (x - self._centres[half]).to(self._dtype) if self._centres else x


def _carried(dtype: torch.dtype) -> torch.dtype:
    """bfloat16 keeps 8 bits. That does for the products, but not for the sum carried through the layers."""
    return torch.float32 if dtype == torch.bfloat16 else dtype


class PackedNetwork:
    """Gives the float32 token vectors (tokens, hidden) of windows of ids."""

    def __init__(self, network: nn.Module, dtype: torch.dtype, probe: Sequence[np.ndarray]) -> None:
        self._dtype = dtype
        self._embeddings = network.embeddings
        self._device = network.device
        self._heads = network.config.num_attention_heads
        self._first_position = first_position(network.config)
        stack = network.transformer if network.config.model_type == "distilbert" else network.encoder
        centres = _typical_outputs(network, probe) if dtype == torch.bfloat16 else []
        self._layers = [
            _Layer(layer, dtype, centres[2 * n : 2 * n + 2]) for n, layer in enumerate(stack.layer)
        ]
        self.varlen = (
            self._device.type == "cuda"
            and dtype != torch.float32
            and torch.cuda.get_device_capability(self._device) >= (8, 0)
        )

    def __call__(self, windows: Sequence[np.ndarray]) -> Tensor:
        lengths = [len(ids) for ids in windows]
        ids = self._upload(np.concatenate(windows))
        positions = self._upload(np.concatenate([np.arange(n) for n in lengths]) + self._first_position)
        attend = self._attend_at_once(lengths) if self.varlen else self._attend_by_length(lengths)
        x = self._embeddings(input_ids=ids[None], position_ids=positions[None])[0].to(_carried(self._dtype))
        for layer in self._layers:
            x = layer(x, lambda qkv: attend(qkv.view(len(qkv), 3, self._heads, -1)).flatten(1))
        return x.float()

    def _upload(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self._device, non_blocking=self._device.type == "cuda")

    def _attend_at_once(self, lengths: list[int]) -> Callable[[Tensor], Tensor]:
        from torch.nn.attention.varlen import varlen_attn

        bounds, longest = self._upload(np.cumsum([0, *lengths], dtype=np.int32)), max(lengths)
        return lambda qkv: varlen_attn(*qkv.unbind(1), bounds, bounds, longest, longest)

    def _attend_by_length(self, lengths: list[int]) -> Callable[[Tensor], Tensor]:
        by_products = self._device.type == "cpu" and self._dtype == torch.bfloat16
        attention = _attention_by_products if by_products else _fused_attention
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]

        def attend(qkv: Tensor) -> Tensor:
            mixed = []
            for run, part in zip(runs, qkv.split([count * length for count, length in runs]), strict=True):
                by_head = part.unflatten(0, run).permute(2, 0, 3, 1, 4)
                mixed.append(attention(by_head).transpose(1, 2).flatten(0, 1))
            return torch.cat(mixed) if len(mixed) > 1 else mixed[0]

        return attend
