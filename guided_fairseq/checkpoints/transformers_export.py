"""Writes a Transformer as the plain model of its family, which transformers loads."""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import tokenizers
from tokenizers.processors import TemplateProcessing

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Arrays, Checkpoint
from guided_fairseq.checkpoints.families import EMBEDDINGS, FAMILIES, OUTPUT, T5_FEED_FORWARDS
from guided_fairseq.checkpoints.sentencepiece_file import LANGUAGES, own_tokenizer
from guided_fairseq.checkpoints.starts import remove_guidance
from guided_fairseq.errors import InputError
from guided_fairseq.nn.placing import sinusoids
from guided_fairseq.text.cleaning import Cleaning
from guided_fairseq.text.vocabularies import (
    BOS,
    EOS,
    PAD,
    BytePairs,
    Renumbered,
    SentencePieces,
    Vocabulary,
    Words,
)

Settings = dict[str, Any]


def export_transformer(checkpoint: Checkpoint, search: Settings, folder: Path) -> list[str]:
    """`search` holds all of the `SearchSettings`. Returns a sentence on each thing that is lost."""
    card = checkpoint.card
    if card.family != "guided_bart":
        raise InputError(f"{checkpoint.name} is a {card.family}, which transformers does not have.")
    assert card.tokenizer is not None
    vocabulary = card.tokenizer.source
    ids = list(range(card.config.vocabulary))  # theirs, for each of ours
    if isinstance(vocabulary, Renumbered):
        ids = vocabulary.original_ids
    tokenizer = _tokenizer(vocabulary, card, ids, checkpoint.name)
    plain, is_exact = remove_guidance(checkpoint)
    tokens = _special_tokens(card, ids)
    files = {
        "config.json": _config(card) | tokens,
        "generation_config.json": _generation(card, search, ids) | tokens,
        "tokenizer_config.json": _tokenizer_options(card, tokenizer),
        "tokenizer.json": json.loads(tokenizer.to_str()),
    }
    for name, content in files.items():
        text = json.dumps(content, indent=2, ensure_ascii=False)
        (folder / name).write_text(text, encoding="utf-8")
    weights = safetensors.numpy.save(_weights(card, plain, ids), {"format": "pt"})
    (folder / "model.safetensors").write_bytes(weights)

    losses = {
        "The guidance encoder and attention are left out, since transformers has no place for "
        "them. What is left is the model with no guidance.": card.takes_guidance,
        "Training has changed two norms of each layer that had to become one, so its summaries "
        "may differ from the unguided ones here.": not is_exact,
        f'Start each input with "{_prefix(card)}", which its tokenizer does not add.': _prefix(
            card
        ),
        "Its tokenizer no longer cleans the text first.": card.tokenizer.cleaning != Cleaning(),
        "transformers has no unkpen, gnmt length penalty or blocking of whole words.": (
            search["unkpen"] or search["length_penalty"] != "power" or search["block_whole_words"]
        ),
    }
    return [loss for loss, is_lost in losses.items() if is_lost]


def _prefix(card: Card) -> str:
    assert card.tokenizer is not None
    task = card.tokenizer.source.decode(card.frames.source.prefix)
    return task and f"{task} "


def _is_tied(card: Card) -> bool:
    """To transformers 4, a tied T5 is one whose output is scaled."""
    is_t5 = card.config.positions == "relative"
    return card.config.scale_output if is_t5 else card.config.tied_output


def _config(card: Card) -> Settings:
    config, family = card.config, FAMILIES[card.model_type]
    theirs = {name: getattr(config, ours) for ours, name in reversed(family.settings.items())}
    if config.positions == "relative":
        kinds = {each: kind for kind, each in T5_FEED_FORWARDS.items()}
        theirs["feed_forward_proj"] = kinds.get(
            (config.activation, config.gated), config.activation
        )
        theirs["n_positions"] = card.frames.source.limit
    if prefix := _prefix(card):
        theirs["task_specific_params"] = {"summarization": {"prefix": prefix}}
    return theirs | {
        "model_type": card.model_type,
        "architectures": [family.architecture],
        "is_encoder_decoder": True,
        "tie_word_embeddings": _is_tied(card),
    }


