"""Reads and writes fairseq's checkpoint files, without fairseq."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from guided_fairseq.checkpoints.card import CARD_KEY, Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint, Weights
from guided_fairseq.checkpoints.extractor_file import ExtractorCard
from guided_fairseq.checkpoints.plain_file import PLAIN_KEY
from guided_fairseq.checkpoints.starts import add_guidance
from guided_fairseq.checkpoints.unpickling import read_torch_file, write_torch_file
from guided_fairseq.checkpoints.word_ext_card import WordExtCard
from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import ACTIVATIONS, POSITION_OFFSET, PointerConfig, TransformerConfig
from guided_fairseq.nn.low_rank import factors_in, merged
from guided_fairseq.nn.tensors import arrays_of, as_array, tensors_of
from guided_fairseq.text.tokenizer import Frames

# fairseq's usual flags, and the fields of TransformerConfig that they set.
SIZE_FLAGS = {
    "encoder_embed_dim": "width",
    "encoder_layers": "encoder_layers",
    "decoder_layers": "decoder_layers",
    "encoder_attention_heads": "encoder_heads",
    "decoder_attention_heads": "decoder_heads",
    "encoder_ffn_embed_dim": "encoder_ffn_width",
    "decoder_ffn_embed_dim": "decoder_ffn_width",
}
# fairseq's CNN/DM settings. Its checkpoints do not store any.
_BART_SEARCH = {"beam": 4, "lenpen": 2.0, "min_len": 55, "max_len": 140, "early_stopping": True}


def write_fairseq_file(checkpoint: Checkpoint, path: Path) -> None:
    """A file that every fairseq command opens, as though training had stopped at update 0."""
    args = Namespace(
        arch=checkpoint.card.family,
        task="guided_summarization",
        data="",
        criterion="cross_entropy",
        sentence_avg=False,
    )
    history = {
        "criterion_name": "CrossEntropyCriterion",
        "optimizer_name": "FairseqAdam",
        "lr_scheduler_state": {"best": None},
        "num_updates": 0,
    }
    content: dict[str, Any] = {
        "args": args,
        "model": tensors_of(checkpoint.weights),
        "task_state": {CARD_KEY: checkpoint.card.to_dict()},
        "optimizer_history": [history],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    mark = {PLAIN_KEY: True} if isinstance(checkpoint.card.config, PointerConfig) else {}
    write_torch_file(mark | content, path)


def read_fairseq_file(path: Path, start: str, with_optimizer: bool = False) -> Checkpoint:
    """Ours or the GSum authors' as it is, or a plain BART with guidance weights added by `start`.

    `with_optimizer` says that fairseq is about to restore the file's optimizer too.
    """
    content = read_torch_file(path)
    try:
        if stored := (content.get("task_state") or {}).get(CARD_KEY):
            card, weights = Card.from_dict(stored, str(path)), content["model"]
            factors = {
                key: (as_array(up), as_array(down))
                for key, (up, down) in factors_in(weights).items()
            }
            return Checkpoint(str(path), card, arrays_of(merged(weights)), factors=factors)
        if {ExtractorCard.key, WordExtCard.key} & {*(content.get("task_state") or {})}:
            raise InputError(
                f"{path} picks sentences, and writes no text. Name it with --guidance-model."
            )
        weights = plain_bart_weights(content["model"])
        flags = content.get("args") or content["cfg"]["model"]
        flags = flags if isinstance(flags, dict) else vars(flags)
        config = _bart_config(weights, flags, path)
        theirs = authors_card(flags, config.vocabulary) if is_guided(weights) else None
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not a fairseq BART or a guided-fairseq checkpoint ({error!r})."
        ) from None
    # An optimizer knows parameters by their order, and each toolkit has its own.
    if with_optimizer and content.get("last_optimizer_state"):
        raise InputError(
            f"{path} holds another toolkit's optimizer, which cannot be resumed here. "
            "Add --reset-optimizer, or name it with --finetune-from-model and use a new --save-dir."
        )
    if theirs:
        return Checkpoint(str(path), theirs, arrays_of(weights))
    return add_guidance(str(path), _bart_card(config), arrays_of(weights), start)


def _bart_card(config: TransformerConfig) -> Card:
    frames = Frames.uniform(config.max_positions, input_bos=True, target_bos=True)
    return Card("guided_bart", config, frames, None, False, _BART_SEARCH)


def authors_card(flags: dict[str, Any], vocabulary: int) -> Card:
    """For a checkpoint of neulab/guided_summarization, from the flags that it stores."""
    config = TransformerConfig(
        vocabulary=vocabulary,
        max_positions=flags["max_source_positions"],
        activation=flags["activation_fn"],
        scale_embedding=not flags["no_scale_embedding"],
        **{field: flags[flag] for flag, field in SIZE_FLAGS.items()},
    )
    # The file does not say what guided it. The authors' own BART had sentences.
    return replace(_bart_card(config), takes_guidance=True, trained_on=("sentences",))


def is_guided(weights: Weights) -> bool:
    return any("z_encoder_attn" in key for key in weights)


def plain_bart_weights(weights: Weights) -> Weights:
    """Without what only fairseq's own classes keep."""
    unused = ("encoder.version", "decoder.version", "classification_heads.")
    kept = {key: tensor for key, tensor in weights.items() if not key.startswith(unused)}
    projection = kept.get("decoder.output_projection.weight")
    if projection is not None and projection.equal(kept["decoder.embed_tokens.weight"]):
        del kept["decoder.output_projection.weight"]
    # Before version 0.9, fairseq kept the three projections of an attention in one tensor.
    for key in [key for key in kept if ".in_proj_" in key]:
        for letter, part in zip("qkv", kept.pop(key).chunk(3), strict=True):
            kept[key.replace("in_proj_", f"{letter}_proj.")] = part
    return kept


def _bart_config(weights: Weights, flags: dict[str, Any], path: Path) -> TransformerConfig:
    activation = flags.get("activation_fn", "gelu")
    if (
        activation not in ACTIVATIONS
        or flags.get("encoder_normalize_before")
        or flags.get("decoder_normalize_before")
        or not weights["encoder.embed_tokens.weight"].equal(weights["decoder.embed_tokens.weight"])
    ):
        raise InputError(f"{path} is a Transformer, but not BART's kind (post-norm, tied, GELU).")

    def depth(stack: str) -> int:
        return sum(key.startswith(stack) and key.endswith(".fc1.weight") for key in weights)

    vocabulary, width = weights["encoder.embed_tokens.weight"].shape
    return TransformerConfig(
        vocabulary=vocabulary,
        width=width,
        encoder_layers=depth("encoder"),
        decoder_layers=depth("decoder"),
        encoder_heads=flags["encoder_attention_heads"],
        decoder_heads=flags["decoder_attention_heads"],
        encoder_ffn_width=len(weights["encoder.layers.0.fc1.bias"]),
        decoder_ffn_width=len(weights["decoder.layers.0.fc1.bias"]),
        max_positions=len(weights["encoder.embed_positions.weight"]) - POSITION_OFFSET,
        activation=activation,
        scale_embedding=not flags.get("no_scale_embedding", True),
    )
