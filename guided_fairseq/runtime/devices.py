"""Which device to run on, and what it does fast."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from guided_fairseq.errors import InputError

logger = logging.getLogger(__name__)


def choose_device(name: str | None) -> torch.device:
    """Apple's GPU is used only where it is named, since nothing has been run on one."""
    if name is None:
        if not torch.cuda.is_available():
            return torch.device("cpu")
        if fault := _why_unusable(torch.device("cuda")):
            _warn_once(f"This build of torch cannot use the GPU ({fault}), so the CPU is used.")
        return torch.device("cpu" if fault else "cuda")
    try:
        device = torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError):
        raise InputError.naming(
            "torch cannot use the device {!r} here. Try {device:cpu}.", name
        ) from None
    if device.type == "cuda" and (fault := _why_unusable(device)):
        raise InputError.naming(
            "torch cannot use the device {!r} here ({}). Try {device:cpu}.", name, fault
        )
    return device


def _why_unusable(gpu: torch.device) -> str | None:
    """torch calls a card available even if it was built with no kernels for it, so one is tried."""
    try:
        torch.ones(1, device=gpu).add(1).item()
    except RuntimeError as error:
        # `loading_onto` has the message for a full one.
        return None if "out of memory" in str(error) else str(error).partition("\n")[0]
    return None


@cache
def _warn_once(message: str) -> None:
    logger.warning(message)


@contextmanager
def loading_onto(device: torch.device) -> Iterator[None]:
    """Turns a full GPU into a message."""
    try:
        yield
    except RuntimeError as error:
        # torch has a class for this on CUDA's allocator alone, and not for its driver or for MPS.
        if "out of memory" not in str(error):
            raise
        raise InputError.naming(
            "The model does not fit in the free memory of the device {}. "
            "Stop other programs that use it, or try {device:cpu}.",
            device,
        ) from None


@contextmanager
def without_cudnn_attention(device: torch.device) -> Iterator[None]:
    """On recent GPUs torch prefers cuDNN's attention, which makes a new plan for each new shape.

    Our shapes change with every batch, and with every step of a search.
    """
    if device.type != "cuda" or not torch.backends.cuda.cudnn_sdp_enabled():
        yield
        return
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(True)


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
