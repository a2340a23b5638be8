"""GSum on BertAbs (§4.3): a shared BERT, one new layer a stream, and a new pre-norm decoder."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from guided_fairseq.nn.attention import Packing
from guided_fairseq.nn.bert import Bert, initialize
from guided_fairseq.nn.configs import BertAbsConfig
from guided_fairseq.nn.dropout import Dropout
from guided_fairseq.nn.network import PAD
from guided_fairseq.nn.placing import wrap_sentences
from guided_fairseq.nn.positions import Sinusoids
from guided_fairseq.nn.transformer import DecoderLayer, EncoderLayer, TiedProjection
from guided_fairseq.nn.two_streams import TwoStreamNetwork


class Decoder(nn.Module):
    def __init__(self, config: BertAbsConfig) -> None:
        super().__init__()
        self.embed_tokens = nn.Embedding(config.vocabulary, config.width, padding_idx=PAD)
        self.embed_positions = Sinusoids(config.width, interleaved=True)
        self.scale = config.width**0.5
        self.dropout = Dropout(config.new_dropout)
        self.layers = nn.ModuleList(
            DecoderLayer(config.new_layer) for _ in range(config.decoder_layers)
        )
        self.layer_norm = nn.LayerNorm(config.width)
        self.output_projection = TiedProjection(self.embed_tokens)
        self.output_bias = nn.Parameter(torch.zeros(config.vocabulary))

    def __iter__(self) -> Iterator[DecoderLayer]:
        return (layer for layer in self.layers if isinstance(layer, DecoderLayer))

    def embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        states = self.embed_tokens(tokens) * self.scale
        return self.dropout(states + self.embed_positions(positions).to(states.dtype))

    def logits(self, states: Tensor) -> Tensor:
        return self.output_projection(self.layer_norm(states)) + self.output_bias


class GuidedBertAbs(TwoStreamNetwork):
    config: BertAbsConfig

    def __init__(self, config: BertAbsConfig) -> None:
        super().__init__()
        self.config = config
        self.bert = Bert(config)
        self.source_top = EncoderLayer(config.new_layer)
        self.guidance_top = EncoderLayer(config.new_layer)
        self.decoder = Decoder(config)
        for new in (self.source_top, self.guidance_top, self.decoder):
            initialize(new, config.width)

    def encode_shared(self, tokens: Tensor, packing: Packing) -> Tensor:
        segments = None
        if self.config.sentence_break is not None:
            tokens, segments = wrap_sentences(tokens, self.config.sentence_break)
        return self.bert.packed(tokens, segments, packing)

    def top_layers(self) -> tuple[nn.Module, nn.Module]:
        return self.source_top, self.guidance_top

    def guidance_parameters(self) -> Iterator[nn.Parameter]:
        yield from self.guidance_top.parameters()
        for layer in self.decoder:
            yield from layer.guidance_parameters()
