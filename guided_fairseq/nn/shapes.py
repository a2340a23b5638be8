"""The name and shape of each weight, for checking a model where torch cannot build it."""

from guided_fairseq.nn.configs import POSITION_OFFSET, BertConfig, PointerConfig, TransformerConfig
from guided_fairseq.nn.trail import GUIDANCE_MARKS, SOURCE_MARKS, TRAIL_FEATURES

Shapes = dict[str, tuple[int, ...]]


def transformer_shapes(config: TransformerConfig) -> Shapes:
    """Those of a `GuidedTransformer`."""
    shapes = _stack("encoder", config, config.encoder_heads)
    shapes |= _stack("decoder", config, config.decoder_heads)
    for index in range(config.encoder_layers + 1):
        shapes |= _encoder_layer(name := f"encoder.layers.{index}", config)
        if config.pre_norm and index >= config.encoder_layers - 1:
            shapes |= _norm(f"{name}.output_norm", config)
    for index in range(config.decoder_layers):
        name = f"decoder.layers.{index}"
        for attention in ("self_attn", "z_encoder_attn", "encoder_attn"):
            shapes |= _attention(f"{name}.{attention}", config, config.decoder_heads)
        shapes |= _feed_forward(name, config, config.decoder_ffn_width)
    if config.pre_norm:
        shapes |= _norm("decoder.layer_norm", config)
    if not config.tied_output:
        shapes["decoder.output_projection.weight"] = config.vocabulary, config.width
    return shapes


def bert_shapes(config: BertConfig) -> Shapes:
    """Those of a `Bert`."""
    rows = {
        "tokens": config.vocabulary,
        "positions": config.max_positions,
        "segments": config.segments,
    }
    shapes: Shapes = {f"embed_{kind}.weight": (n, config.width) for kind, n in rows.items() if n}
    shapes |= _norm("layernorm_embedding", config.bert_layer)
    for index in range(config.layers):
        shapes |= _encoder_layer(f"layers.{index}", config.bert_layer)
    return shapes


def pointer_shapes(config: PointerConfig) -> Shapes:
    """Those of a `GRUPointer`."""
    size, units, width = config.embedding_size, config.encoder_units, 2 * config.encoder_units
    shapes: Shapes = {
        "embedding.weight": (config.source_vocabulary, size),
        "embedding.kinds": (config.source_vocabulary, 2),
        "source_mark.weight": (size, SOURCE_MARKS),
        "guidance_mark.weight": (size, GUIDANCE_MARKS),
        "keys.weight": (2 * config.attention_size, width),
    }
    with_biases = {
        **{f"{name}_norm": (width,) for name in ("source", "read", "choice")},
        "salience": (1, width),
        "share_mark": (width, 2),
        "reader": (config.attention_size + config.heads * (TRAIL_FEATURES + 1), width),
        "read": (width, width),
        "expand": (2 * width, width),
        "contract": (width, 2 * width),
        "pointer": (config.attention_size + TRAIL_FEATURES + 1, width),
        "copy_gate": (1, 2 * width),
        "output": (size, 2 * width),
    }
    for name, shape in with_biases.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    for depth in range(config.encoder_layers):
        for way in ("rightward", "leftward"):
            shapes |= _gru(f"layers.{depth}.{way}", width if depth else size, units)
    return shapes | _gru("decoder", size + width, width)


def _gru(name: str, inputs: int, units: int) -> Shapes:
    rests = {"weight_ih": (inputs,), "weight_hh": (units,), "bias_ih": (), "bias_hh": ()}
    return {f"{name}.gru.{part}_l0": (3 * units, *rest) for part, rest in rests.items()}


def _stack(name: str, config: TransformerConfig, heads: int) -> Shapes:
    shapes: Shapes = {f"{name}.embed_tokens.weight": (config.vocabulary, config.width)}
    if config.positions == "learned":
        rows = config.max_positions + POSITION_OFFSET
        shapes[f"{name}.embed_positions.weight"] = rows, config.width
    elif config.positions == "relative":
        shapes[f"{name}.position_bias.weight"] = config.position_buckets, heads
    return shapes | (_norm(f"{name}.layernorm_embedding", config) if config.embedding_norm else {})


def _encoder_layer(name: str, config: TransformerConfig) -> Shapes:
    attention = _attention(f"{name}.self_attn", config, config.encoder_heads)
    return attention | _feed_forward(name, config, config.encoder_ffn_width)


def _attention(name: str, config: TransformerConfig, heads: int) -> Shapes:
    inner, shapes = heads * (config.head_size or config.width // heads), Shapes()
    for letter in "qkv":
        shapes |= _linear(f"{name}.{letter}_proj", config, config.width, inner)
    shapes |= _linear(f"{name}.out_proj", config, inner, config.width)
    return shapes | _norm(f"{name}_layer_norm", config)


def _feed_forward(name: str, config: TransformerConfig, inner: int) -> Shapes:
    shapes = _linear(f"{name}.fc1", config, config.width, inner)
    if config.gated:
        shapes |= _linear(f"{name}.gate", config, config.width, inner)
    shapes |= _linear(f"{name}.fc2", config, inner, config.width)
    return shapes | _norm(f"{name}.final_layer_norm", config)


def _linear(name: str, config: TransformerConfig, inputs: int, outputs: int) -> Shapes:
    bias: Shapes = {f"{name}.bias": (outputs,)} if config.biases else {}
    return {f"{name}.weight": (outputs, inputs), **bias}


def _norm(name: str, config: TransformerConfig) -> Shapes:
    parts = ("weight", "bias") if config.norm == "layer" else ("weight",)
    return {f"{name}.{part}": (config.width,) for part in parts}
