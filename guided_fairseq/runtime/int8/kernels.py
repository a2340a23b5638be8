"""The two libraries of int8 products that torch ships, and which of them suits this CPU.

Both give `states / peaks`, rounded to 8 bits, times the weight `levels * scales`, in fp32.
"""

import warnings
from functools import cache

import torch
from torch import Tensor

_TOP = 127
TYPICAL_ROWS = 64
_ZERO = 128  # the fast kernels take unsigned inputs


class OneDnnProduct:
    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        self._packed = torch.ops.onednn.qlinear_prepack(levels, [TYPICAL_ROWS, levels.size(1)])
        self._scales = scales / _TOP
        self._zero_points = torch.zeros(len(scales), dtype=torch.long)
        self._half_up = torch.tensor(_ZERO + 0.5)
        # Taking the inputs' zero off as a bias is faster than telling oneDNN of it.
        zeros = torch.full((1, levels.size(1)), _ZERO, dtype=torch.uint8)
        self._of_zero = -self.multiply(zeros, torch.zeros_like(scales))[0]

    def multiply(self, levels: Tensor, offset: Tensor) -> Tensor:
        return torch.ops.onednn.qlinear_pointwise.default(
            *(levels, 1.0, 0, self._packed, self._scales, self._zero_points, offset),
            *(1.0, 0, torch.float32, "none", [], ""),
        )

    def __call__(self, states: Tensor, peaks: Tensor) -> Tensor:
        # `addcdiv` broadcasts without vector instructions, and takes three times as long.
        shares = states / peaks
        levels = torch.add(self._half_up, shares, alpha=_TOP, out=shares).to(torch.uint8)
        return self.multiply(levels, self._of_zero)


class FbgemmProduct:
    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        zero_points = torch.zeros(len(scales), dtype=torch.long)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of deprecation
            weight = torch._make_per_channel_quantized_tensor(
                levels, scales.double(), zero_points, 0
            )
        self._packed = torch.ops.quantized.linear_prepack(weight, None)

    def __call__(self, states: Tensor, peaks: Tensor) -> Tensor:
        multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32.default
        return multiply(states / peaks, 1 / _TOP, _ZERO, self._packed)


Library = type[OneDnnProduct | FbgemmProduct]


@cache
def best_product() -> tuple[Library, int]:
    """The library, and the largest mean of a pair of weights that it can take: 0 if none works.

    Without VNNI that is 63, as each pair's products are added in 16 bits. There oneDNN also lays
    the weights out anew in each call, which takes several times as long as a step's product.
    torch plans to drop FBGEMM, so oneDNN stands by.
    """
    choices: list[tuple[Library, int]] = [
        (OneDnnProduct, 127),
        (FbgemmProduct, 63),
        (OneDnnProduct, 63),
    ]
    for product, level in choices:
        try:
            rest = 2 * level - _TOP
            levels = torch.tensor([rest, _TOP, _TOP, rest], dtype=torch.int8).repeat(64, 16)
            found = product(levels, torch.ones(64))(torch.ones(4, 64), torch.ones(4, 1))
        except (AttributeError, RuntimeError):
            continue
        if (found - 64 * level).abs().max() < 1:
            return product, level
    return OneDnnProduct, 0


def top_weight_level() -> int:
    return best_product()[1]


def weight_scales(weight: Tensor, top_level: int) -> Tensor:
    """The finest scale for each row that keeps its weights in 8 bits and its pairs in range."""
    pairs = torch.nn.functional.pad(weight, (0, weight.size(1) % 2)).unflatten(1, (-1, 2)).sum(2)
    # Rounding may add 1 to a pair, and 128 still fits.
    for_pairs = pairs.abs().amax(1, keepdim=True) / (2 * top_level + 1)
    return torch.maximum(weight.abs().amax(1, keepdim=True) / _TOP, for_pairs).clamp_min_(1e-22)
