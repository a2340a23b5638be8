"""Dropout that is cheap on a CPU, where torch draws each number alone and on one core."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16


def dropout(states: Tensor, rate: float) -> Tensor:
    dropped = round(rate * _LEVELS)
    if not (states.is_cpu and 0 < dropped < _LEVELS) or torch.compiler.is_compiling():
        return nn.functional.dropout(states, rate)
    # The seed is torch's, so that --seed, resuming and recomputed activations all hold.
    return _Dropout.apply(states, dropped, int(torch.randint(2**62, ())))


class Dropout(nn.Dropout):
    def forward(self, states: Tensor) -> Tensor:
        return dropout(states, self.p) if self.training else states


def _drop(states: Tensor, dropped: int, seed: int) -> Tensor:
    words = np.random.SFC64(seed).random_raw(-(-states.numel() // 4))
    draws = torch.from_numpy(words.view(np.int16)[: states.numel()]).view(states.shape)
    kept = draws.ge_(dropped - _LEVELS // 2).to(states.dtype)
    return kept.mul_(states).mul_(_LEVELS / (_LEVELS - dropped))


class _Dropout(torch.autograd.Function):
    """Draws the mask again for the gradient, which is quicker than keeping it."""

    @staticmethod
    def forward(context: Any, states: Tensor, dropped: int, seed: int) -> Tensor:
        context.mask = dropped, seed
        return _drop(states, dropped, seed)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return _Dropout.apply(gradient, *context.mask), None, None
