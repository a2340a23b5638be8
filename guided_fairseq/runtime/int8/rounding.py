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

import numpy as np

from guided_fairseq.runtime.int8.graph import Value
from guided_fairseq.runtime.int8.products import TOP, multiply_rows
from guided_fairseq.runtime.int8.sessions import Arrays

_ROTATED_BLOCK = 64
_ROWS_IN_CACHE = 64
# In one article of ten, 8-bit inputs to BART's first layers made the whole error ten times larger.
# So theirs are rounded to 16 bits, in two products.
_SENSITIVE = ("encoder.layers.0.", "encoder.layers.1.")


@dataclass
class Rounding:
    """A `Weighing`."""

    weights: Arrays
    samples: Arrays  # from `Calibration`
    top_level: int
    on_weights: Callable[[int], object]  # gets the number of weights in each product

    def look_up(self, table: np.ndarray, ids: Value) -> Value:
        return ids.graph.constant(table, np.float16).op("Gather", ids).to(np.float32)

    def after_norm(self, states: Value, layers: Sequence[str]) -> Value:
        centre = _median(self.samples[layers[0]])
        return self._product(layers[0], *self._smoothed(states, layers, centre))

    def before_self_attention(self, states: Value, layers: Sequence[str], fine: bool) -> Value:
        """Coarse weights hurt these most, so with `fine` a second product makes up for them."""
        # Every token leans on the first, whose state hardly varies. As the centre, it stays exact.
        states, weight, bias = self._smoothed(states, layers, self.samples[layers[0]][0])
        passes = 2 if fine and self.top_level < TOP else 1
        return self._product(layers[0], *_rotated(states, weight), bias, passes)

    def after_activation(self, states: Value, layer: str) -> Value:
        weight, bias = self.weights[f"{layer}.weight"], self.weights.get(f"{layer}.bias")
        return self._product(layer, *_rotated(states, weight), bias)

    def _smoothed(
        self, states: Value, layers: Sequence[str], centre: np.ndarray
    ) -> tuple[Value, np.ndarray, np.ndarray]:
        weight = np.concatenate([self.weights[f"{layer}.weight"] for layer in layers])
        bias = weight @ centre
        if f"{layers[0]}.bias" in self.weights:
            bias += np.concatenate([self.weights[f"{layer}.bias"] for layer in layers])
        sizes = _relative_size(self.samples[layers[0]] - centre, 1.0)
        spread = np.sqrt(sizes / _relative_size(weight, 0.05))
        weight *= spread
        return (states - centre) * (1 / spread), weight, bias

    def _product(
        self,
        layer: str,
        states: Value,
        weight: np.ndarray,
        bias: np.ndarray | None,
        passes: int = 1,
    ) -> Value:
        self.on_weights(weight.size)
        matrices = _rounded(weight, self.top_level, passes)
        product = multiply_rows(states, *matrices, twice=layer.startswith(_SENSITIVE))
        return product if bias is None else product + bias


def _rounded(weight: np.ndarray, top_level: int, passes: int) -> list[tuple[np.ndarray, ...]]:
    """The levels `[inputs, outputs]` and steps of each pass, which rounds what the last left."""
    levels = np.empty((passes, *weight.T.shape), np.int8)
    steps = np.empty((passes, len(weight)), np.float32)
    for start in range(0, len(weight), _ROWS_IN_CACHE):
        rest = weight[rows := slice(start, start + _ROWS_IN_CACHE)]
        for turn in range(passes):
            step = weight_steps(rest, top_level)
            whole = np.rint(rest / step)
            levels[turn, :, rows], steps[turn, rows] = whole.astype(np.int8).T, step[:, 0]
            if turn + 1 < passes:
                rest = rest - whole * step
    return list(zip(levels, steps, strict=True))


def weight_steps(weight: np.ndarray, top_level: int) -> np.ndarray:
    """The finest step for each row that keeps its weights in 8 bits and its pairs in range."""
    steps = np.abs(weight).max(1, keepdims=True) / TOP
    if top_level < TOP:
        even = np.pad(weight, [(0, 0), (0, 1)]) if weight.shape[1] % 2 else weight
        pairs = np.abs(even[:, ::2] + even[:, 1::2])
        # Rounding may add 1 to a pair, and 128 still fits.
        steps = np.maximum(steps, pairs.max(1, keepdims=True) / (2 * top_level + 1))
    return np.maximum(steps, 1e-22)


def _rotated(states: Value, weight: np.ndarray) -> tuple[Value, np.ndarray]:
    block = math.gcd(weight.shape[1], _ROTATED_BLOCK)
    rotation = np.ones((1, 1), np.float32)
    while len(rotation) < block:
        rotation = np.kron(rotation, np.array([[1, 1], [1, -1]], np.float32) / math.sqrt(2))
    turned = (states.reshape(-1, block) @ rotation).op("Reshape", states.op("Shape"))
    return turned, (weight.reshape(-1, block) @ rotation).reshape(weight.shape)


def _relative_size(rows: np.ndarray, least: float) -> np.ndarray:
    sizes = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    return np.maximum(sizes / np.maximum(_median(sizes), 1e-12), least)


def _median(values: np.ndarray) -> np.ndarray:
    """Along the first axis. Of two in the middle, it is the lower."""
    return np.sort(values, 0)[(len(values) - 1) // 2]
