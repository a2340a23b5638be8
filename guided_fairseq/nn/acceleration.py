"""Trades between time and memory, which change no result and no parameter's name."""

from functools import partial

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from guided_fairseq.errors import InputError
from guided_fairseq.messages import Message
from guided_fairseq.nn.transformer import DecoderLayer, Layer


def _layers(network: nn.Module, option: Message) -> list[Layer]:
    layers = [module for module in network.modules() if isinstance(module, Layer)]
    if not layers:
        raise InputError.naming("{} is for Transformers only.", option)
    return layers


def recompute_activations(network: nn.Module) -> None:
    for layer in _layers(network, Message("{checkpoint_activations}")):
        vars(layer)["forward"] = partial(checkpoint, layer.forward, use_reentrant=False)


def compile_feed_forward(network: nn.Module) -> None:
    """For training. Attention is left out, since it would compile anew for each batch's lengths."""
    for layer in _layers(network, Message("{compile}")):
        vars(layer)["feed_forward"] = torch.compile(layer.feed_forward, dynamic=True)


def compile_steps(network: nn.Module) -> None:
    """For decoding. The layers share one compiled graph."""
    for layer in _layers(network, Message("{compile}")):
        if isinstance(layer, DecoderLayer):
            layer.compile(dynamic=True)
