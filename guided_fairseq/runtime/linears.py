"""Linear layers for inference.

On a CPU, their weights are laid out once. With the few rows of a decoding step, `nn.Linear`
spends most of its time on that layout.
"""

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 64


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
