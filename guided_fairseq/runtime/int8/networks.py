"""The networks of `nn/` in a graph: the guided Transformer, BERT and BertAbs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from guided_fairseq.nn.configs import POSITION_OFFSET, BertAbsConfig, BertConfig, TransformerConfig
from guided_fairseq.nn.placing import relative_bias, sinusoids, wrap_sentences
from guided_fairseq.runtime.int8.attention import Attention, Rows
from guided_fairseq.runtime.int8.graph import Value
from guided_fairseq.runtime.int8.layers import Layers, Read
from guided_fairseq.runtime.int8.weighing import Weighing

OUTPUT = "decoder.output_projection"
_READERS = {"source": "encoder_attn", "guidance": "z_encoder_attn"}


class TwoStreams(ABC):
    """A decoder that attends to a source and to guidance."""

    def __init__(self, config: TransformerConfig, weighing: Weighing, tops: Sequence[str]) -> None:
        """`config` is that of the decoder, and of `tops`: the source's and the guidance's."""
        self.config, self._weighing, self._layers = config, weighing, Layers(config, weighing)
        self._tops = dict(zip(_READERS, tops, strict=True))
        self.is_relative = config.positions == "relative"

    @abstractmethod
    def encode_shared(self, rows: Rows) -> Value:
        """The states `[tokens, width]` after the layers that both streams pass through."""

    @abstractmethod
    def embed_target(self, tokens: Value, positions: Value) -> Value: ...

    def text(self, tokens: Value, stack: str = "encoder") -> Rows:
        """One row `[1, length]`, as that stack reads it."""
        if not self.is_relative:
            return Rows(tokens)
        positions = Rows(tokens).positions
        offsets = positions[None, None, :] - positions[None, :, None]
        return Rows(tokens, bias=self.position_bias(stack, offsets))

    def position_bias(self, stack: str, offsets: Value) -> Value:
        """`[rows, queries, keys]` to `[rows, heads, queries, keys]`."""
        weight = self._weighing.weights[f"{stack}.position_bias.weight"]
        reach = self.config.position_reach
        table = relative_bias(weight, np.arange(-reach, reach + 1), reach, stack == "decoder", np)
        places = offsets.op("Clip", -reach, reach) + reach
        return offsets.graph.constant(table).op("Gather", places, axis=1).permute(1, 0, 2, 3)

    def encode_top(self, stream: str, states: Value, rows: Rows) -> Value:
        return self._layers.encoder_layer(self._tops[stream], states, rows)

    def readers(self, stream: str) -> list[Attention]:
        """Each decoder layer's attention to this stream."""
        layers = range(self.config.decoder_layers)
        names = (f"decoder.layers.{index}.{_READERS[stream]}" for index in layers)
        return [self._layers.attention(name, self.config.decoder_heads) for name in names]

    def logits(
        self, states: Value, reads: Sequence[tuple[Read, Read, Read]], strength: Value | float
    ) -> Value:
        """Of the embedded target. `reads` are those of each decoder layer."""
        for index, own in enumerate(reads):
            states = self._layers.decoder_layer(f"decoder.layers.{index}", states, own, strength)
        scale = self.config.width**-0.5 if self.config.scale_output else 1.0
        features = self._layers.norm("decoder.layer_norm", states) * scale
        logits = self._weighing.after_norm(features, [OUTPUT])
        bias = self._weighing.weights.get("decoder.output_bias")
        return logits if bias is None else logits + bias

    def _sinusoids(self, positions: Value, interleaved: bool) -> Value:
        every = np.arange(self.config.max_positions)
        table = sinusoids(every, self.config.width, interleaved, np).astype(np.float32)
        return self._weighing.look_up(table, positions)


class Transformer(TwoStreams):
    def __init__(self, config: TransformerConfig, weighing: Weighing) -> None:
        tops = [f"encoder.layers.{config.encoder_layers + place}" for place in (-1, 0)]
        super().__init__(config, weighing, tops)

    def encode_shared(self, rows: Rows) -> Value:
        states = self._embed("encoder", rows.pack(rows.tokens), rows.positions)
        for index in range(self.config.encoder_layers - 1):
            states = self._layers.encoder_layer(f"encoder.layers.{index}", states, rows)
        return states

    def embed_target(self, tokens: Value, positions: Value) -> Value:
        if self.config.decoder_start is not None:
            tokens = tokens.where(positions > 0, self.config.decoder_start)
        return self._embed("decoder", tokens, positions)

    def _embed(self, stack: str, tokens: Value, positions: Value) -> Value:
        scale = self.config.width**0.5 if self.config.scale_embedding else 1.0
        states = _embedded(self._weighing, f"{stack}.embed_tokens", tokens) * scale
        if self.config.positions == "learned":
            name = f"{stack}.embed_positions"
            states += _embedded(self._weighing, name, positions + POSITION_OFFSET)
        elif self.config.positions == "sinusoidal":
            states += self._sinusoids(positions, interleaved=False)
        return self._layers.norm(f"{stack}.layernorm_embedding", states)


class BertAbs(TwoStreams):
    def __init__(self, config: BertAbsConfig, weighing: Weighing) -> None:
        super().__init__(config.new_layer, weighing, ["source_top", "guidance_top"])
        self._bert = config

    def encode_shared(self, rows: Rows) -> Value:
        tokens, segments = rows.tokens, None
        if self._bert.sentence_break is not None:
            tokens, segments = wrap_sentences(tokens, self._bert.sentence_break)
        return bert_states(self._bert, self._weighing, Rows(tokens), segments, "bert.")

    def embed_target(self, tokens: Value, positions: Value) -> Value:
        states = _embedded(self._weighing, "decoder.embed_tokens", tokens) * self.config.width**0.5
        return states + self._sinusoids(positions, interleaved=True)


def bert_states(
    config: BertConfig, weighing: Weighing, rows: Rows, segments: Value | None, prefix: str = ""
) -> Value:
    """`[tokens, width]`. `prefix` starts the name of each weight."""
    states = _embedded(weighing, f"{prefix}embed_tokens", rows.pack(rows.tokens))
    states += _embedded(weighing, f"{prefix}embed_positions", rows.positions)
    if config.segments:
        kinds = rows.pack(0 * rows.tokens if segments is None else segments)
        states += _embedded(weighing, f"{prefix}embed_segments", kinds % config.segments)
    layers = Layers(config.bert_layer, weighing)
    states = layers.norm(f"{prefix}layernorm_embedding", states)
    for index in range(config.layers):
        states = layers.encoder_layer(f"{prefix}layers.{index}", states, rows)
    return states


def _embedded(weighing: Weighing, name: str, ids: Value) -> Value:
    return weighing.look_up(weighing.weights[f"{name}.weight"], ids)
