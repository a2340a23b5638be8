"""A model in memory: its weights, and the card that says how to use them."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

import torch
from torch import Tensor

from guided_fairseq.errors import InputError
from guided_fairseq.nn.bert_abs import BertAbsConfig, GuidedBertAbs
from guided_fairseq.nn.gru import GRUAttention, GRUConfig
from guided_fairseq.nn.network import Network
from guided_fairseq.nn.skeleton import without_weights
from guided_fairseq.nn.transformer import GuidedTransformer, TransformerConfig
from guided_fairseq.text.tokenizer import Frame, Frames, Tokenizer

FORMAT_VERSION = 1
# The key of the card in a fairseq checkpoint's "task_state".
CARD_KEY = "guided_fairseq"
# Each family's name is that of its fairseq model.
FAMILIES: dict[str, tuple[Any, Any]] = {
    "guided_bart": (TransformerConfig, GuidedTransformer),
    "guided_bert_abs": (BertAbsConfig, GuidedBertAbs),
    "gru_attention": (GRUConfig, GRUAttention),
}

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Card:
    family: str
    config: Any
    frames: Frames
    tokenizer: Tokenizer | None  # None where a checkpoint of another toolkit does not say
    takes_guidance: bool
    search: dict[str, Any] = field(default_factory=dict)  # the model's own SearchSettings
    trained_on: tuple[str, ...] = ()  # the kinds of guidance; none if only converted

    def new_network(self) -> Network:
        return FAMILIES[self.family][1](self.config)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "family": self.family,
            "config": asdict(self.config),
            "frames": asdict(self.frames),
            "tokenizer": self.tokenizer and self.tokenizer.to_dict(),
            "takes_guidance": self.takes_guidance,
            "search": self.search,
            "trained_on": list(self.trained_on),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], name: str) -> Self:
        if stored["format"] > FORMAT_VERSION or stored["family"] not in FAMILIES:
            raise InputError(f"{name} was saved by a newer guided-fairseq. Upgrade to open it.")
        return cls(
            stored["family"],
            FAMILIES[stored["family"]][0](**stored["config"]),
            Frames(**{stream: Frame(**frame) for stream, frame in stored["frames"].items()}),
            stored["tokenizer"] and Tokenizer.from_dict(stored["tokenizer"]),
            stored["takes_guidance"],
            stored["search"],
            tuple(stored["trained_on"]),
        )


@dataclass(frozen=True)
class Checkpoint:
    name: str  # as the user gave it, for messages
    card: Card
    weights: Weights

    def network(self) -> Network:
        """A network that holds these very weights. Lists every one that does not fit."""
        with without_weights():
            network = self.card.new_network()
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
