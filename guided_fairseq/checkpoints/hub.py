"""Finds the files of a Hugging Face model, in a folder or on the hub."""

import json
from pathlib import Path
from typing import Any

import huggingface_hub
import safetensors.torch
import tokenizers
from huggingface_hub import errors
from tokenizers.models import WordPiece

from guided_fairseq.checkpoints.checkpoint import Weights
from guided_fairseq.checkpoints.unpickling import read_torch_file
from guided_fairseq.errors import InputError
from guided_fairseq.files.records import read_text
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import SPECIAL_SYMBOLS, BytePairs, Vocabulary, WordPieces


def find_file(model: str, file: str) -> Path | None:
    """None if the model exists but has no such file."""
    if Path(model).is_dir():
        return Path(model, file) if Path(model, file).is_file() else None
    try:
        return Path(huggingface_hub.hf_hub_download(model, file))
    except errors.LocalEntryNotFoundError:
        if file != "config.json":
            return None
    except errors.EntryNotFoundError:
        return None
    except (errors.HFValidationError, errors.HfHubHTTPError):
        pass
    raise InputError(
        f"Cannot find the model {model!r}: it is no file or folder here, and the Hugging Face hub "
        "does not have it or is out of reach. Check the name."
    )


def read_json(model: str, file: str) -> dict[str, Any] | None:
    path = find_file(model, file)
    try:
        return json.loads(read_text(path)) if path else None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON.") from None


def read_weights(model: str) -> Weights:
    for file in ("model.safetensors", "pytorch_model.bin"):
        if path := find_file(model, file):
            return _read_shard(path)
        if index := read_json(model, f"{file}.index.json"):
            shards = {name: find_file(model, name) for name in set(index["weight_map"].values())}
            if absent := [name for name, path in shards.items() if path is None]:
                raise InputError(f"{model} lacks {', '.join(sorted(absent))}.")
            parts = (_read_shard(path) for path in shards.values() if path)
            return {key: tensor for part in parts for key, tensor in part.items()}
    raise InputError(f"{model} has no model.safetensors or pytorch_model.bin.")


def _read_shard(path: Path) -> Weights:
    if path.suffix != ".safetensors":
        return read_torch_file(path)
    try:
        return safetensors.torch.load_file(path)
    except safetensors.SafetensorError:
        raise InputError(f"{path} is damaged or cut short.") from None


def read_tokenizer(model: str) -> Tokenizer:
    stored = _tokenizer_json(model)
    try:
        is_bert = isinstance(tokenizers.Tokenizer.from_str(stored).model, WordPiece)
    except Exception as error:  # the library raises nothing narrower
        raise InputError(f"The tokenizer.json of {model} is damaged: {error}.") from None
    vocabulary: Vocabulary = WordPieces(stored) if is_bert else BytePairs(stored)
    if tuple(vocabulary.symbols[:4]) != SPECIAL_SYMBOLS:
        raise InputError(f"The vocabulary of {model} does not start as BART's: {SPECIAL_SYMBOLS}.")
    return Tokenizer(vocabulary, vocabulary)


def _tokenizer_json(model: str) -> str:
    if path := find_file(model, "tokenizer.json"):
        return read_text(path)
    if (vocab := find_file(model, "vocab.json")) and (merges := find_file(model, "merges.txt")):
        pairs = tokenizers.ByteLevelBPETokenizer(str(vocab), str(merges))
        pairs.add_special_tokens([*SPECIAL_SYMBOLS, "<mask>"])
        return pairs.to_str()
    if vocab := find_file(model, "vocab.txt"):
        pieces = read_text(vocab).removesuffix("\n").split("\n")
        if absent := [symbol for symbol in WordPieces.SPECIAL if symbol not in pieces]:
            raise InputError(f"{vocab} lacks BERT's {', '.join(absent)}.")
        options = read_json(model, "tokenizer_config.json") or {}
        return tokenizers.BertWordPieceTokenizer(
            {piece: id for id, piece in enumerate(pieces)},
            lowercase=options.get("do_lower_case", True),
            strip_accents=options.get("strip_accents"),
            handle_chinese_chars=options.get("tokenize_chinese_chars", True),
        ).to_str()
    raise InputError(f"{model} has no tokenizer.json, vocab.txt, nor vocab.json and merges.txt.")