def _special_tokens(card: Card, ids: list[int]) -> Settings:
    start = card.config.decoder_start
    return {
        "pad_token_id": ids[PAD],
        "eos_token_id": ids[EOS],
        "decoder_start_token_id": ids[EOS if start is None else start],
    }


def _generation(card: Card, search: Settings, ids: list[int]) -> Settings:
    longest = min(search["max_len"], card.config.max_positions - 1)
    settings = {
        "num_beams": search["beam"],
        "no_repeat_ngram_size": search["no_repeat_ngram_size"],
        "min_length": search["min_len"] + 1,
        "max_length": longest + 1 + search["forced_end"],
        "forced_eos_token_id": ids[EOS] if search["forced_end"] else None,
        "forced_bos_token_id": next((ids[id] for id in card.frames.target.opening), None),
    }
    if search["beam"] > 1:  # with one beam, transformers warns of these
        settings |= {"length_penalty": search["lenpen"], "early_stopping": search["early_stopping"]}
    return settings


def _weights(card: Card, plain: Arrays, ids: list[int]) -> Arrays:
    config, family = card.config, FAMILIES[card.model_type]
    theirs = {family.weight_name(ours, config): array for ours, array in plain.items()}
    if not _is_tied(card):
        theirs.setdefault(OUTPUT, theirs[EMBEDDINGS])
    for name in {EMBEDDINGS, OUTPUT} & theirs.keys():
        theirs[name] = theirs[name][np.argsort(ids)]
    for stack in ("encoder", "decoder"):
        if family.prefix and not _is_tied(card):
            theirs[f"{stack}.embed_tokens.weight"] = theirs[EMBEDDINGS]
        if config.positions == "sinusoidal":
            table = sinusoids(np.arange(config.max_positions), config.width, False, np)
            theirs[f"{stack}.embed_positions.weight"] = table
    return {
        name if name == OUTPUT else family.prefix + name: np.ascontiguousarray(array, np.float32)
        for name, array in theirs.items()
    }


def _tokenizer(vocabulary: Vocabulary, card: Card, ids: list[int], name: str) -> Any:
    """It wraps a text as the source is wrapped here, but for a task's prefix, which is text."""
    if isinstance(vocabulary, BytePairs | Renumbered):
        tokenizer = tokenizers.Tokenizer.from_str(vocabulary.stored)
    elif isinstance(vocabulary, SentencePieces):
        tokenizer = own_tokenizer(base64.b64decode(vocabulary.stored), vocabulary.symbols)
    elif isinstance(vocabulary, Words):
        words = {word: id for id, word in enumerate(vocabulary.symbols)}
        tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "<unk>"))
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    else:
        raise InputError(f"The vocabulary of {name} is BERT's, which no such model has.")
    frame, symbols = card.frames.source, vocabulary.symbols
    opening = [id for id in frame.opening if id == BOS or symbols[id] in LANGUAGES]
    before, after = (
        {symbols[id]: ids[id] for id in side} for side in (opening, (EOS, *frame.suffix))
    )
    tokenizer.post_processor = TemplateProcessing(
        [*before, "$A", *after], special_tokens=[*(before | after).items()]
    )
    return tokenizer


def _tokenizer_options(card: Card, tokenizer: tokenizers.Tokenizer) -> Settings:
    assert card.tokenizer is not None
    special = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    options: Settings = {
        role: symbol
        for role, symbol in special.items()
        if tokenizer.token_to_id(symbol) is not None
    }
    options |= {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "attention_mask"],
        "model_max_length": card.frames.source.limit,
        "clean_up_tokenization_spaces": card.tokenizer.tidies_spaces,
    }
    if codes := [token for token in tokenizer.encode("").tokens if token in LANGUAGES]:
        is_first = bool(card.frames.source.suffix)
        options["tokenizer_class"] = "MBartTokenizer" if is_first else "MBart50Tokenizer"
        options["src_lang"] = codes[0]
    return options
