"""What each of transformers' encoder-decoders is in our terms. The tables are read both ways.

To add a family, give it a row here, and the tests a small random one to compare with transformers.
Every vocabulary is renumbered to start with fairseq's four special symbols.
"""

import re
from dataclasses import dataclass, replace

from guided_fairseq.nn.configs import TransformerConfig


@dataclass(frozen=True)
class Family:
    architecture: str  # transformers' class
    config: TransformerConfig  # the switches, and the sizes that a config.json may leave out
    settings: dict[str, str]  # each of our fields, and its name in config.json
    weights: dict[str, str]  # patterns in our names, and what replaces them, in order
    prefix: str = ""  # of the weights' names, but for the output projection's

    def weight_name(self, ours: str, config: TransformerConfig) -> str:
        """Without the prefix, which a model that was saved with no head lacks."""
        for pattern, theirs in self.weights.items():
            ours = re.sub(pattern, theirs, ours)
        return ours if config.gated else ours.replace("wi_0", "wi")


EMBEDDINGS, OUTPUT = "shared.weight", "lm_head.weight"

_BART_SETTINGS = {
    "vocabulary": "vocab_size",
    "width": "d_model",
    "encoder_layers": "encoder_layers",
    "decoder_layers": "decoder_layers",
    "encoder_heads": "encoder_attention_heads",
    "decoder_heads": "decoder_attention_heads",
    "encoder_ffn_width": "encoder_ffn_dim",
    "decoder_ffn_width": "decoder_ffn_dim",
    "max_positions": "max_position_embeddings",
    "activation": "activation_function",
    "scale_embedding": "scale_embedding",
    "dropout": "dropout",
    "attention_dropout": "attention_dropout",
    "activation_dropout": "activation_dropout",
}
_BART_WEIGHTS = {
    r"^\w+\.embed_tokens\.weight": EMBEDDINGS,
    r"^decoder\.output_projection\.weight": OUTPUT,
    r"layers\.\d+\.output_norm": "layer_norm",
}
_T5_SETTINGS = {
    "vocabulary": "vocab_size",
    "width": "d_model",
    "head_size": "d_kv",
    "encoder_layers": "num_layers",
    "decoder_layers": "num_decoder_layers",
    "encoder_heads": "num_heads",
    "decoder_heads": "num_heads",
    "encoder_ffn_width": "d_ff",
    "decoder_ffn_width": "d_ff",
    "position_buckets": "relative_attention_num_buckets",
    "position_reach": "relative_attention_max_distance",
    "norm_epsilon": "layer_norm_epsilon",
    "dropout": "dropout_rate",
    "attention_dropout": "dropout_rate",
    "activation_dropout": "dropout_rate",
}
_T5_WEIGHTS = _BART_WEIGHTS | {
    r"^(\w+)\.layer_norm": r"\1.FINAL",
    r"position_bias": "layers.0.self_attn.relative_attention_bias",
    r"^(encoder.*)\.(fc1|fc2|gate|final_layer_norm)": r"\1.layer.1.\2",
    r"^(decoder.*)\.(fc1|fc2|gate|final_layer_norm)": r"\1.layer.2.\2",
    r"final_layer_norm": "layer_norm",
    r"FINAL": "final_layer_norm",
    r"self_attn_": "layer.0.",
    r"self_attn": "layer.0.SelfAttention",
    r"encoder_attn_": "layer.1.",
    r"encoder_attn": "layer.1.EncDecAttention",
    r"([qkvo])(ut)?_proj": r"\1",
    r"fc1": "DenseReluDense.wi_0",
    r"gate": "DenseReluDense.wi_1",
    r"fc2": "DenseReluDense.wo",
    r"layers": "block",
}

_MBART = TransformerConfig(pre_norm=True)
_PEGASUS = replace(_MBART, positions="sinusoidal", embedding_norm=False)
_T5 = TransformerConfig(
    *(32128, 512, 6, 6, 8, 8, 2048, 2048),
    max_positions=4096,  # relative positions set no limit, so this only bounds what can be asked
    activation="relu",
    attention_dropout=0.1,
    activation_dropout=0.1,
    norm="rms",
    norm_epsilon=1e-6,
    pre_norm=True,
    embedding_norm=False,
    positions="relative",
    biases=False,
    head_size=64,
    scale_attention=False,
)
_MT5 = replace(_T5, activation="gelu_new", gated=True)

# By the `model_type` of config.json. Flan-T5 is a "t5".
FAMILIES = {
    "bart": Family(
        "BartForConditionalGeneration", TransformerConfig(), _BART_SETTINGS, _BART_WEIGHTS, "model."
    ),
    "mbart": Family(
        "MBartForConditionalGeneration", _MBART, _BART_SETTINGS, _BART_WEIGHTS, "model."
    ),
    "pegasus": Family(
        "PegasusForConditionalGeneration", _PEGASUS, _BART_SETTINGS, _BART_WEIGHTS, "model."
    ),
    "t5": Family("T5ForConditionalGeneration", _T5, _T5_SETTINGS, _T5_WEIGHTS),
    "mt5": Family("MT5ForConditionalGeneration", _MT5, _T5_SETTINGS, _T5_WEIGHTS),
}

# T5's `feed_forward_proj`: the activation, and whether it is gated.
T5_FEED_FORWARDS = {
    "relu": ("relu", False),
    "gelu": ("gelu", False),
    "gated-relu": ("relu", True),
    "gated-gelu": ("gelu_new", True),
}
