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
# In one article of ten, BART's later layers make an error in its first ten times larger.
_NOT_ROUNDED = "encoder.layers.0."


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
        if layers[0].startswith(_NOT_ROUNDED):
            return self._exact(states, layers)
        centre = _median(self.samples[layers[0]])
        return self._product(*self._smoothed(states, layers, centre))

    def before_self_attention(self, states: Value, layers: Sequence[str]) -> Value:
        if layers[0].startswith(_NOT_ROUNDED):
            return self._exact(states, layers)
        # Every token leans on the first, whose state hardly varies. As the centre, it stays exact.
        states, weight, bias = self._smoothed(states, layers, self.samples[layers[0]][0])
        return self._product(*_rotated(states, weight), bias)

    def after_activation(self, states: Value, layer: str) -> Value:
        if layer.startswith(_NOT_ROUNDED):
            return self._exact(states, [layer])
        weight, bias = self.weights[f"{layer}.weight"], self.weights.get(f"{layer}.bias")
        return self._product(*_rotated(states, weight), bias)

    def _joined(self, layers: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        weight = np.concatenate([self.weights[f"{layer}.weight"] for layer in layers])
        if f"{layers[0]}.bias" not in self.weights:
            return weight, np.zeros(len(weight), np.float32)
        return weight, np.concatenate([self.weights[f"{layer}.bias"] for layer in layers])

    def _exact(self, states: Value, layers: Sequence[str]) -> Value:
        weight, bias = self._joined(layers)
        self.on_weights(weight.size)
        return states.op("Gemm", weight, bias, transB=1)

    def _smoothed(
        self, states: Value, layers: Sequence[str], centre: np.ndarray
    ) -> tuple[Value, np.ndarray, np.ndarray]:
        weight, bias = self._joined(layers)
        bias += weight @ centre
        sizes = _relative_size(self.samples[layers[0]] - centre, 1.0)
        spread = np.sqrt(sizes / _relative_size(weight, 0.05))
        weight *= spread
        return states.standardized(centre, spread), weight, bias

    def _product(self, states: Value, weight: np.ndarray, bias: np.ndarray | None) -> Value:
        self.on_weights(weight.size)
        product = multiply_rows(states, *_rounded(weight, self.top_level))
        return product if bias is None else product + bias


def _rounded(weight: np.ndarray, top_level: int) -> tuple[np.ndarray, np.ndarray]:
    """The levels `[inputs, outputs]`, and the step of each output."""
    levels, steps = np.empty(weight.T.shape, np.int8), np.empty(len(weight), np.float32)
    for start in range(0, len(weight), _ROWS_IN_CACHE):
        rows = slice(start, start + _ROWS_IN_CACHE)
        step = weight_steps(weight[rows], top_level)
        levels[:, rows], steps[rows] = np.rint(weight[rows] / step).astype(np.int8).T, step[:, 0]
    return levels, steps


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
    turned = (states.reshape(-1, block) @ rotation).reshape(-1, weight.shape[1])
    return turned, (weight.reshape(-1, block) @ rotation).reshape(weight.shape)


def _relative_size(rows: np.ndarray, least: float) -> np.ndarray:
    sizes = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    return np.maximum(sizes / np.maximum(_median(sizes), 1e-12), least)


def _median(values: np.ndarray) -> np.ndarray:
    """Along the first axis. Of two in the middle, it is the lower."""
    return np.sort(values, 0)[(len(values) - 1) // 2]
