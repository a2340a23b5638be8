"""Two ways to tell a Transformer where its tokens stand, beside a learned table."""

import math

import torch
from torch import Tensor, nn


class Sinusoids(nn.Module):
    """BertAbs has sines and cosines in turn, and Pegasus all of the sines first."""

    def __init__(self, width: int, interleaved: bool) -> None:
        super().__init__()
        self.width, self.interleaved = width, interleaved

    def forward(self, positions: Tensor) -> Tensor:
        halves = torch.arange(0, self.width, 2, device=positions.device)
        angles = positions[:, None] * 10_000 ** -(halves / self.width)
        waves = torch.stack([angles.sin(), angles.cos()], -1 if self.interleaved else -2)
        return waves.flatten(1)[:, : self.width]


class PositionBias(nn.Module):
    """T5's relative positions: each head adds to a score by the offset from query to key.

    Near offsets have a bucket each. Further ones share buckets that grow wider, up to `reach`.
    """

    def __init__(self, heads: int, buckets: int, reach: int, causal: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(buckets, heads))
        self.reach, self.causal = reach, causal

    def at(self, offsets: Tensor) -> Tensor:
        """`[heads, offsets]`. An offset is the key's position less the query's."""
        buckets = len(self.weight) if self.causal else len(self.weight) // 2
        near, distances = buckets // 2, offsets.abs()
        growth = (distances.clamp_min(near) / near).log() / math.log(self.reach / near)
        far = (near + (growth * (buckets - near)).long()).clamp_max(buckets - 1)
        chosen = distances.where(distances < near, far)
        if self.causal:
            return self.weight[chosen].T.masked_fill(offsets > 0, -math.inf)
        return self.weight[chosen + buckets * (offsets > 0)].T

    def forward(self, queries: int, keys: int) -> Tensor:
        """`[1, heads, queries, keys]`, where the last query stands at the last key."""
        line = self.at(torch.arange(1 - keys, queries, device=self.weight.device))
        return line.contiguous().unfold(1, keys, 1).flip(1).contiguous()[None]
