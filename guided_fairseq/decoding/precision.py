"""Puts a network on its device, in the fastest number format that is safe there."""

import torch
from torch import Tensor, nn

from guided_fairseq.errors import InputError
from guided_fairseq.nn.network import Network
from guided_fairseq.nn.transformer import GuidedTransformer, TiedProjection

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# Smaller networks spend their time outside matrix products, so they gain nothing.
_LARGE_NETWORK = 30_000_000
_TYPICAL_ROWS = 64


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"torch cannot use the device {name!r} here. Try --device cpu.") from None


def check_precision(precision: str) -> None:
    if precision not in ("auto", *DTYPES):
        raise InputError(f"Unknown precision {precision!r}. Use auto, {', '.join(DTYPES)}.")


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Other CPUs emulate bf16, slower than fp32.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class PackedLinear(nn.Module):
    """A linear layer whose weights oneDNN has laid out once, for inference on a CPU.

    With the few rows of a decoding step, `nn.Linear` spends most of its time on that layout.
    """

    def __init__(self, linear: nn.Linear | TiedProjection) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _TYPICAL_ROWS)
        self.bias = linear.bias

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self.packed, self.bias, "none", [], "")


def _can_pack(device: torch.device, dtype: torch.dtype) -> bool:
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and has_fast_bf16(device))


def prepare_for_decoding(network: Network, precision: str, device: torch.device) -> None:
    """Changes `network` in place. It cannot be trained or saved afterwards."""
    check_precision(precision)
    is_large = sum(parameter.numel() for parameter in network.parameters()) > _LARGE_NETWORK
    if precision == "auto":
        # fp16 is never chosen: the steering start's weights come near the end of its range.
        precision = "bf16" if is_large and has_fast_bf16(device) else "fp32"
    network.to(device, DTYPES[precision]).eval().requires_grad_(False)
    if isinstance(network, GuidedTransformer) and _can_pack(device, DTYPES[precision]):
        for parent in [module for module in network.modules() if any(module.children())]:
            for name, child in parent.named_children():
                if isinstance(child, nn.Linear | TiedProjection):
                    setattr(parent, name, PackedLinear(child))
