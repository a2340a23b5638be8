"""Copies a network to its device, in the fastest number format that is safe there."""

import copy

import torch
from torch import nn

from guided_fairseq.errors import InputError
from guided_fairseq.nn.network import Network
from guided_fairseq.nn.two_streams import TwoStreamNetwork
from guided_fairseq.runtime.devices import has_fast_bf16
from guided_fairseq.runtime.formats import check_precision, has_int8, is_large
from guided_fairseq.runtime.linears import PackedLinear, PlainLinear
from guided_fairseq.runtime.projections import find_projections

DTYPES = {"fp32": torch.float, "bf16": torch.bfloat16, "fp16": torch.half}


def choose_precision(network: Network, precision: str, device: torch.device) -> str:
    """What `precision` comes to, if it is "auto"."""
    check_precision(precision)
    takes_int8 = device.type == "cpu" and has_int8(network.config)
    if precision == "int8" and not takes_int8:
        raise InputError.naming("int8 is for Transformers on a CPU. Use {precision:auto}.")
    if precision == "fp16" and getattr(network.config, "norm", None) == "rms":
        raise InputError.naming("A T5's states overflow fp16. Use {precision:bf16}.")
    if precision != "auto":
        return precision
    if not is_large(network.state_dict()):
        return "fp32"
    # fp16 is never chosen: the steering start's weights come near the end of its range.
    return "int8" if takes_int8 else "bf16" if has_fast_bf16(device) else "fp32"


def _can_pack(device: torch.device, dtype: torch.dtype) -> bool:
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and has_fast_bf16(device))


def copy_to(network: Network, device: torch.device, dtype: torch.dtype) -> Network:
    """The copy cannot be trained. It shares the weights that need no converting."""
    converted = {
        id(weight): nn.Parameter(weight.detach().to(device, dtype), requires_grad=False)
        for weight in network.parameters()
    }
    # The move lets a GRU lay its weights out for cuDNN.
    return copy.deepcopy(network, converted).to(device).eval()


def copy_for_inference(network: Network, precision: str, device: torch.device) -> Network:
    """The same with its products merged and laid out, after which it cannot be saved either."""
    network = copy_to(network, device, DTYPES[precision])
    if isinstance(network, TwoStreamNetwork):
        linear = PackedLinear if _can_pack(device, DTYPES[precision]) else PlainLinear
        for projection in list(find_projections(network)):
            projection.replace(linear(projection.weight(), projection.bias()))
    return network
