"""Rounds a network's projections to int8.

A few channels of a LayerNorm's output are tens of times the rest, and would leave the rest only a
few levels. So each channel is centred, and its spread is shared out between the input and the
weight (SmoothQuant; Xiao et al., 2023). They are the same channels for any text, random tokens too.

Other large channels change from token to token: after a GELU, and on both sides of attention.
There, a Hadamard rotation of the input and the weight spreads each over a block of channels.
"""

import math
from functools import partial

import torch
from torch import Tensor, nn

from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.network import BOS, EOS, UNK, Network
from guided_fairseq.runtime.int8.kernels import top_weight_level, weight_scales
from guided_fairseq.runtime.linears import rotate
from guided_fairseq.runtime.projections import Projection

# For each projection, the arguments of its Int8Linear.
Quantized = dict[str, dict[str, Tensor]]

_AFTER_GELU, _AFTER_ATTENTION, _SELF_ATTENTION = "fc2", "out_proj", "qkv"
_ROTATED_BLOCK = 64
_SAMPLE_TOKENS = 96


def quantize(network: Network, projections: list[Projection]) -> Quantized:
    inputs = _sample_inputs(network, projections)
    return {each.name: _round(each, inputs.get(each.name)) for each in projections}


def _sample_inputs(network: Network, projections: list[Projection]) -> dict[str, Tensor]:
    inputs = {}

    def keep(name: str, _: nn.Module, arguments: tuple[Tensor]) -> None:
        inputs[name] = arguments[0].flatten(0, -2)

    config = network.config
    count = min(_SAMPLE_TOKENS, config.max_positions - 2)
    # Low ids are frequent words, and are drawn more often.
    common = min(2000, config.source_vocabulary - UNK, config.target_vocabulary - UNK)
    draws = torch.rand(count, generator=torch.Generator().manual_seed(0))
    words = (UNK + common**draws).long().tolist()
    hooks = [
        projection.layers[0].register_forward_pre_hook(partial(keep, projection.name))
        for projection in projections
        if not projection.name.endswith((_AFTER_GELU, _AFTER_ATTENTION))
    ]
    source, guidance = (pad_rows([[BOS, *part, EOS]]) for part in (words, words[: count // 3]))
    network(source, guidance, torch.tensor([0.5]), pad_rows([[EOS, BOS, *words[: count // 2]]]))
    for hook in hooks:
        hook.remove()
    return inputs


def _round(projection: Projection, inputs: Tensor | None) -> dict[str, Tensor]:
    weight, bias = projection.weight(), projection.bias()
    found = {"bias": weight.new_zeros(len(weight)) if bias is None else bias}
    if inputs is not None:
        # Every token leans on the first, whose state hardly varies. As the centre, it stays exact.
        centre = inputs[0] if projection.name.endswith(_SELF_ATTENTION) else inputs.median(0).values
        spread = (_relative_size(inputs - centre, 1.0) / _relative_size(weight, 0.05)).sqrt()
        bias = found["bias"] + weight @ centre
        found = {"bias": bias, "gain": 1 / spread, "shift": -centre / spread}
        weight = weight * spread
    if projection.name.endswith((_AFTER_GELU, _AFTER_ATTENTION, _SELF_ATTENTION)):
        found["rotation"] = _hadamard(math.gcd(weight.size(1), _ROTATED_BLOCK))
        weight = rotate(weight, found["rotation"])
    levels, scales = _levels_and_scales(weight)
    in_encoder = projection.name.startswith("encoder")
    if top_weight_level() < 127 and in_encoder and projection.name.endswith(_SELF_ATTENTION):
        # These suffer most from coarse weights, so a second product makes up what was rounded off.
        rest = weight - levels * scales[:, None]
        found["rest_levels"], found["rest_scales"] = _levels_and_scales(rest)
    return found | {"levels": levels, "scales": scales}


def _levels_and_scales(weight: Tensor) -> tuple[Tensor, Tensor]:
    scales = weight_scales(weight, top_weight_level())
    return (weight / scales).round_().to(torch.int8), scales[:, 0]


def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2))
    return matrix


def _relative_size(rows: Tensor, least: float) -> Tensor:
    sizes = rows.square().mean(0).sqrt()
    return (sizes / sizes.median().clamp_min(1e-12)).clamp_min(least)
