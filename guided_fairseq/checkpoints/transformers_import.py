"""Imports an encoder-decoder that transformers saved."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from guided_fairseq.checkpoints import hub
from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Arrays, Checkpoint, check_shapes, shapes_of
from guided_fairseq.checkpoints.families import (
    EMBEDDINGS,
    FAMILIES,
    OUTPUT,
    T5_FEED_FORWARDS,
    Family,
)
from guided_fairseq.checkpoints.sentencepiece_file import LANGUAGES, is_mbart_50
from guided_fairseq.checkpoints.starts import STEERING_STRENGTH, add_guidance, plain_shapes
from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import ACTIVATIONS, TransformerConfig
from guided_fairseq.text.tokenizer import Frame, Frames, Tokenizer
from guided_fairseq.text.vocabularies import BOS, EOS, PAD, Renumbered, WordPieces

logger = logging.getLogger(__name__)

Settings = dict[str, Any]

_T5_WINDOW = 512  # tokens, as in its training
# Told to "summarize:", Flan-T5 writes one free sentence and takes little from the guidance. So its
# guidance gets this instruction and more strength, both chosen on CNN validation articles.
FLAN_GUIDANCE_PREFIX, _FLAN_STRENGTH = "Write highlights for this article:", 0.7
_COUNTS = (
    *("num_beams", "no_repeat_ngram_size"),
    *("min_length", "max_length", "min_new_tokens", "max_new_tokens"),
)
# What transformers' search has and ours lacks, each with the value that turns it off.
_NOT_FOLLOWED = {
    "do_sample": False,
    "repetition_penalty": 1,
    "encoder_no_repeat_ngram_size": 0,
    "num_beam_groups": 1,
    "bad_words_ids": [],
    "suppress_tokens": [],
}
_UNUSED = (
    *("classification_head.", "qa_outputs.", "encoder.version", "decoder.version"),
    "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.",
)


def import_transformer(
    model: str, start: str, tokenizer: Tokenizer | None, language: str | None = None
) -> Checkpoint:
    theirs = _read_config(model)
    model_type = theirs["model_type"]
    config = _config(model, theirs)
    generation = hub.read_settings(model, "generation_config.json") or theirs
    tokenizer = tokenizer or hub.read_tokenizer(model)
    if isinstance(tokenizer.source, WordPieces):
        raise InputError(f"{model} with BERT's kind of vocabulary, WordPiece, is not supported.")
    if language and language not in (codes := _languages(tokenizer)):
        known = f"Use one of {', '.join(codes)}." if codes else "Only an mBART has such codes."
        raise InputError(f"{model} has no language {language}. {known}")
    strength = STEERING_STRENGTH
    if model_type == "bart":
        # The second is an older name, which transformers still reads.
        forces_bos = generation.get("forced_bos_token_id") == BOS
        forces_bos |= bool(generation.get("force_bos_token_to_be_generated"))
        frames = Frames.uniform(config.max_positions, True, forces_bos)
        search = _search(model, generation)
    else:
        task = (theirs.get("task_specific_params") or {}).get("summarization", {})
        generation = {"prefix": theirs.get("prefix")} | generation | task
        is_t5 = config.positions == "relative"
        limit = theirs.get("n_positions", _T5_WINDOW) if is_t5 else config.max_positions
        frames, first = _frames(model, tokenizer, limit, generation, language)
        if model_type == "t5" and config.gated and generation["prefix"] == "summarize: ":
            asked = tuple(tokenizer.source.encode(FLAN_GUIDANCE_PREFIX))
            frames = replace(frames, guidance=replace(frames.guidance, prefix=asked))
            strength = _FLAN_STRENGTH
        config = replace(config, decoder_start=None if first == EOS else first)
        search = _search(model, generation, generation.get("forced_eos_token_id") is not None)
    config, weights = _weights(model, FAMILIES[model_type], config, tokenizer)
    card = Card("guided_bart", config, frames, tokenizer, False, search, model_type=model_type)
    return add_guidance(model, card, weights, start, strength)


def _read_config(model: str) -> Settings:
    config = hub.read_config(model)
    if config is None:
        raise InputError(f"{model} holds no model: no config.json, model.pt or checkpoint_best.pt.")
    if (kind := config.get("model_type")) not in FAMILIES:
        fault = f"is a {kind} model" if kind else "names no model_type in its config.json"
        raise InputError(
            f"{model} {fault}. The types that work are {', '.join(FAMILIES)}. Flan-T5 is a t5."
        )
    return config


def _check_counts(model: str, settings: Settings, names: Iterable[str], least: int) -> None:
    for name in names:
        count = settings.get(name)
        if count is not None and not (isinstance(count, int | float) and count >= least):
            raise InputError(f"The {name} of {model} is {count!r}, not a number from {least} up.")


def _config(model: str, theirs: Settings) -> TransformerConfig:
    family = FAMILIES[theirs["model_type"]]
    sizes = (ours for ours in family.settings if type(getattr(family.config, ours)) is int)
    _check_counts(model, theirs, (family.settings[ours] for ours in sizes), least=1)
    stated = {ours: theirs.get(name) for ours, name in family.settings.items()}
    config = replace(family.config, **{ours: v for ours, v in stated.items() if v is not None})
    if config.positions == "relative":
        kind = theirs.get("feed_forward_proj")
        usual = (kind, False) if kind else (config.activation, config.gated)
        activation, gated = T5_FEED_FORWARDS.get(kind or "", usual)
        # transformers 5 calls every T5 tied, and keeps what that used to imply under a new name.
        is_scaled = theirs.get("scale_decoder_outputs", theirs.get("tie_word_embeddings", True))
        config = replace(
            config,
            decoder_layers=stated["decoder_layers"] or config.encoder_layers,
            max_positions=max(config.max_positions, theirs.get("n_positions", 0)),
            activation=activation,
            gated=gated,
            scale_output=bool(is_scaled) and theirs["model_type"] == "t5",
        )
    if config.activation not in ACTIVATIONS:
        raise InputError(f"{model} uses the unsupported activation {config.activation}.")
    return config


def _languages(tokenizer: Tokenizer) -> dict[str, int]:
    codes = set(LANGUAGES)
    return {symbol: id for id, symbol in enumerate(tokenizer.source.symbols) if symbol in codes}


def _frames(
    model: str, tokenizer: Tokenizer, limit: int, generation: Settings, language: str | None
) -> tuple[Frames, int]:
    """How each stream is wrapped, and the token that the decoder reads first."""
    vocabulary = tokenizer.source
    if not isinstance(vocabulary, Renumbered):
        raise InputError(f"{model} cannot take the tokenizer of another family.")

    def stated(name: str) -> int | None:
        if (id := generation.get(name)) is not None and id not in vocabulary.original_ids:
            raise InputError(f"The {name} of {model} is {id}, which its tokenizer lacks.")
        return None if id is None else vocabulary.original_ids.index(id)

    first, forced = stated("decoder_start_token_id"), stated("forced_bos_token_id")
    prefix = tuple(vocabulary.encode(generation.get("prefix") or ""))
    inputs = Frame(limit, vocabulary.opens_with_bos, prefix)
    if codes := _languages(tokenizer):
        options = hub.tokenizer_options(model)
        source = language or options.get("src_lang") or "en_XX"
        if source not in codes:
            raise InputError(f"The tokenizer of {model} lacks its own language, {source}.")
        if is_mbart_50(options):
            inputs, first = Frame(limit, False, (codes[source], *prefix)), first or EOS
            forced = (
                codes[language] if language else forced or codes.get(options.get("tgt_lang", ""))
            )
        else:
            inputs = Frame(limit, False, prefix, (codes[source],))
            if language or first is None:
                first = codes.get(language or options.get("tgt_lang") or "", codes[source])
    target = Frame(limit, forced == BOS, (forced,) if forced else ())
    return Frames(inputs, inputs, target), PAD if first is None else first


def _search(model: str, generation: Settings, forced_end: bool = True) -> Settings:
    _check_counts(model, generation, _COUNTS, least=0)
    if lost := [
        key for key, off in _NOT_FOLLOWED.items() if generation.get(key) not in (None, off)
    ]:
        logger.warning("%s asks for %s, which this search does not have.", model, ", ".join(lost))
    settings = {
        "beam": generation.get("num_beams") or 1,
        "early_stopping": generation.get("early_stopping") is True,
        "lenpen": generation.get("length_penalty", 1.0),
        "no_repeat_ngram_size": generation.get("no_repeat_ngram_size") or 0,
        # transformers counts the decoder's first input, and in its maximum a forced EOS too.
        "min_len": max((generation.get("min_length") or 0) - 1, 0),
        "max_len": None,
        "forced_end": None if forced_end else False,
    }
    if generation.get("max_length"):
        settings["max_len"] = generation["max_length"] - 1 - forced_end
    # These leave the first input out, and win over the two above.
    if generation.get("min_new_tokens") is not None:
        settings["min_len"] = generation["min_new_tokens"]
    if generation.get("max_new_tokens"):
        settings["max_len"] = generation["max_new_tokens"] - forced_end
    # transformers lets the maximum win, so `max_new_tokens` may lie below `min_length`.
    settings["min_len"] = min(settings["min_len"], settings["max_len"] or settings["min_len"])
    return {name: value for name, value in settings.items() if value is not None}


def _weights(
    model: str, family: Family, config: TransformerConfig, tokenizer: Tokenizer
) -> tuple[TransformerConfig, Arrays]:
    """In our names and the tokenizer's ids. What does not fit is listed by transformers' names."""
    theirs = _used_weights(model, family)
    config = replace(config, tied_output=OUTPUT not in theirs)
    shapes = plain_shapes(config)
    names = {ours: family.weight_name(ours, config) for ours in shapes}
    wanted = {names[ours]: shape for ours, shape in shapes.items()}
    check_shapes(model, wanted, shapes_of(theirs))
    if isinstance(tokenizer.source, Renumbered):
        # T5 rounds its number of embeddings up. The rows that no token has are left out.
        rows = tokenizer.source.original_ids
        if len(rows) > config.vocabulary:
            raise InputError(
                f"{model} has {config.vocabulary} embeddings, but its tokenizer has "
                f"{len(rows)} symbols."
            )
        theirs |= {name: theirs[name][rows] for name in {EMBEDDINGS, OUTPUT} & theirs.keys()}
        config = replace(config, vocabulary=len(rows))
    return config, {ours: theirs[name] for ours, name in names.items()}


def _used_weights(model: str, family: Family) -> Arrays:
    """With the embeddings under one name, and the output projection only if it is another."""
    weights = {
        key.removeprefix(family.prefix): array for key, array in hub.read_weights(model).items()
    }
    copies = (EMBEDDINGS, "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
    tied = [weights.pop(key) for key in copies if key in weights]
    if not all(np.array_equal(array, tied[0]) for array in tied[1:]):
        raise InputError(f"The encoder and the decoder of {model} do not share their embeddings.")
    if OUTPUT in weights and (not tied or np.array_equal(weights[OUTPUT], tied[0])):
        tied.append(weights.pop(OUTPUT))
    if "final_logits_bias" in weights and weights.pop("final_logits_bias").any():
        raise InputError(f"{model} has a final_logits_bias, which is not supported.")
    is_computed = family.config.positions == "sinusoidal"
    unused = _UNUSED + ("encoder.embed_positions.", "decoder.embed_positions.") * is_computed
    kept = {key: array for key, array in weights.items() if not key.startswith(unused)}
    return kept | ({EMBEDDINGS: tied[0]} if tied else {})
