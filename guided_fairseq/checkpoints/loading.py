"""Opens whatever a user names as a model or a tokenizer."""

from dataclasses import replace
from pathlib import Path

from guided_fairseq.checkpoints import hub
from guided_fairseq.checkpoints.adapter import Adapter
from guided_fairseq.checkpoints.checkpoint import Checkpoint
from guided_fairseq.checkpoints.places import checkpoint_file
from guided_fairseq.checkpoints.plain_file import read_plain_file
from guided_fairseq.checkpoints.transformers_bert import is_bert
from guided_fairseq.checkpoints.transformers_import import import_transformer
from guided_fairseq.errors import InputError
from guided_fairseq.files import data_folder
from guided_fairseq.runtime.torch_extra import require_torch
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import SentencePieces

BART_VOCABULARY = 50264


def bart_tokenizer() -> Tokenizer:
    """Every English BART has this vocabulary, with or without a last <mask>."""
    return hub.read_bart_or_bert_tokenizer("facebook/bart-base")


def is_encoder(name: str) -> bool:
    """Whether `name` is a pretrained BERT or one of its kin, or an extractor that holds one."""
    return bool(_extractor_tokenizer(path)) if (path := checkpoint_file(name)) else is_bert(name)


def load_checkpoint(
    name: str | Path,
    start: str = "steering",
    tokenizer: Tokenizer | None = None,
    language: str | None = None,
) -> Checkpoint:
    """A checkpoint file, a folder or a hub name. `start` applies only to a plain model.

    `language` is the code for an mBART that transformers saved, in place of its own.
    """
    path = checkpoint_file(str(name))
    if path is None:
        if is_bert(str(name)):
            raise InputError(
                f"{name} is an encoder, and writes no text. To build a summarizer on it, run "
                "`gsum convert`, and train that with --arch guided_bert_abs."
            )
        checkpoint = import_transformer(str(name), start, tokenizer, language)
    elif language:
        raise InputError(f"{name} has been converted, so its language is set.")
    elif adapter := Adapter.read(path):
        checkpoint = adapter.on(load_base(adapter.base, adapter.card.tokenizer), str(path))
    elif plain := read_plain_file(path):
        checkpoint = plain
    else:
        require_torch(f"The checkpoint {name}")
        from guided_fairseq.checkpoints.fairseq_file import read_fairseq_file

        checkpoint = read_fairseq_file(path, start)
    card = checkpoint.card
    tokenizer = tokenizer or card.tokenizer
    if tokenizer is None:
        if card.config.source_vocabulary not in (BART_VOCABULARY, BART_VOCABULARY + 1):
            raise InputError(
                f"{name} does not have BART's vocabulary, and names no other. "
                "Give it one with `gsum convert --tokenizer`."
            )
        tokenizer = bart_tokenizer()
    if len(tokenizer.source.symbols) > card.config.source_vocabulary:
        raise InputError(
            f"{name} has {card.config.source_vocabulary} embeddings, but the tokenizer has "
            f"{len(tokenizer.source.symbols)} symbols."
        )
    return replace(checkpoint, card=replace(card, tokenizer=tokenizer))


def load_base(name: str, tokenizer: Tokenizer | None) -> Checkpoint:
    """The model that an adapter is added to."""
    if (path := checkpoint_file(name)) and Adapter.read(path):
        raise InputError(f"{name} is an adapter, and cannot be the base of another.")
    return load_checkpoint(name, tokenizer=tokenizer)


def load_tokenizer(name: str) -> Tokenizer:
    """A SentencePiece `.model` file, or the tokenizer of any model or prepared folder."""
    if manifest := data_folder.read_manifest(Path(name)):
        return manifest.tokenizer
    if name.endswith(".model"):
        try:
            pieces = SentencePieces.from_model(Path(name).read_bytes())
        except RuntimeError:
            raise InputError(f"{name} is not a SentencePiece model.") from None
        return Tokenizer(pieces, pieces)
    if (path := checkpoint_file(name)) is None:
        return hub.read_tokenizer(name).marking_sentences()
    if own := _extractor_tokenizer(path):
        return own.marking_sentences()
    tokenizer = load_checkpoint(name).card.tokenizer
    assert tokenizer is not None
    return tokenizer


def _extractor_tokenizer(path: Path) -> Tokenizer | None:
    """None for a checkpoint of another kind."""
    require_torch(f"The checkpoint {path}")
    from guided_fairseq.checkpoints.extractor_file import ExtractorCard, read_extraction

    card, _ = read_extraction(path)
    return card.tokenizer if isinstance(card, ExtractorCard) else None
