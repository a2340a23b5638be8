"""Label-smoothed cross-entropy that never holds the logits of a whole batch."""

from typing import Any

import torch
from torch import Tensor

_CPU_CHUNK, _GPU_CHUNK = 128, 1024  # tokens


def smoothed_loss(logits: Tensor, targets: Tensor, smoothing: float) -> tuple[Tensor, ...]:
    """fairseq's loss and the plain one, both summed, and the log-probabilities."""
    log_probs = logits.log_softmax(-1, dtype=torch.float32)
    plain = -log_probs.gather(1, targets[:, None]).sum()
    each = smoothing / (logits.size(1) - 1)
    return (1 - smoothing - each) * plain - each * log_probs.sum(), plain, log_probs


def projected_loss(
    states: Tensor, weight: Tensor, targets: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """The same two losses for the logits `states @ weight.T`. Only the first has a gradient."""
    device = states.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
    with torch.autocast(device, enabled=False):
        return _ProjectedLoss.apply(
            states.to(dtype), weight, targets, smoothing, torch.is_grad_enabled()
        )


class _ProjectedLoss(torch.autograd.Function):
    """Takes each chunk's gradients at once, while its logits are still there."""

    @staticmethod
    def forward(
        context: Any, states: Tensor, weight: Tensor, targets: Tensor, smoothing: float, learn: bool
    ) -> tuple[Tensor, Tensor]:
        projection = weight.to(states.dtype)
        each = smoothing / (len(weight) - 1)
        to_states = torch.empty_like(states)
        learn_weight = learn and context.needs_input_grad[1]
        to_weight = torch.zeros_like(weight, dtype=torch.float32) if learn_weight else None
        total, total_plain = (states.new_zeros((), dtype=torch.float32) for _ in range(2))
        size = _CPU_CHUNK if states.is_cpu else _GPU_CHUNK
        for start in range(0, len(states), size):
            chunk, wanted = states[start : start + size], targets[start : start + size]
            loss, plain, log_probs = smoothed_loss(chunk @ projection.T, wanted, smoothing)
            total += loss
            total_plain += plain
            if not learn:
                continue
            to_logits = log_probs.exp_().sub_(each)
            rows = torch.arange(len(wanted), device=wanted.device)
            to_logits[rows, wanted] -= 1 - smoothing - each
            to_logits = to_logits.to(states.dtype)
            to_states[start : start + size] = to_logits @ projection
            if to_weight is not None and states.dtype == to_weight.dtype:
                to_weight.addmm_(to_logits.T, chunk)
            elif to_weight is not None:
                to_weight += to_logits.T @ chunk
        context.gradients = to_states, to_weight
        context.mark_non_differentiable(total_plain)
        return total, total_plain

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, to_loss: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        gradients = vars(context).pop("gradients")
        scaled = (None if gradient is None else gradient.mul_(to_loss) for gradient in gradients)
        return *scaled, None, None, None
