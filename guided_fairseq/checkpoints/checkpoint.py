"""A model in memory: its weights, and the card that says how to use them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import PointerConfig, TransformerConfig
from guided_fairseq.nn.shapes import Shapes, pointer_shapes, transformer_shapes

if TYPE_CHECKING:
    from torch import Tensor

    from guided_fairseq.nn.network import Network

Arrays = dict[str, np.ndarray]  # as a checkpoint holds them
Weights = dict[str, "Tensor"]  # as a torch network does


@dataclass(frozen=True)
class Checkpoint:
    name: str  # as the user gave it, for messages
    card: Card
    weights: Arrays
    base: str | None = None  # the model that an adapter was added to
    # Those of low-rank training, which `weights` include.
    factors: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    def check(self) -> None:
        """Lists every weight that does not fit. A Transformer or a pointer needs no torch."""
        if isinstance(self.card.config, TransformerConfig):
            check_shapes(self.name, transformer_shapes(self.card.config), shapes_of(self.weights))
        elif isinstance(self.card.config, PointerConfig):
            check_shapes(self.name, pointer_shapes(self.card.config), shapes_of(self.weights))
        else:
            self.network()

    def network(self) -> "Network":
        """A torch network that holds these very weights."""
        from guided_fairseq.checkpoints.networks import empty_network
        from guided_fairseq.nn.tensors import tensors_of

        network = empty_network(self.card)
        check_shapes(self.name, shapes_of(network.state_dict()), shapes_of(self.weights))
        network.load_state_dict(tensors_of(self.weights), assign=True)
        return network.eval()


def shapes_of(weights: Mapping[str, Any]) -> Shapes:
    return {key: weight.shape for key, weight in weights.items()}


def check_shapes(
    name: str, wanted: Mapping[str, tuple[int, ...]], found: Mapping[str, tuple[int, ...]]
) -> None:
    faults = {
        "missing": wanted.keys() - found.keys(),
        "unexpected": found.keys() - wanted.keys(),
        "of the wrong size": {key for key in wanted if found.get(key, wanted[key]) != wanted[key]},
    }
    listed = [f"{fault}: {', '.join(sorted(keys))}" for fault, keys in faults.items() if keys]
    if listed:
        raise InputError(f"{name} does not fit its architecture. Weights {'; '.join(listed)}.")
