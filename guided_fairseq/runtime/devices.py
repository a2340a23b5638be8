"""Which device to run on, and what it does fast."""

import logging
from functools import cache

import torch

from guided_fairseq.errors import InputError

logger = logging.getLogger(__name__)


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError.naming(
            "torch cannot use the device {!r} here. Try {device:cpu}.", name
        ) from None


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Other CPUs emulate bf16, slower than fp32.
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


@cache
def warn_once_of_slow_bf16(device: torch.device) -> None:
    if not has_fast_bf16(device):
        logger.warning(
            "found no bf16 instructions on the %s: --precision fp32 may train many times faster",
            device.type,
        )
