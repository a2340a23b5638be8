"""BERT's encoder, which DistilBERT and RoBERTa share."""

from torch import Tensor, nn

from guided_fairseq.nn.attention import Packing
from guided_fairseq.nn.configs import BertConfig
from guided_fairseq.nn.dropout import Dropout
from guided_fairseq.nn.network import PAD
from guided_fairseq.nn.transformer import EncoderLayer


def initialize(network: nn.Module, width: int) -> None:
    """About BERT's 0.02 at its width. Narrow networks learn little from so faint a start."""
    for module in network.modules():
        if isinstance(module, nn.Linear | nn.Embedding):
            nn.init.normal_(module.weight, std=0.56 * width**-0.5)
        if isinstance(module, nn.Linear):
            nn.init.zeros_(module.bias)


class Bert(nn.Module):
    def __init__(self, config: BertConfig) -> None:
        super().__init__()
        self.config = config
        self.embed_tokens = nn.Embedding(config.vocabulary, config.width, padding_idx=PAD)
        self.embed_positions = nn.Embedding(config.max_positions, config.width)
        self.embed_segments = (
            nn.Embedding(config.segments, config.width) if config.segments else None
        )
        self.layernorm_embedding = nn.LayerNorm(config.width, config.norm_epsilon)
        self.dropout = Dropout(config.dropout)
        self.layers = nn.ModuleList(EncoderLayer(config.bert_layer) for _ in range(config.layers))
        initialize(self, config.width)

    def packed(self, tokens: Tensor, segments: Tensor | None, packing: Packing) -> Tensor:
        """The states `[tokens, width]` of all but the padding."""
        states = self.embed_tokens(packing.pack(tokens)) + self.embed_positions(packing.positions)
        if self.embed_segments is not None:
            kinds = packing.pack(0 * tokens if segments is None else segments.long())
            states = states + self.embed_segments(kinds % self.config.segments)
        states = self.dropout(self.layernorm_embedding(states))
        for layer in self.layers:
            states = layer(states, packing)
        return states

    def forward(self, tokens: Tensor, segments: Tensor | None = None) -> Tensor:
        """The states `[rows, length, width]` of `tokens` `[rows, length]`; 0 at the padding."""
        packing = Packing(tokens != PAD)
        states = self.packed(tokens, segments, packing)
        padded = states.new_zeros(*tokens.shape, self.config.width)
        padded[packing.rows, packing.positions] = states
        return padded
