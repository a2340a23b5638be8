"""`--optimizer muon` (Jordan et al. 2024), with which a small network learns in fewer updates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdamConfig
from torch import Tensor, nn

from guided_fairseq.tasks.fused_training import FusedAdamW

_MOMENTUM = 0.95
_ADAM_SIZE = 0.2  # the usual root mean square of Adam's step, so that one --lr suits both
_LONGEST = 8  # times its width; a longer matrix is a table of embeddings, or has few outputs


def orthogonalized(matrix: Tensor) -> Tensor:
    """Its singular values are moved near 1. torch's own Muon does this in bf16, slow on a CPU."""
    if matrix.size(0) > matrix.size(1):
        return orthogonalized(matrix.T).T
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(5):
        square = matrix @ matrix.T
        factor = torch.addmm(square, square, square, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, factor, matrix, beta=3.4445)
    return matrix


class _MuonOrAdamW(torch.optim.AdamW):
    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                is_inner = weight.dim() == 2 and max(weight.shape) <= _LONGEST * min(weight.shape)
                if is_inner and weight.grad is not None:
                    self._move(weight, weight.grad, group["lr"], group["weight_decay"])
                    weight.grad = None  # so AdamW passes over it
        return super().step(closure)

    def _move(self, weight: Tensor, gradient: Tensor, rate: float, decay: float) -> None:
        momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
        # AdamW looks for a count of steps in every state that it loads.
        self.state[weight].setdefault("step", torch.zeros(()))
        momentum.lerp_(gradient, 1 - _MOMENTUM)
        direction = orthogonalized(gradient.lerp(momentum, _MOMENTUM))
        weight.mul_(1 - rate * decay)
        weight.sub_(direction, alpha=rate * _ADAM_SIZE * max(weight.shape) ** 0.5)


@dataclass
class MuonConfig(FairseqAdamConfig):
    """adam's flags. fairseq registers a class for one name only."""


@register_optimizer("muon", dataclass=MuonConfig)
class Muon(FusedAdamW):
    supports_flat_params = False

    def __init__(self, cfg: Any, params: Iterable[nn.Parameter]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        self._optimizer = _MuonOrAdamW(params, fused=True, **self.optimizer_config)
