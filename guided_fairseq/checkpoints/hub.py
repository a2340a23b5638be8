"""Reads the settings, weights and tokenizer of a Hugging Face model."""

import json
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers.models import WordPiece

from guided_fairseq.checkpoints.array_files import read_safetensors
from guided_fairseq.checkpoints.checkpoint import Arrays
from guided_fairseq.checkpoints.downloads import find_file, find_optional_file
from guided_fairseq.checkpoints.families import FAMILIES
from guided_fairseq.checkpoints.sentencepiece_file import family_tokenizer
from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import read_text
from guided_fairseq.runtime.torch_extra import require_torch
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import (
    SPECIAL_SYMBOLS,
    BytePairs,
    Renumbered,
    Vocabulary,
    WordPieces,
)

_WEIGHT_FILES = [
    name
    for whole in ("model.safetensors", "pytorch_model.bin")
    for name in (whole, f"{whole}.index.json")
]


def read_config(model: str) -> dict[str, Any] | None:
    return _read_json(find_file(model, "config.json"))


def read_settings(model: str, file: str) -> dict[str, Any] | None:
    """Of a file that a model need not have."""
    return _read_json(find_optional_file(model, file))


def _read_json(path: Path | None) -> dict[str, Any] | None:
    try:
        settings = json.loads(read_text(path)) if path else None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON.") from None
    if path and not (isinstance(settings, dict) and type(settings.get("model_type", "")) is str):
        raise InputError(f"{path} does not hold a model's settings.")
    return settings


def read_weights(model: str) -> Arrays:
    path = find_file(model, *_WEIGHT_FILES)
    if path is None:
        raise InputError(f"{model} has no model.safetensors or pytorch_model.bin.")
    if path.suffix != ".json":
        return _read_shard(path)
    names = sorted(set((_read_json(path) or {})["weight_map"].values()))
    shards = {name: find_file(model, name) for name in names}
    if absent := [name for name, shard in shards.items() if shard is None]:
        raise InputError(f"{model} lacks {', '.join(absent)}.")
    parts = (_read_shard(shard) for shard in shards.values() if shard)
    return {key: array for part in parts for key, array in part.items()}


def _read_shard(path: Path) -> Arrays:
    if path.suffix == ".safetensors":
        return read_safetensors(path)
    require_torch(f"{path}, which is not a safetensors file,")
    from guided_fairseq.checkpoints.unpickling import read_torch_file
    from guided_fairseq.nn.tensors import arrays_of

    try:
        return arrays_of(read_torch_file(path))
    except (AttributeError, TypeError):
        raise InputError(f"{path} holds something other than a model's weights.") from None


def read_tokenizer(model: str) -> Tokenizer:
    model_type = (read_config(model) or {}).get("model_type", "bart")
    if model_type == "bart" or model_type not in FAMILIES:
        return read_bart_or_bert_tokenizer(model)
    options = tokenizer_options(model)
    stored = _pieces_json(model, model_type, options)
    _parsed(stored, model)
    pieces, tidies = Renumbered(stored), bool(options.get("clean_up_tokenization_spaces"))
    return Tokenizer(pieces, pieces, tidies_spaces=tidies)


def read_bart_or_bert_tokenizer(model: str) -> Tokenizer:
    stored = _tokenizer_json(model)
    is_bert = isinstance(_parsed(stored, model).model, WordPiece)
    vocabulary: Vocabulary = WordPieces(stored) if is_bert else BytePairs(stored)
    if tuple(vocabulary.symbols[:4]) != SPECIAL_SYMBOLS:
        raise InputError(f"The vocabulary of {model} does not start as BART's: {SPECIAL_SYMBOLS}.")
    return Tokenizer(vocabulary, vocabulary)


def _parsed(stored: str, model: str) -> tokenizers.Tokenizer:
    try:
        return tokenizers.Tokenizer.from_str(stored)
    except Exception as error:  # the library raises nothing narrower
        raise InputError(f"The tokenizer.json of {model} is damaged: {error}.") from None


def tokenizer_options(model: str) -> dict[str, Any]:
    named = {"tokenizer_class": (read_config(model) or {}).get("tokenizer_class")}
    return named | (read_settings(model, "tokenizer_config.json") or {})


def _pieces_json(model: str, model_type: str, options: dict[str, Any]) -> str:
    file = find_file(model, "tokenizer.json", "spiece.model", "sentencepiece.bpe.model")
    if file is None:
        raise InputError(f"{model} has no tokenizer.json, spiece.model or sentencepiece.bpe.model.")
    if file.name == "tokenizer.json":
        return read_text(file)
    return family_tokenizer(file, model_type, options).to_str()


def _tokenizer_json(model: str) -> str:
    vocab = find_file(model, "tokenizer.json", "vocab.json", "vocab.txt")
    if vocab and vocab.name == "tokenizer.json":
        return read_text(vocab)
    if vocab and vocab.name == "vocab.json" and (merges := find_file(model, "merges.txt")):
        pairs = tokenizers.ByteLevelBPETokenizer(str(vocab), str(merges))
        pairs.add_special_tokens([*SPECIAL_SYMBOLS, "<mask>"])
        return pairs.to_str()
    if vocab and vocab.name == "vocab.txt":
        pieces = read_text(vocab).removesuffix("\n").split("\n")
        if absent := [symbol for symbol in WordPieces.SPECIAL if symbol not in pieces]:
            raise InputError(f"{vocab} lacks BERT's {', '.join(absent)}.")
        options = read_settings(model, "tokenizer_config.json") or {}
        return tokenizers.BertWordPieceTokenizer(
            {piece: id for id, piece in enumerate(pieces)},
            lowercase=options.get("do_lower_case", True),
            strip_accents=options.get("strip_accents"),
            handle_chinese_chars=options.get("tokenize_chinese_chars", True),
        ).to_str()
    raise InputError(f"{model} has no tokenizer.json, vocab.txt, nor vocab.json and merges.txt.")
