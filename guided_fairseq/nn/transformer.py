"""The guided Transformer of GSum §3.1, with the authors' parameter names."""

from collections.abc import Callable, Iterator

from torch import Tensor, nn

from guided_fairseq.nn.attention import Attention, Memory, Packing
from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.configs import TransformerConfig
from guided_fairseq.nn.dropout import Dropout
from guided_fairseq.nn.network import PAD
from guided_fairseq.nn.two_streams import TwoStreamNetwork

ACTIVATIONS = {"gelu": nn.GELU, "relu": nn.ReLU}
# BART's position table starts after the padding id.
POSITION_OFFSET = PAD + 1


PRESETS = {
    "guided_bart_large": TransformerConfig(50264, 1024, 12, 12, 16, 16, 4096, 4096),
    "guided_bart_base": TransformerConfig(50264, 768, 6, 6, 12, 12, 3072, 3072),
    "guided_bart_tiny": TransformerConfig(50264, 64, 2, 2, 4, 4, 128, 128, dropout=0.0),
}


class Layer(nn.Module):
    """The self-attention and feed-forward blocks, which encoder and decoder layers both have."""

    def __init__(self, config: TransformerConfig, heads: int, ffn_width: int) -> None:
        super().__init__()
        self.self_attn = Attention(config.width, heads, config.attention_dropout)
        self.self_attn_layer_norm = nn.LayerNorm(config.width)
        self.fc1 = nn.Linear(config.width, ffn_width)
        self.fc2 = nn.Linear(ffn_width, config.width)
        self.final_layer_norm = nn.LayerNorm(config.width)
        self.activation = ACTIVATIONS[config.activation]()
        self.dropout = Dropout(config.dropout)
        self.activation_dropout = Dropout(config.activation_dropout)

    def feed_forward(self, states: Tensor) -> Tensor:
        hidden = self.activation_dropout(self.activation(self.fc1(states)))
        return self.final_layer_norm(states + self.dropout(self.fc2(hidden)))


class EncoderLayer(Layer):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config, config.encoder_heads, config.encoder_ffn_width)

    def forward(self, states: Tensor, packing: Packing) -> Tensor:
        read = self.self_attn.within_rows(states, packing)
        return self.feed_forward(self.self_attn_layer_norm(states + self.dropout(read)))


class DecoderLayer(Layer):
    """§3.1.2: attends to itself, then the guidance (`z`), then the source."""

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__(config, config.decoder_heads, config.decoder_ffn_width)
        self.blended = config.blended
        self.z_encoder_attn = Attention(
            config.width, config.decoder_heads, config.attention_dropout
        )
        self.z_encoder_attn_layer_norm = nn.LayerNorm(config.width)
        self.encoder_attn = Attention(config.width, config.decoder_heads, config.attention_dropout)
        self.encoder_attn_layer_norm = nn.LayerNorm(config.width)

    def forward(
        self,
        states: Tensor,
        extend: Callable[[Memory], Memory] | None,
        source: Memory,
        guidance: Memory | None,
        strength: Tensor,
    ) -> Tensor:
        """`states` are whole targets when `extend` is None, and else one token a beam."""
        read = self.self_attn.look_back(states, extend)
        states = self.self_attn_layer_norm(states + self.dropout(read))
        share = strength.to(states.dtype)[:, None, None]
        if guidance:
            states = states + share * self.dropout(self.z_encoder_attn(states, guidance))
        states = self.z_encoder_attn_layer_norm(states)
        read = self.dropout(self.encoder_attn(states, source))
        if guidance and self.blended:
            read = (1 - share) * read
        return self.feed_forward(self.encoder_attn_layer_norm(states + read))


class Stack(nn.Module):
    """The embedding block, which the encoder and the decoder both start with."""

    def __init__(self, config: TransformerConfig, embed_tokens: nn.Embedding) -> None:
        super().__init__()
        self.embed_tokens = embed_tokens
        self.embed_positions = nn.Embedding(config.max_positions + POSITION_OFFSET, config.width)
        self.layernorm_embedding = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)
        self.scale = config.width**0.5 if config.scale_embedding else 1.0

    def embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        states = self.embed_tokens(tokens) * self.scale
        states = states + self.embed_positions(positions + POSITION_OFFSET)
        return self.dropout(self.layernorm_embedding(states))


class Encoder(Stack):
    """§3.1.1: both encoders. The last two layers are the source's top and the guidance's top."""

    SOURCE_TOP, GUIDANCE_TOP = -2, -1

    def __init__(self, config: TransformerConfig, embed_tokens: nn.Embedding) -> None:
        super().__init__(config, embed_tokens)
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers + 1))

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
        super().__init__(config, embed_tokens)
        self.layers = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.output_projection = TiedProjection(embed_tokens)

    def __iter__(self) -> Iterator[DecoderLayer]:
        return (layer for layer in self.layers if isinstance(layer, DecoderLayer))

    def logits(self, states: Tensor) -> Tensor:
        return self.output_projection(states)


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
            if isinstance(module, nn.Linear):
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
        return self._decode(source, guidance, strength, previous), self.decoder.embed_tokens.weight

    def guidance_parameters(self) -> Iterator[nn.Parameter]:
        yield from self.encoder.layers[Encoder.GUIDANCE_TOP].parameters()
        for layer in self.decoder:
            yield from layer.z_encoder_attn.parameters()
