"""Trades between time and memory, which change no result and no parameter's name."""

import ctypes
import os
import platform
from functools import partial

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from guided_fairseq.errors import InputError
from guided_fairseq.nn.transformer import DecoderLayer, Layer


def _layers(network: nn.Module, flag: str) -> list[Layer]:
    layers = [module for module in network.modules() if isinstance(module, Layer)]
    if not layers:
        raise InputError(f"{flag} is for Transformers only.")
    return layers


def recompute_activations(network: nn.Module) -> None:
    for layer in _layers(network, "--checkpoint-activations"):
        vars(layer)["forward"] = partial(checkpoint, layer.forward, use_reentrant=False)


def compile_feed_forward(network: nn.Module) -> None:
    """For training. Attention is left out, since it would compile anew for each batch's lengths."""
    for layer in _layers(network, "--compile"):
        vars(layer)["feed_forward"] = torch.compile(layer.feed_forward, dynamic=True)


def compile_steps(network: nn.Module, but: tuple[type[nn.Module], ...] = ()) -> None:
    """For decoding. The layers share one compiled graph, `but` for modules of those types."""
    for module in network.modules():
        if isinstance(module, but):
            vars(module)["forward"] = torch.compiler.disable(module.forward)
    for layer in _layers(network, "--compile"):
        if isinstance(layer, DecoderLayer):
            layer.compile(dynamic=True)


def keep_freed_memory() -> None:
    """glibc returns each large tensor to the system, so that the next one starts in page faults."""
    is_users_choice = any(name.startswith("MALLOC_") for name in os.environ)
    if platform.libc_ver()[0] == "glibc" and not is_users_choice:
        trim_threshold, mmap_threshold, arenas = -1, -3, -8
        ctypes.CDLL(None).mallopt(trim_threshold, 2**30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)  # the most that it accepts
        ctypes.CDLL(None).mallopt(arenas, 1)  # a thread's own arena would not keep it
