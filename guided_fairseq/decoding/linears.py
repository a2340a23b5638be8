"""Linear layers for inference.

On a CPU, oneDNN lays their weights out once. With the few rows of a decoding step, `nn.Linear`
spends most of its time on that layout.
"""

from functools import cache

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 64
_TOP = 127
_IN_CACHE = 2**17  # numbers
_ZERO = 128  # oneDNN's fast kernels take unsigned inputs


class PlainLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.matrix, self.offset = weight, bias

    def forward(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states, self.matrix, self.offset)


class PackedLinear(PlainLinear):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(torch.ops.mkldnn._reorder_linear_weight(weight, _TYPICAL_ROWS), bias)

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.matrix, self.offset, "none", [], "")


class Int8Linear(nn.Module):
    """Each row of the input has a scale of its own, so rows never affect one another.

    The weight is `levels * scales`. Inputs first become `input * gain + shift`, or are turned,
    a block of channels at a time, by `rotation`.
    """

    def __init__(
        self,
        levels: Tensor,
        scales: Tensor,
        bias: Tensor,
        gain: Tensor | None = None,
        shift: Tensor | None = None,
        rotation: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.packed = torch.ops.onednn.qlinear_prepack(levels, [_TYPICAL_ROWS, levels.size(1)])
        self.scales, self.bias, self.gain, self.shift = scales, bias, gain, shift
        self.rotation = rotation
        self._zero_points = torch.zeros(len(scales), dtype=torch.long)
        self._half_up = torch.tensor(_ZERO + 0.5)
        # Taking the inputs' zero off as a bias is faster than telling oneDNN of it.
        zeros = torch.full((1, levels.size(1)), _ZERO, dtype=torch.uint8)
        self._of_zero = -self._multiply(zeros, torch.zeros_like(scales))[0]

    def _multiply(self, levels: Tensor, offset: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise.default(
            *(levels, 1.0, 0, self.packed, self.scales, self._zero_points, offset),
            *(1.0, 0, torch.float32, "none", [], ""),
        )

    def forward(self, states: Tensor) -> Tensor:
        if self.gain is not None and self.shift is not None:
            states = torch.addcmul(self.shift, states, self.gain)
        if self.rotation is not None:
            states = rotate(states, self.rotation)
        peaks = _peaks(states)
        # A row of zeros gets arbitrary levels, whose product its peak of 0 wipes out.
        levels = torch.addcdiv(self._half_up, states, peaks, value=_TOP).to(torch.uint8)
        product = self._multiply(levels, self._of_zero)
        return torch.addcmul(self.bias, product, peaks, value=1 / _TOP, out=product)


def rotate(rows: Tensor, rotation: Tensor) -> Tensor:
    return (rows.reshape(-1, len(rotation)) @ rotation).view(rows.shape)


def _peaks(rows: Tensor) -> Tensor:
    if rows.numel() <= _IN_CACHE:
        return rows.abs().amax(-1, keepdim=True)
    # Reading a large input twice is quicker than writing its absolute values.
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))


def row_scales(rows: Tensor, top_level: int) -> Tensor:
    return _peaks(rows).clamp_min_(1e-20).div_(top_level)


@cache
def top_weight_level() -> int:
    """127, or 63 on a CPU without VNNI, whose sums would overflow; 0 where there is no int8."""
    for level in (127, 63):
        try:
            levels = torch.full((64, 64), level, dtype=torch.int8)
            product = Int8Linear(levels, torch.ones(64), torch.zeros(64))(torch.ones(4, 64))
        except (AttributeError, RuntimeError):
            break
        if (product - 64 * level).abs().max() < 1:
            return level
    return 0
