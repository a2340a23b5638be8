"""A GRU's loop over time, with a backward pass of its own, for training on a CPU.

There, torch records every small operation of every step, and finds the recurrent weight's
gradient one step at a time. This finds it in one product.
"""

from typing import Any

import torch
from torch import Tensor


class GRUSteps(torch.autograd.Function):
    """`given` `[length, rows, 3 × units]` is the inputs' share of the gates, in torch's order."""

    @staticmethod
    def forward(ctx: Any, given: Tensor, hidden: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        units, transposed = hidden.size(1), weight.T.contiguous()
        states = hidden.new_empty(len(given) + 1, *hidden.shape)
        states[0] = hidden
        new, recalled = torch.empty_like(states[1:]), torch.empty_like(given)
        for step, (inputs, gates) in enumerate(zip(given, recalled, strict=True)):
            torch.addmm(bias, hidden, transposed, out=gates)
            gates[:, : 2 * units].add_(inputs[:, : 2 * units]).sigmoid_()
            reset, update, memory = gates.chunk(3, 1)
            fresh = torch.addcmul(inputs[:, 2 * units :], reset, memory, out=new[step]).tanh_()
            hidden = torch.lerp(fresh, hidden, update, out=states[step + 1])
        ctx.save_for_backward(states, new, recalled, weight)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        states, new, recalled, weight = ctx.saved_tensors
        reset, update, memory = recalled.chunk(3, -1)
        # How a state moves with what each gate is given. These do not depend on the loop.
        by_new = (1 - update) * (1 - new * new)
        by_memory = by_new * reset
        by_update = (states[:-1] - new) * update * (1 - update)
        of_gates = torch.stack([by_memory * memory * (1 - reset), by_update, by_memory], 2)
        of_states = gradient.clone(memory_format=torch.contiguous_format)
        carried = torch.zeros_like(states[0])
        for step in reversed(range(len(new))):
            whole = of_states[step].add_(carried)
            own = of_gates[step].mul_(whole[:, None]).flatten(1)
            carried = (whole * update[step]).addmm_(own, weight)
        flat = of_gates.flatten(2).flatten(0, 1)
        of_weight, of_bias = flat.T @ states[:-1].flatten(0, 1), flat.sum(0)
        of_gates[:, :, 2] = of_states * by_new
        return of_gates.flatten(2), carried, of_weight, of_bias
