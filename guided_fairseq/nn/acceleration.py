"""Trades between time and memory, which change no result and no parameter's name."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from guided_fairseq.errors import InputError
from guided_fairseq.messages import Message
from guided_fairseq.nn.transformer import Layer


def _layers(network: nn.Module, option: Message) -> list[Layer]:
    layers = [module for module in network.modules() if isinstance(module, Layer)]
    if not layers:
        raise InputError.naming("{} is for Transformers only.", option)
    return layers


def recompute_activations(network: nn.Module) -> None:
    for layer in _layers(network, Message("{checkpoint_activations}")):
        vars(layer)["forward"] = partial(checkpoint, layer.forward, use_reentrant=False)


def compile_feed_forward(network: nn.Module, training: bool) -> None:
    """For training or for decoding. A stack's layers share their graphs, whatever the batch.

    torch stops compiling a function at its eighth graph. So attention is left out, which would take
    one for each layer's cache and for each mix of padding and guidance. So is validation.
    """
    # Under DDP, torch would split each graph at the gradients' buckets, and compile every part.
    torch._dynamo.config.optimize_ddp = False
    for layer in _layers(network, Message("{compile}")):
        vars(layer)["feed_forward"] = _compiled(layer, training)


def _compiled(layer: Layer, training: bool) -> Callable[[Tensor], Tensor]:
    plain = layer.feed_forward
    compiled = torch.compile(plain, dynamic=True)

    def feed_forward(states: Tensor) -> Tensor:
        if layer.training != training:
            return plain(states)
        # A copy, since torch would also compile anew for the shape of the tensor behind a view.
        return compiled(states.flatten(0, -2).clone()).view_as(states)

    return feed_forward
