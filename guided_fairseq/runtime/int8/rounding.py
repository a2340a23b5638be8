"""Rounds linear layers to int8.

A few channels of a LayerNorm's output are tens of times the rest, and would leave the rest only a
few levels. So each channel is centred, and its spread is shared out between the input and the
weight (SmoothQuant; Xiao et al., 2023). They are the same channels for any text, random tokens too.

Other large channels change from token to token: after a GELU, and on both sides of attention.
There, a Hadamard rotation of the input and the weight spreads each over a block of channels.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from guided_fairseq.nn.transformer import TiedProjection
from guided_fairseq.runtime.int8.graph import Value
from guided_fairseq.runtime.int8.products import TOP, multiply_rows

_ROTATED_BLOCK = 64


def sample_inputs(network: nn.Module, run: Callable[[], object]) -> dict[Any, Tensor]:
    """What each linear layer reads while `run` calls the network."""
    inputs: dict[Any, Tensor] = {}

    def keep(layer: nn.Module, arguments: tuple[Tensor]) -> None:
        inputs[layer] = arguments[0].flatten(0, -2)

    linears = [each for each in network.modules() if isinstance(each, nn.Linear | TiedProjection)]
    hooks = [layer.register_forward_pre_hook(keep) for layer in linears]
    run()
    for hook in hooks:
        hook.remove()
    return inputs


@dataclass(frozen=True)
class Rounding:
    inputs: dict[Any, Tensor]  # from `sample_inputs`
    top_level: int
    on_weights: Callable[[int], object]  # gets the number of weights in each product
    twice: bool = False  # rounds the inputs to 16 bits, in two products

    def after_norm(self, states: Value, layers: Sequence[nn.Linear]) -> Value:
        """The outputs of `layers`, side by side."""
        centre = self.inputs[layers[0]].median(0).values
        return self._product(*self._smoothed(states, layers, centre))

    def before_self_attention(
        self, states: Value, layers: Sequence[nn.Linear], fine: bool
    ) -> Value:
        """Coarse weights hurt these most, so with `fine` a second product makes up for them."""
        # Every token leans on the first, whose state hardly varies. As the centre, it stays exact.
        states, weight, bias = self._smoothed(states, layers, self.inputs[layers[0]][0])
        return self._product(
            *_rotated(states, weight), bias, 2 if fine and self.top_level < TOP else 1
        )

    def after_activation(self, states: Value, layer: nn.Linear) -> Value:
        return self._product(*_rotated(states, layer.weight), layer.bias)

    def _smoothed(
        self, states: Value, layers: Sequence[nn.Linear], centre: Tensor
    ) -> tuple[Value, Tensor, Tensor]:
        weight = torch.cat([layer.weight for layer in layers])
        bias = weight @ centre
        if layers[0].bias is not None:
            bias += torch.cat([layer.bias for layer in layers])
        sizes = _relative_size(self.inputs[layers[0]] - centre, 1.0)
        spread = (sizes / _relative_size(weight, 0.05)).sqrt()
        states = (states - centre.numpy()) * (1 / spread).numpy()
        return states, weight * spread, bias

    def _product(
        self, states: Value, weight: Tensor, bias: Tensor | None, passes: int = 1
    ) -> Value:
        self.on_weights(weight.numel())
        matrices = []
        for _ in range(passes):
            steps = weight_steps(weight, self.top_level)
            levels = (weight / steps).round_()
            matrices.append((levels.to(torch.int8).T.contiguous().numpy(), steps[:, 0].numpy()))
            weight = torch.addcmul(weight, levels, steps, value=-1, out=levels)
        product = multiply_rows(states, *matrices, twice=self.twice)
        return product if bias is None else product + bias.numpy()


def weight_steps(weight: Tensor, top_level: int) -> Tensor:
    """The finest step for each row that keeps its weights in 8 bits and its pairs in range."""
    steps = weight.abs().amax(1, keepdim=True) / TOP
    if top_level < TOP:
        pairs = nn.functional.pad(weight, (0, weight.size(1) % 2)).unflatten(1, (-1, 2)).sum(2)
        # Rounding may add 1 to a pair, and 128 still fits.
        steps = steps.maximum(pairs.abs().amax(1, keepdim=True) / (2 * top_level + 1))
    return steps.clamp_min_(1e-22)


def _rotated(states: Value, weight: Tensor) -> tuple[Value, Tensor]:
    block = math.gcd(weight.size(1), _ROTATED_BLOCK)
    rotation = np.ones((1, 1), np.float32)
    while len(rotation) < block:
        rotation = np.kron(rotation, np.array([[1, 1], [1, -1]], np.float32) / math.sqrt(2))
    turned = (states.reshape(-1, block) @ rotation).op("Reshape", states.op("Shape"))
    return turned, (weight.reshape(-1, block) @ torch.from_numpy(rotation)).view(weight.shape)


def _relative_size(rows: Tensor, least: float) -> Tensor:
    sizes = rows.square().mean(0).sqrt()
    return (sizes / sizes.median().clamp_min(1e-12)).clamp_min(least)
