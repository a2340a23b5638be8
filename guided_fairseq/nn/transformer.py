"""The guided Transformer of GSum §3.1, with the authors' parameter names.

Its config makes it a BART, an mBART, a Pegasus or a T5. The layers are our own because fairseq's
cross-attention never reaches a fused kernel, and its cache holds one memory.

`runtime/int8/layers.py` computes the same without torch, so a change here needs one there.
"""

from collections.abc import Callable, Iterator
from functools import partial

from torch import Tensor, nn

from guided_fairseq.nn.attention import Attention, Memory, Packing
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.configs import POSITION_OFFSET, TransformerConfig
from guided_fairseq.nn.dropout import Dropout
from guided_fairseq.nn.network import PAD
from guided_fairseq.nn.positions import PositionBias, Sinusoids
from guided_fairseq.nn.two_streams import TwoStreamNetwork

_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "gelu": nn.GELU,
    "gelu_new": partial(nn.GELU, approximate="tanh"),
    "relu": nn.ReLU,
}
NORMS = {"layer": nn.LayerNorm, "rms": nn.RMSNorm}


PRESETS = {
    "guided_bart_large": TransformerConfig(50264, 1024, 12, 12, 16, 16, 4096, 4096),
    "guided_bart_base": TransformerConfig(50264, 768, 6, 6, 12, 12, 3072, 3072),
    "guided_bart_tiny": TransformerConfig(50264, 64, 2, 2, 4, 4, 128, 128, dropout=0.0),
}


def _norm(config: TransformerConfig) -> nn.Module:
    return NORMS[config.norm](config.width, config.norm_epsilon)


def _attention(
    config: TransformerConfig, heads: int, position_bias: PositionBias | None = None
) -> Attention:
    return Attention(
        config.width,
        heads,
        config.attention_dropout,
        head_size=config.head_size,
        biases=config.biases,
        is_scaled=config.scale_attention,
        position_bias=position_bias,
    )


class Layer(nn.Module):
    """The self-attention and feed-forward blocks, which encoder and decoder layers both have."""

    def __init__(
        self,
        config: TransformerConfig,
        heads: int,
        ffn_width: int,
        position_bias: PositionBias | None,
    ) -> None:
        super().__init__()
        self.pre_norm = config.pre_norm
        self.self_attn = _attention(config, heads, position_bias)
        self.self_attn_layer_norm = _norm(config)
        self.fc1 = nn.Linear(config.width, ffn_width, config.biases)
        self.gate = nn.Linear(config.width, ffn_width, config.biases) if config.gated else None
        self.fc2 = nn.Linear(ffn_width, config.width, config.biases)
        self.final_layer_norm = _norm(config)
        self.activation = _ACTIVATIONS[config.activation]()
        self.dropout = Dropout(config.dropout)
        self.activation_dropout = Dropout(config.activation_dropout)

    def before(self, norm: nn.Module, states: Tensor) -> Tensor:
        """What a block reads."""
        return norm(states) if self.pre_norm else states

    def after(self, norm: nn.Module, states: Tensor) -> Tensor:
        """What a block hands on, of the sum of its input and its output."""
        return states if self.pre_norm else norm(states)

    def feed_forward(self, states: Tensor) -> Tensor:
        given = self.before(self.final_layer_norm, states)
        hidden = self.activation(self.fc1(given))
        if self.gate:
            hidden = hidden * self.gate(given)
        added = self.dropout(self.fc2(self.activation_dropout(hidden)))
        return self.after(self.final_layer_norm, states + added)


class EncoderLayer(Layer):
    def __init__(
        self,
        config: TransformerConfig,
        position_bias: PositionBias | None = None,
        ends_stack: bool = False,
    ) -> None:
        super().__init__(config, config.encoder_heads, config.encoder_ffn_width, position_bias)
        self.output_norm = _norm(config) if ends_stack and config.pre_norm else nn.Identity()

    def forward(self, states: Tensor, packing: Packing) -> Tensor:
        read = self.self_attn.within_rows(self.before(self.self_attn_layer_norm, states), packing)
        states = self.after(self.self_attn_layer_norm, states + self.dropout(read))
        return self.output_norm(self.feed_forward(states))


class DecoderLayer(Layer):
    """§3.1.2: attends to itself, then the guidance (`z`), then the source."""

    def __init__(
        self, config: TransformerConfig, position_bias: PositionBias | None = None
    ) -> None:
        super().__init__(config, config.decoder_heads, config.decoder_ffn_width, position_bias)
        self.blended = config.blended
        self.z_encoder_attn = _attention(config, config.decoder_heads)
        self.z_encoder_attn_layer_norm = _norm(config)
        self.encoder_attn = _attention(config, config.decoder_heads)
        self.encoder_attn_layer_norm = _norm(config)

    def forward(
        self,
        states: Tensor,
        extend: Callable[[Memory], Memory] | None,
        source: Memory,
        guidance: Memory | None,
        strength: Tensor,
    ) -> Tensor:
        """`states` are whole targets when `extend` is None, and else one token a beam."""
        read = self.self_attn.look_back(self.before(self.self_attn_layer_norm, states), extend)
        states = self.after(self.self_attn_layer_norm, states + self.dropout(read))
        share = strength.to(states.dtype)[:, None, None]
        if guidance:
            given = self.before(self.z_encoder_attn_layer_norm, states)
            states = states + share * self.dropout(self.z_encoder_attn(given, guidance))
        states = self.after(self.z_encoder_attn_layer_norm, states)
        given = self.before(self.encoder_attn_layer_norm, states)
        read = self.dropout(self.encoder_attn(given, source))
        if guidance and self.blended:
            read = (1 - share) * read
        return self.feed_forward(self.after(self.encoder_attn_layer_norm, states + read))

    def guidance_parameters(self) -> Iterator[nn.Parameter]:
        yield from self.z_encoder_attn.parameters()
        if self.pre_norm:  # an unguided row skips the norm with its block
            yield from self.z_encoder_attn_layer_norm.parameters()


