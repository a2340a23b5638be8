"""Linear layers for inference.

On a CPU, their weights are laid out once. With the few rows of a decoding step, `nn.Linear`
spends most of its time on that layout.
"""

import torch
from torch import Tensor, nn

from guided_fairseq.runtime.int8.kernels import TYPICAL_ROWS, best_product

_IN_CACHE = 2**17  # numbers


class PlainLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.matrix, self.offset = weight, bias

    def forward(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states, self.matrix, self.offset)


class PackedLinear(PlainLinear):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS), bias)

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.matrix, self.offset, "none", [], "")


class Int8Linear(nn.Module):
    """Each row of the input has a scale of its own, so rows never affect one another.

    The weight is `levels * scales`, plus `rest_levels * rest_scales` if given. Inputs first become
    `input * gain + shift`, and are turned, a block of channels at a time, by `rotation`.
    """

    def __init__(
        self,
        levels: Tensor,
        scales: Tensor,
        bias: Tensor,
        gain: Tensor | None = None,
        shift: Tensor | None = None,
        rotation: Tensor | None = None,
        rest_levels: Tensor | None = None,
        rest_scales: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.multiply = best_product()[0](levels, scales)
        self.multiply_rest = None
        if rest_levels is not None and rest_scales is not None:
            self.multiply_rest = best_product()[0](rest_levels, rest_scales)
        self.bias, self.gain, self.shift, self.rotation = bias, gain, shift, rotation

    def forward(self, states: Tensor) -> Tensor:
        if self.gain is not None and self.shift is not None:
            states = torch.addcmul(self.shift, states, self.gain)
        if self.rotation is not None:
            states = rotate(states, self.rotation)
        peaks = _peaks(states)
        # A row of zeros gets arbitrary levels, whose product its peak of 0 wipes out.
        product = self.multiply(states, peaks)
        if self.multiply_rest is not None:
            product += self.multiply_rest(states, peaks)
        return torch.addcmul(self.bias, product, peaks, out=product)


def rotate(rows: Tensor, rotation: Tensor) -> Tensor:
    return (rows.reshape(-1, len(rotation)) @ rotation).view(rows.shape)


def _peaks(rows: Tensor) -> Tensor:
    if rows.numel() <= _IN_CACHE:
        return rows.abs().amax(-1, keepdim=True)
    # Reading a large input twice is quicker than writing its absolute values.
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
