"""The sizes and switches of each network. A converted model reads them without torch."""

from dataclasses import dataclass

ACTIVATIONS = ("gelu", "gelu_new", "relu")
POSITION_OFFSET = 2  # BART's position table starts after the padding id


@dataclass(frozen=True)
class TransformerConfig:
    """The defaults are bart-large's. Other families differ in the switches at the end."""

    vocabulary: int = 50264
    width: int = 1024
    encoder_layers: int = 12  # that one stream passes through; one more is stored
    decoder_layers: int = 12
    encoder_heads: int = 16
    decoder_heads: int = 16
    encoder_ffn_width: int = 4096
    decoder_ffn_width: int = 4096
    max_positions: int = 1024
    activation: str = "gelu"
    scale_embedding: bool = False
    dropout: float = 0.1
    attention_dropout: float = 0.0
    activation_dropout: float = 0.0
    # Guidance attention is scaled by the strength. When the two attentions are blended, source
    # attention is scaled by the rest. The defaults are the paper's network.
    strength: float = 1.0
    blended: bool = False
    norm: str = "layer"  # or "rms"
    norm_epsilon: float = 1e-5
    pre_norm: bool = False  # each norm stands before its block, and one more ends each stack
    embedding_norm: bool = True
    positions: str = "learned"  # or "sinusoidal" or "relative"
    position_buckets: int = 32  # for relative positions
    position_reach: int = 128  # the distance from which they tell no more apart
    gated: bool = False  # a second product multiplies the feed-forward block's activations
    biases: bool = True
    head_size: int | None = None  # None where the heads share out the width
    scale_attention: bool = True
    tied_output: bool = True
    scale_output: bool = False
    # Every target starts with EOS. The decoder reads this token in its place, if there is one.
    decoder_start: int | None = None

    @property
    def source_vocabulary(self) -> int:
        return self.vocabulary

    @property
    def target_vocabulary(self) -> int:
        return self.vocabulary


@dataclass(frozen=True)
class BertConfig:
    """The defaults are bert-base-uncased's."""

    vocabulary: int = 30522
    width: int = 768
    layers: int = 12
    heads: int = 12
    ffn_width: int = 3072
    max_positions: int = 512
    segments: int = 2  # RoBERTa has 1 and DistilBERT 0, so they read every segment alike
    activation: str = "gelu"
    norm_epsilon: float = 1e-12
    dropout: float = 0.1
    attention_dropout: float = 0.1

    @property
    def bert_layer(self) -> TransformerConfig:
        return TransformerConfig(
            width=self.width,
            encoder_heads=self.heads,
            encoder_ffn_width=self.ffn_width,
            activation=self.activation,
            norm_epsilon=self.norm_epsilon,
            dropout=self.dropout,
            attention_dropout=self.attention_dropout,
        )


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
    def new_layer(self) -> TransformerConfig:
        return TransformerConfig(
            width=self.width,
            decoder_layers=self.decoder_layers,
            max_positions=self.max_positions,
            pre_norm=True,
            encoder_heads=self.new_heads,
            encoder_ffn_width=self.new_ffn_width,
            decoder_heads=self.new_heads,
            decoder_ffn_width=self.new_ffn_width,
            dropout=self.new_dropout,
            attention_dropout=self.new_dropout,
            activation_dropout=self.new_dropout,
        )

    @property
    def source_vocabulary(self) -> int:
        return self.vocabulary

    @property
    def target_vocabulary(self) -> int:
        return self.vocabulary


@dataclass(frozen=True)
class GRUConfig:
    """The defaults are the paper's. It gives no size for the embeddings or the attention."""

    source_vocabulary: int = 10_004
    target_vocabulary: int = 4_004
    embedding_size: int = 200
    encoder_layers: int = 3
    # In each direction. The decoder starts from both last states, so it has twice as many.
    encoder_units: int = 200
    attention_size: int = 128
    additive_attention: bool = True
    dropout: float = 0.4
    recurrent_dropout: float = 0.4
    # A recurrent mask for each sequence, instead of one a batch. It rules out the fused GRU.
    exact_masks: bool = False
    # One vocabulary and one embedding for all streams, and a pointer into the inputs.
    copying: bool = False
    # The share of an article's tokens that training hides. They can still be copied, as a name
    # that was never seen must be.
    token_dropout: float = 0.0
    # Each layer after the first adds to the one below, and the first is told which tokens recur.
    rich_encoder: bool = False
    guided: bool = False
    max_positions: int = 1024
    strength: float = 1.0

    def __post_init__(self) -> None:
        if self.copying and self.source_vocabulary != self.target_vocabulary:
            raise ValueError(
                f"Copying needs one vocabulary, but articles have {self.source_vocabulary} "
                f"tokens and headlines {self.target_vocabulary}. Use a joined dictionary."
            )


@dataclass(frozen=True)
class PointerConfig:
    """Of a `GRUPointer`. Its two vocabularies are one."""

    source_vocabulary: int = 6_000
    target_vocabulary: int = 6_000
    embedding_size: int = 128
    encoder_layers: int = 2
    encoder_units: int = 128  # in each direction; the decoder has twice as many
    attention_size: int = 128
    heads: int = 4
    dropout: float = 0.2
    recurrent_dropout: float = 0.1
    token_dropout: float = 0.1
    # Training tells the decoder what share of a headline's tokens, and of their pairs, stand in
    # the article. Decoding asks for these shares, so loose headlines teach no inventing.
    copied_tokens: float = 0.95
    copied_pairs: float = 0.65
    max_positions: int = 1024
    strength: float = 1.0

    def __post_init__(self) -> None:
        if self.attention_size % self.heads or 2 * self.encoder_units % self.heads:
            raise ValueError(f"The sizes of a pointer must divide among its {self.heads} heads.")
