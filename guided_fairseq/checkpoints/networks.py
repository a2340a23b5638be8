"""The torch network that a card describes."""

from typing import Any

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.nn.bert_abs import GuidedBertAbs
from guided_fairseq.nn.configs import BertAbsConfig, GRUConfig, PointerConfig, TransformerConfig
from guided_fairseq.nn.gru import GRUAttention
from guided_fairseq.nn.gru_pointer import GRUPointer
from guided_fairseq.nn.network import Network
from guided_fairseq.nn.skeleton import without_weights
from guided_fairseq.nn.transformer import GuidedTransformer

_NETWORKS: dict[type, Any] = {
    TransformerConfig: GuidedTransformer,
    BertAbsConfig: GuidedBertAbs,
    GRUConfig: GRUAttention,
    PointerConfig: GRUPointer,
}


def new_network(card: Card) -> Network:
    return _NETWORKS[type(card.config)](card.config)


def empty_network(card: Card) -> Network:
    with without_weights():
        return new_network(card)
