"""Makes a network write a graph when it is called.

The layers in `nn/` run their own `forward`, so a change to them changes the graphs too. Only the
leaves are replaced, each by something that adds its operators to the graph. A new kind of leaf
needs a case here, and a new tensor method needs one in graph.py.
"""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from guided_fairseq.nn.attention import Attention
from guided_fairseq.nn.positions import PositionBias, Sinusoids
from guided_fairseq.nn.transformer import TiedProjection
from guided_fairseq.runtime.int8.attention import Int8Attention
from guided_fairseq.runtime.int8.graph import Value
from guided_fairseq.runtime.int8.rounding import Rounding

# In one article of ten, 8-bit inputs to BART's first layers made the whole error ten times larger.
_SENSITIVE = ("encoder.layers.0.", "encoder.layers.1.")


def tracer(network: Any, rounding: Rounding) -> Any:
    """A copy of `network` that takes and gives `Value`s."""
    replaced: dict[int, object] = {id(each): each.numpy() for each in network.parameters()}
    for name, module in network.named_modules():
        own = replace(rounding, twice=name.startswith(_SENSITIVE))
        if stand_in := _stand_in(name, module, own, network.config.max_positions):
            replaced[id(module)] = stand_in
    return copy.deepcopy(network, replaced)


def _stand_in(name: str, module: Any, rounding: Rounding, positions: int) -> Callable | None:
    match module:
        case Attention():
            return Int8Attention(module, rounding)
        case nn.Linear() if name.endswith("fc2"):
            return lambda states: rounding.after_activation(states, module)
        case nn.Linear() | TiedProjection():
            return lambda states: rounding.after_norm(states, [module])  # type: ignore[list-item]
        case nn.LayerNorm():
            gain, shift = module.weight.numpy(), module.bias.numpy()
            return lambda states: states.op("LayerNormalization", gain, shift, epsilon=module.eps)
        case nn.RMSNorm():
            gain = module.weight.numpy()
            return lambda states: states.op("RMSNormalization", gain, epsilon=module.eps)
        case PositionBias():
            return lambda offsets: _position_bias(module, offsets)
        case nn.Embedding():
            return lambda ids: _look_up(module.weight, ids)
        case Sinusoids():
            return lambda ids: _look_up(module(torch.arange(positions)), ids)
        case nn.GELU():
            return lambda states: states.op("Gelu", approximate=module.approximate)
        case nn.ReLU():
            return lambda states: states.op("Relu")
        case nn.Dropout():
            return lambda states: states
    return None


def _position_bias(module: PositionBias, offsets: Value) -> Value:
    """`[rows, queries, keys]` to `[rows, heads, queries, keys]`."""
    table = module.at(torch.arange(-module.reach, module.reach + 1)).contiguous().numpy()
    places = offsets.op("Clip", -module.reach, module.reach) + module.reach
    return offsets.graph.constant(table).op("Gather", places, axis=1).permute(1, 0, 2, 3)


def _look_up(table: torch.Tensor, ids: Value) -> Value:
    return ids.graph.constant(table.half().numpy()).op("Gather", ids).to(np.float32)
