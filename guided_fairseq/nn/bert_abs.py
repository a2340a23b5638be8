"""GSum on BertAbs (§4.3): a shared BERT, one new layer a stream, and a new pre-norm decoder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from guided_fairseq.nn.attention import Memory, Packing
from guided_fairseq.nn.bert import Bert, BertConfig, initialize
from guided_fairseq.nn.dropout import Dropout
from guided_fairseq.nn.network import BOS, EOS, PAD
from guided_fairseq.nn.transformer import DecoderLayer, Layer, TiedProjection, TransformerConfig
from guided_fairseq.nn.two_streams import TwoStreamNetwork

# Encoding this many tokens at a time keeps a CPU's activations in its cache.
_CPU_CHUNK = 1024


@dataclass(frozen=True)
class BertAbsConfig(BertConfig):
    """BERT's fields, and those of the new layers: the two top ones and the decoder's."""

    decoder_layers: int = 6
    new_heads: int = 8
    new_ffn_width: int = 2048
    new_dropout: float = 0.2
    sentence_break: int | None = None  # the id that stands twice between sentences, if any does
    strength: float = 1.0

    @property
    def source_vocabulary(self) -> int:
        return self.vocabulary

    @property
    def target_vocabulary(self) -> int:
        return self.vocabulary


def wrap_sentences(tokens: Tensor, sentence_break: int) -> tuple[Tensor, Tensor]:
    """Spells each pair of breaks as `[SEP] [CLS]`, and gives the sentences alternating segments."""
    is_break = tokens == sentence_break
    breaks = is_break.cumsum(1)
    return tokens.where(~is_break, torch.where(breaks % 2 == 1, EOS, BOS)), breaks // 2 % 2


def _sinusoids(positions: Tensor, width: int) -> Tensor:
    frequencies = 10_000 ** -(torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[:, None] * frequencies
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)[:, :width]


def _add_feed_forward(layer: Layer, states: Tensor) -> Tensor:
    hidden = layer.activation(layer.fc1(layer.final_layer_norm(states)))
    return states + layer.dropout(layer.fc2(layer.activation_dropout(hidden)))


class TopLayer(Layer):
    def forward(self, states: Tensor, packing: Packing) -> Tensor:
        read = self.self_attn.within_rows(self.self_attn_layer_norm(states), packing)
        return _add_feed_forward(self, states + self.dropout(read))


class PreNormDecoderLayer(DecoderLayer):
    """Each norm stands before its block, so an unguided row skips the guidance's norm too."""

    def forward(
        self,
        states: Tensor,
        extend: Callable[[Memory], Memory] | None,
        source: Memory,
        guidance: Memory | None,
        strength: Tensor,
    ) -> Tensor:
        read = self.self_attn.look_back(self.self_attn_layer_norm(states), extend)
        states = states + self.dropout(read)
        if guidance:
            read = self.z_encoder_attn(self.z_encoder_attn_layer_norm(states), guidance)
            states = states + strength.to(states.dtype)[:, None, None] * self.dropout(read)
        read = self.encoder_attn(self.encoder_attn_layer_norm(states), source)
        return _add_feed_forward(self, states + self.dropout(read))


class Decoder(nn.Module):
    def __init__(self, config: BertAbsConfig, layer_config: TransformerConfig) -> None:
        super().__init__()
        self.embed_tokens = nn.Embedding(config.vocabulary, config.width, padding_idx=PAD)
        self.dropout = Dropout(config.new_dropout)
        self.layers = nn.ModuleList(
            PreNormDecoderLayer(layer_config) for _ in range(config.decoder_layers)
        )
        self.layer_norm = nn.LayerNorm(config.width)
        self.output_projection = TiedProjection(self.embed_tokens)
        self.output_bias = nn.Parameter(torch.zeros(config.vocabulary))

    def __iter__(self) -> Iterator[DecoderLayer]:
        return (layer for layer in self.layers if isinstance(layer, DecoderLayer))

    def embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        width = self.embed_tokens.embedding_dim
        states = self.embed_tokens(tokens) * width**0.5
        return self.dropout(states + _sinusoids(positions, width).to(states.dtype))

    def logits(self, states: Tensor) -> Tensor:
        return self.output_projection(self.layer_norm(states)) + self.output_bias


class GuidedBertAbs(TwoStreamNetwork):
    config: BertAbsConfig

    def __init__(self, config: BertAbsConfig) -> None:
        super().__init__()
        self.config = config
        layer_config = TransformerConfig(
            width=config.width,
            decoder_heads=config.new_heads,
            decoder_ffn_width=config.new_ffn_width,
            dropout=config.new_dropout,
            attention_dropout=config.new_dropout,
            activation_dropout=config.new_dropout,
        )
        self.bert = Bert(config)
        self.source_top = TopLayer(layer_config, config.new_heads, config.new_ffn_width)
        self.guidance_top = TopLayer(layer_config, config.new_heads, config.new_ffn_width)
        self.decoder = Decoder(config, layer_config)
        for new in (self.source_top, self.guidance_top, self.decoder):
            initialize(new, config.width)

    def _encode(self, tokens: Tensor, top: TopLayer) -> Tensor:
        packing, segments = Packing(tokens != PAD), None
        if self.config.sentence_break is not None:
            tokens, segments = wrap_sentences(tokens, self.config.sentence_break)
        return top(self.bert.packed(tokens, segments, packing), packing)

    def _encode_in_chunks(self, tokens: Tensor, top: TopLayer) -> Tensor:
        in_chunks = tokens.is_cpu and not torch.is_grad_enabled()
        rows = max(1, _CPU_CHUNK // tokens.size(1)) if in_chunks else len(tokens)
        return torch.cat([self._encode(chunk, top) for chunk in tokens.split(rows)])

    def encode_source(self, tokens: Tensor) -> Tensor:
        return self._encode_in_chunks(tokens, self.source_top)

    def encode_guidance(self, tokens: Tensor) -> Tensor:
        return self._encode_in_chunks(tokens, self.guidance_top)

    def guidance_parameters(self) -> Iterator[nn.Parameter]:
        yield from self.guidance_top.parameters()
        for layer in self.decoder:
            yield from layer.z_encoder_attn.parameters()
            yield from layer.z_encoder_attn_layer_norm.parameters()