class Stack(nn.Module):
    """The embeddings and positions, which the encoder and the decoder both start with."""

    def __init__(self, config: TransformerConfig, embed_tokens: nn.Embedding, causal: bool) -> None:
        super().__init__()
        self.embed_tokens, self.positions = embed_tokens, config.positions
        self.embed_positions: nn.Module
        self.position_bias: PositionBias | None = None
        if config.positions == "learned":
            rows = config.max_positions + POSITION_OFFSET
            self.embed_positions = nn.Embedding(rows, config.width)
        elif config.positions == "sinusoidal":
            self.embed_positions = Sinusoids(config.width, interleaved=False)
        else:
            heads = config.decoder_heads if causal else config.encoder_heads
            self.position_bias = PositionBias(
                heads, config.position_buckets, config.position_reach, causal
            )
        self.layernorm_embedding = _norm(config) if config.embedding_norm else nn.Identity()
        self.dropout = Dropout(config.dropout)
        self.scale = config.width**0.5 if config.scale_embedding else 1.0

    def embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        states = self.embed_tokens(tokens) * self.scale
        if self.positions == "learned":
            states = states + self.embed_positions(positions + POSITION_OFFSET)
        elif self.positions == "sinusoidal":
            states = states + self.embed_positions(positions).to(states.dtype)
        return self.dropout(self.layernorm_embedding(states))


class Encoder(Stack):
    """§3.1.1: both encoders. The last two layers are the source's top and the guidance's top."""

    SOURCE_TOP, GUIDANCE_TOP = -2, -1

    def __init__(self, config: TransformerConfig, embed_tokens: nn.Embedding) -> None:
        super().__init__(config, embed_tokens, causal=False)
        self.layers = nn.ModuleList(
            EncoderLayer(config, self.position_bias, ends_stack=index >= config.encoder_layers - 1)
            for index in range(config.encoder_layers + 1)
        )

    def forward(self, tokens: Tensor, packing: Packing) -> Tensor:
        """The states `[tokens, width]` below the two top layers."""
        states = self.embed(packing.pack(tokens), packing.positions)
        for layer in list(self.layers)[: self.SOURCE_TOP]:
            states = layer(states, packing)
        return states


class TiedProjection(nn.Module):
    """Projects onto the token embeddings, and adds no key to the state dict."""

    bias = None

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self._unregistered = (embedding,)

    @property
    def weight(self) -> Tensor:
        return self._unregistered[0].weight

    def forward(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states, self.weight)


class Decoder(Stack):
    def __init__(self, config: TransformerConfig, embed_tokens: nn.Embedding) -> None:
        super().__init__(config, embed_tokens, causal=True)
        self.layers = nn.ModuleList(
            DecoderLayer(config, self.position_bias) for _ in range(config.decoder_layers)
        )
        self.layer_norm = _norm(config) if config.pre_norm else nn.Identity()
        self.output_projection = (
            TiedProjection(embed_tokens)
            if config.tied_output
            else nn.Linear(config.width, config.vocabulary, bias=False)
        )
        self.output_scale = config.width**-0.5 if config.scale_output else 1.0
        self.start = config.decoder_start

    def __iter__(self) -> Iterator[DecoderLayer]:
        return (layer for layer in self.layers if isinstance(layer, DecoderLayer))

    def embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        if self.start is not None:
            tokens = tokens.where(positions > 0, self.start)
        return super().embed(tokens, positions)

    def features(self, states: Tensor) -> Tensor:
        """What the output projection reads."""
        states = self.layer_norm(states)
        return states if self.output_scale == 1 else states * self.output_scale

    def logits(self, states: Tensor) -> Tensor:
        return self.output_projection(self.features(states))


class GuidedTransformer(TwoStreamNetwork):
    config: TransformerConfig

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config = config
        embed_tokens = nn.Embedding(config.vocabulary, config.width, padding_idx=PAD)
        self.encoder = Encoder(config, embed_tokens)
        self.decoder = Decoder(config, embed_tokens)
        # BART's 0.02 at bart-large's width. Narrow networks learn little from so faint a start.
        spread = 0.64 * config.width**-0.5
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=spread)
            if isinstance(module, nn.Linear) and module.bias is not None:
                nn.init.zeros_(module.bias)

    def encode_shared(self, tokens: Tensor, packing: Packing) -> Tensor:
        return self.encoder(tokens, packing)

    def top_layers(self) -> tuple[nn.Module, nn.Module]:
        return self.encoder.layers[Encoder.SOURCE_TOP], self.encoder.layers[Encoder.GUIDANCE_TOP]

    def encode_both(self, source: Tensor, guidance: Tensor) -> tuple[Tensor, Tensor]:
        """In one pass through the layers that the streams share."""
        tokens = pad_rows([*source, *guidance])
        packing = Packing(tokens != PAD)
        states, boundary = self.encoder(tokens, packing), sum(packing.lengths[: len(source)])
        source_top, guidance_top = self.top_layers()
        return (
            source_top(states[:boundary], Packing(source != PAD)),
            guidance_top(states[boundary:], Packing(guidance != PAD)),
        )

    def features(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> tuple[Tensor, Tensor]:
        states = self._decode(source, guidance, strength, previous)
        return self.decoder.features(states), self.decoder.output_projection.weight

    def guidance_parameters(self) -> Iterator[nn.Parameter]:
        yield from self.encoder.layers[Encoder.GUIDANCE_TOP].parameters()
        for layer in self.decoder:
            yield from layer.guidance_parameters()
