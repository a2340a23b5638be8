"""Imports a BERT, DistilBERT or RoBERTa that transformers saved."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from guided_fairseq.checkpoints import hub
from guided_fairseq.checkpoints.checkpoint import Arrays, check_shapes, shapes_of
from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import ACTIVATIONS, POSITION_OFFSET, BertConfig
from guided_fairseq.nn.shapes import bert_shapes
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import WordPieces

# What each kind of model takes for granted where its config.json is silent.
_MODEL_TYPES = {
    "bert": BertConfig(),
    "distilbert": BertConfig(layers=6, segments=0),
    "roberta": BertConfig(vocabulary=50265),
}
_CONFIG_NAMES = {
    "vocabulary": ("vocab_size",),
    "width": ("hidden_size", "dim"),
    "layers": ("num_hidden_layers", "n_layers"),
    "heads": ("num_attention_heads", "n_heads"),
    "ffn_width": ("intermediate_size", "hidden_dim"),
    "max_positions": ("max_position_embeddings",),
    "segments": ("type_vocab_size",),
    "activation": ("hidden_act", "activation"),
    "norm_epsilon": ("layer_norm_eps",),
    "dropout": ("hidden_dropout_prob", "dropout"),
    "attention_dropout": ("attention_probs_dropout_prob", "attention_dropout"),
}
# Applied in order. Where a pattern has two spellings, the second is DistilBERT's.
_RENAMES = {
    r"^embeddings\.word_embeddings": "embed_tokens",
    r"^embeddings\.position_embeddings": "embed_positions",
    r"^embeddings\.token_type_embeddings": "embed_segments",
    r"^embeddings\.LayerNorm": "layernorm_embedding",
    r"^(encoder|transformer)\.layer\b": "layers",
    r"attention\.(self\.query|q_lin)": "self_attn.q_proj",
    r"attention\.(self\.key|k_lin)": "self_attn.k_proj",
    r"attention\.(self\.value|v_lin)": "self_attn.v_proj",
    r"attention\.(output\.dense|out_lin)": "self_attn.out_proj",
    r"attention\.output\.LayerNorm|sa_layer_norm": "self_attn_layer_norm",
    r"intermediate\.dense|ffn\.lin1": "fc1",
    r"output\.dense|ffn\.lin2": "fc2",
    r"output\.LayerNorm|output_layer_norm": "final_layer_norm",
    r"gamma$": "weight",
    r"beta$": "bias",
}


def is_bert(name: str) -> bool:
    return (hub.read_config(name) or {}).get("model_type") in _MODEL_TYPES


def import_bert(name: str) -> tuple[BertConfig, Arrays, Tokenizer]:
    """A hub name or a folder. The weights fit `Bert(config)`, and are in the tokenizer's ids."""
    theirs = _read_config(name)
    kind = theirs["model_type"]
    stated = {ours: theirs[k] for ours, keys in _CONFIG_NAMES.items() for k in keys if k in theirs}
    config = replace(_MODEL_TYPES[kind], **stated)
    if config.activation not in ACTIVATIONS:
        raise InputError(f"{name} uses the unsupported activation {config.activation}.")
    tokenizer = hub.read_tokenizer(name)
    vocabulary = tokenizer.source
    if len(vocabulary.symbols) > config.vocabulary:
        raise InputError(
            f"{name} has {config.vocabulary} embeddings, but its tokenizer has "
            f"{len(vocabulary.symbols)} symbols."
        )
    weights = _rename(hub.read_weights(name), kind)
    check_shapes(name, bert_shapes(config), shapes_of(weights))

    rows = list(range(len(vocabulary.symbols)))
    if isinstance(vocabulary, WordPieces):
        rows = vocabulary.original_ids
    skipped = POSITION_OFFSET if kind == "roberta" else 0
    weights["embed_tokens.weight"] = weights["embed_tokens.weight"][rows]
    weights["embed_positions.weight"] = weights["embed_positions.weight"][skipped:].copy()
    config = replace(config, vocabulary=len(rows), max_positions=config.max_positions - skipped)
    return config, weights, tokenizer


def import_head(name: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """The weight and bias of a classifier's two layers. A plain encoder has none."""
    theirs = hub.read_weights(name)
    for layers in (
        ("bert.pooler.dense", "classifier"),
        ("classifier.dense", "classifier.out_proj"),
    ):
        if all(f"{layer}.weight" in theirs for layer in layers):
            return [
                (_floats(theirs[f"{each}.weight"]), _floats(theirs[f"{each}.bias"]))
                for each in layers
            ]
    return []


def _read_config(name: str) -> dict[str, Any]:
    config = hub.read_config(name)
    if config is None:
        raise InputError(f"{name} holds no model: it has no config.json.")
    if config.get("model_type") not in _MODEL_TYPES:
        raise InputError(
            f"{name} is a {config.get('model_type')} model. "
            "The encoder must be a BERT, a DistilBERT or a RoBERTa."
        )
    if config.get("is_decoder") or config.get("position_embedding_type", "absolute") != "absolute":
        raise InputError(f"{name} is a decoder or has relative positions, unlike a plain BERT.")
    return config


def _rename(theirs: Arrays, kind: str) -> Arrays:
    """Leaves out the pooler, and whatever head the model was trained with."""
    weights = {}
    for key, array in theirs.items():
        key = key.removeprefix(f"{kind}.")
        if key.startswith(("embeddings.", "encoder.", "transformer.")) and not key.endswith("_ids"):
            for pattern, ours in _RENAMES.items():
                key = re.sub(pattern, ours, key)
            weights[key] = _floats(array)
    return weights


def _floats(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32, copy=False)
