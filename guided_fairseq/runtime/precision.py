"""Copies a network to its device, in the fastest number format that is safe there."""

import copy
from functools import partial

import torch
from torch import nn

from guided_fairseq.errors import InputError
from guided_fairseq.nn.attention import Attention
from guided_fairseq.nn.network import Network
from guided_fairseq.runtime.devices import has_fast_bf16
from guided_fairseq.runtime.formats import check_precision
from guided_fairseq.runtime.int8.cache import cached
from guided_fairseq.runtime.int8.kernels import top_weight_level
from guided_fairseq.runtime.int8.quantization import quantize
from guided_fairseq.runtime.linears import Int8Linear, PackedLinear, PlainLinear
from guided_fairseq.runtime.projections import find_projections

# With int8, all but the linear layers stays in fp32.
DTYPES = {"fp32": torch.float, "bf16": torch.bfloat16, "fp16": torch.half, "int8": torch.float}
# Smaller networks spend their time outside matrix products, so they gain nothing.
_LARGE_NETWORK = 30_000_000


def _choose_precision(network: Network, device: torch.device) -> str:
    if not is_large(network):
        return "fp32"
    # Only x86's int8 kernels have been tried.
    if _can_quantize(network, device) and torch.cpu._is_avx2_supported():
        return "int8"
    # fp16 is never chosen: the steering start's weights come near the end of its range.
    return "bf16" if has_fast_bf16(device) else "fp32"


def is_large(network: Network) -> bool:
    return sum(parameter.numel() for parameter in network.parameters()) > _LARGE_NETWORK


def _attentions(network: Network) -> list[Attention]:
    return [module for module in network.modules() if isinstance(module, Attention)]


def _can_quantize(network: Network, device: torch.device) -> bool:
    return device.type == "cpu" and bool(_attentions(network)) and top_weight_level() > 0


def _can_pack(device: torch.device, dtype: torch.dtype) -> bool:
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and has_fast_bf16(device))


def copy_for_inference(network: Network, precision: str, device: torch.device) -> Network:
    """The copy cannot be trained or saved. It shares the weights that need no converting."""
    check_precision(precision)
    precision = _choose_precision(network, device) if precision == "auto" else precision
    if precision == "int8" and not _can_quantize(network, device):
        raise InputError.naming(
            "int8 is for Transformers on a CPU with oneDNN. Use {precision:auto}."
        )
    converted = {
        id(weight): nn.Parameter(weight.detach().to(device, DTYPES[precision]), requires_grad=False)
        for weight in network.parameters()
    }
    # The move lets a GRU lay its weights out for cuDNN.
    network = copy.deepcopy(network, converted).to(device).eval()
    if precision == "int8":
        _to_int8(network)
    elif _attentions(network):
        linear = PackedLinear if _can_pack(device, DTYPES[precision]) else PlainLinear
        for projection in list(find_projections(network)):
            projection.replace(linear(projection.weight(), projection.bias()))
    return network


def _to_int8(network: Network) -> None:
    projections = list(find_projections(network))
    make = partial(quantize, network, projections)
    quantized = cached(network, make) if is_large(network) else make()
    for projection in projections:
        projection.replace(Int8Linear(**quantized.pop(projection.name)))
    # A step's time goes into reading the memories, so halving them pays without bf16 units too.
    for attention in _attentions(network):
        attention.memory_dtype = torch.bfloat16
