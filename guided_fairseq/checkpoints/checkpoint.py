"""A model in memory: its weights, and the card that says how to use them."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.errors import InputError
from guided_fairseq.nn.bert_abs import GuidedBertAbs
from guided_fairseq.nn.configs import BertAbsConfig, GRUConfig, TransformerConfig
from guided_fairseq.nn.gru import GRUAttention
from guided_fairseq.nn.low_rank import Factors
from guided_fairseq.nn.network import Network
from guided_fairseq.nn.skeleton import without_weights
from guided_fairseq.nn.transformer import GuidedTransformer

_NETWORKS: dict[type, Any] = {
    TransformerConfig: GuidedTransformer,
    BertAbsConfig: GuidedBertAbs,
    GRUConfig: GRUAttention,
}

Weights = dict[str, Tensor]


def new_network(card: Card) -> Network:
    return _NETWORKS[type(card.config)](card.config)


@dataclass(frozen=True)
class Checkpoint:
    name: str  # as the user gave it, for messages
    card: Card
    weights: Weights
    base: str | None = None  # the model that an adapter was added to
    factors: Factors = field(default_factory=dict)  # of low-rank training; `weights` include them

    def network(self) -> Network:
        """A network that holds these very weights. Lists every one that does not fit."""
        with without_weights():
            network = new_network(self.card)
        wanted = {key: tensor.shape for key, tensor in network.state_dict().items()}
        found = {key: tensor.shape for key, tensor in self.weights.items()}
        check_shapes(self.name, wanted, found)
        network.load_state_dict(self.weights, assign=True)
        return network.eval()


def check_shapes(name: str, wanted: dict[str, torch.Size], found: dict[str, torch.Size]) -> None:
    faults = {
        "missing": wanted.keys() - found.keys(),
        "unexpected": found.keys() - wanted.keys(),
        "of the wrong size": {key for key in wanted if found.get(key, wanted[key]) != wanted[key]},
    }
    listed = [f"{fault}: {', '.join(sorted(keys))}" for fault, keys in faults.items() if keys]
    if listed:
        raise InputError(f"{name} does not fit its architecture. Weights {'; '.join(listed)}.")
