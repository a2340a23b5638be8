"""Turns a search with one beam into a random draw that is the same in every run and batch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

# Label smoothing leaves a tenth of the probability on words that make no sense.
_LIKELIEST_WORDS = 10
_TEMPERATURE = 0.8


@dataclass(frozen=True)
class Sampler:
    chances: Tensor  # [documents, steps], uniform

    @classmethod
    def of(cls, seeds: Sequence[int], steps: int, device: torch.device) -> Self:
        rows = [torch.rand(steps, generator=torch.Generator().manual_seed(seed)) for seed in seeds]
        return cls(1 - torch.stack(rows).to(device))

    def __getitem__(self, documents: Tensor) -> "Sampler":
        return Sampler(self.chances[documents])

    def apply(self, log_probs: Tensor, history: Tensor) -> None:
        scores, words = log_probs.topk(min(_LIKELIEST_WORDS, log_probs.size(-1)))
        sums = (scores / _TEMPERATURE).softmax(-1).cumsum(-1)
        chances = self.chances[:, history.size(-1) - 1, None, None]
        drawn = (sums < chances * sums[..., -1:]).sum(-1, keepdim=True)
        log_probs.fill_(-math.inf).scatter_(-1, words.gather(-1, drawn), scores.gather(-1, drawn))
