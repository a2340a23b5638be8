"""Two ways to tell a Transformer where its tokens stand, beside a learned table."""

import torch
from torch import Tensor, nn

from guided_fairseq.nn.placing import relative_bias, sinusoids


class Sinusoids(nn.Module):
    def __init__(self, width: int, interleaved: bool) -> None:
        super().__init__()
        self.width, self.interleaved = width, interleaved

    def forward(self, positions: Tensor) -> Tensor:
        return sinusoids(positions, self.width, self.interleaved, torch)


class PositionBias(nn.Module):
    """T5's relative positions: each head adds to a score by the offset from query to key."""

    def __init__(self, heads: int, buckets: int, reach: int, causal: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(buckets, heads))
        self.reach, self.causal = reach, causal

    def forward(self, queries: int, keys: int) -> Tensor:
        """`[1, heads, queries, keys]`, where the last query stands at the last key."""
        offsets = torch.arange(1 - keys, queries, device=self.weight.device)
        line = relative_bias(self.weight, offsets, self.reach, self.causal, torch)
        return line.contiguous().unfold(1, keys, 1).flip(1).contiguous()[None]
