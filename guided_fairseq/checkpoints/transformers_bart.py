"""Imports a BART that transformers saved."""

from typing import Any

from guided_fairseq.checkpoints import hub
from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint, Weights
from guided_fairseq.checkpoints.starts import add_guidance
from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import TransformerConfig
from guided_fairseq.nn.network import BOS
from guided_fairseq.nn.transformer import ACTIVATIONS
from guided_fairseq.text.tokenizer import Frames, Tokenizer

_CONFIG_NAMES = {
    "vocab_size": "vocabulary",
    "d_model": "width",
    "encoder_layers": "encoder_layers",
    "decoder_layers": "decoder_layers",
    "encoder_attention_heads": "encoder_heads",
    "decoder_attention_heads": "decoder_heads",
    "encoder_ffn_dim": "encoder_ffn_width",
    "decoder_ffn_dim": "decoder_ffn_width",
    "max_position_embeddings": "max_positions",
    "activation_function": "activation",
    "scale_embedding": "scale_embedding",
    "dropout": "dropout",
    "attention_dropout": "attention_dropout",
    "activation_dropout": "activation_dropout",
}
_EMBEDDINGS = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


def read_bart_config(model: str) -> dict[str, Any]:
    config = hub.read_config(model)
    if config is None:
        raise InputError(f"{model} holds no model: no config.json, model.pt or checkpoint_best.pt.")
    if config.get("model_type") != "bart":
        raise InputError(f"{model} is a {config.get('model_type')} model. Only BART is supported.")
    if config.get("activation_function", "gelu") not in ACTIVATIONS:
        raise InputError(
            f"{model} uses the unsupported activation {config['activation_function']}."
        )
    return config


def import_transformers_bart(model: str, start: str, tokenizer: Tokenizer | None) -> Checkpoint:
    theirs = read_bart_config(model)
    config = TransformerConfig(
        **{ours: theirs[name] for name, ours in _CONFIG_NAMES.items() if name in theirs}
    )
    generation = hub.read_settings(model, "generation_config.json") or theirs
    # The second is an older name, which transformers still reads.
    forces_bos = generation.get("forced_bos_token_id") == BOS
    forces_bos |= bool(generation.get("force_bos_token_to_be_generated"))
    frames = Frames.uniform(config.max_positions, True, forces_bos)
    tokenizer = tokenizer or hub.read_tokenizer(model)
    card = Card("guided_bart", config, frames, tokenizer, False, _search_settings(generation))
    return add_guidance(model, card, _rename(model, hub.read_weights(model)), start)


def _search_settings(generation: dict[str, Any]) -> dict[str, Any]:
    settings = {
        "beam": generation.get("num_beams") or 1,
        "early_stopping": generation.get("early_stopping") is True,
        "lenpen": generation.get("length_penalty", 1.0),
        "no_repeat_ngram_size": generation.get("no_repeat_ngram_size") or 0,
        # transformers' minimum counts the decoder's first input, and its maximum the final EOS too.
        "min_len": max((generation.get("min_length") or 0) - 1, 0),
        "max_len": generation["max_length"] - 2 if generation.get("max_length") else None,
    }
    # These leave the first input out, and win over the two above.
    if generation.get("min_new_tokens") is not None:
        settings["min_len"] = generation["min_new_tokens"]
    if generation.get("max_new_tokens"):
        settings["max_len"] = generation["max_new_tokens"] - 1
    # transformers lets the maximum win, so `max_new_tokens` may lie below `min_length`.
    settings["min_len"] = min(settings["min_len"], settings["max_len"] or settings["min_len"])
    return {name: value for name, value in settings.items() if value is not None}


def _rename(model: str, theirs: Weights) -> Weights:
    weights = {key.removeprefix("model."): tensor for key, tensor in theirs.items()}
    tied = [
        weights.pop(key)
        for key in ("shared.weight", "lm_head.weight", *_EMBEDDINGS)
        if key in weights
    ]
    if not all(tensor.equal(tied[0]) for tensor in tied[1:]):
        raise InputError(f"{model} does not tie its embeddings, as BART does.")
    if "final_logits_bias" in weights and weights.pop("final_logits_bias").any():
        raise InputError(f"{model} has a final_logits_bias, which BART does not use.")
    unused = ("classification_head.", "qa_outputs.", "encoder.version", "decoder.version")
    kept = {key: tensor for key, tensor in weights.items() if not key.startswith(unused)}
    return kept | dict.fromkeys(_EMBEDDINGS if tied else (), *tied[:1])
