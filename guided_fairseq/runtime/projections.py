"""Finds a network's linear projections, joining those that read the same input."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from guided_fairseq.nn.attention import Attention
from guided_fairseq.nn.transformer import TiedProjection


@dataclass(frozen=True)
class Projection:
    """One or more of `parent`'s linear layers, which a single matrix product can replace."""

    parent: nn.Module
    children: tuple[str, ...]

    @property
    def layers(self) -> list[nn.Linear]:
        return [getattr(self.parent, child) for child in self.children]

    def weight(self) -> Tensor:
        weights = [layer.weight.detach() for layer in self.layers]
        return torch.cat(weights) if len(weights) > 1 else weights[0]

    def bias(self) -> Tensor | None:
        biases = [layer.bias for layer in self.layers]
        return None if biases[0] is None else torch.cat(tuple(biases)).detach()

    def replace(self, layer: nn.Module) -> None:
        if isinstance(self.parent, Attention) and len(self.children) > 1:
            self.parent.merged["".join(child[0] for child in self.children)] = layer
            for child in self.children:
                delattr(self.parent, child)
        else:
            setattr(self.parent, self.children[0], layer)


def find_projections(network: nn.Module) -> Iterator[Projection]:
    for prefix, parent in network.named_modules():
        joined: tuple[str, ...] = ()
        if isinstance(parent, Attention) and not parent.merged:
            letters = "qkv" if prefix.endswith("self_attn") else "kv"
            joined = tuple(f"{letter}_proj" for letter in letters)
            yield Projection(parent, joined)
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear | TiedProjection) and name not in joined:
                yield Projection(parent, (name,))
