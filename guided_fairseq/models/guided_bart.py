"""`--arch guided_bart_large`, `guided_bart_base` and `guided_bart_tiny`.

`--arch guided_transformer` is for a converted model of any family, which brings its own sizes.
"""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

import torch
from fairseq.models import register_model, register_model_architecture

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint, Weights
from guided_fairseq.checkpoints.fairseq_file import SIZE_FLAGS, is_guided, plain_bart_weights
from guided_fairseq.checkpoints.starts import STARTS, add_guidance
from guided_fairseq.errors import InputError
from guided_fairseq.models.base import GuidedModel, add_flags, given_flags
from guided_fairseq.nn.tensors import arrays_of, tensors_of
from guided_fairseq.nn.transformer import PRESETS, GuidedTransformer
from guided_fairseq.tasks.origin import DataVocabulary
from guided_fairseq.text.tokenizer import Frames

logger = logging.getLogger(__name__)

_ANY_FAMILY = "guided_transformer"
_DROPOUTS = ("dropout", "attention_dropout", "activation_dropout")
# fairseq's BART recipes and the GSum authors' pass these.
_ALWAYS_ON = (
    "--layernorm-embedding",
    "--share-all-embeddings",
    "--share-decoder-input-output-embed",
)
_EMBEDDINGS = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


@register_model("guided_bart")
class GuidedBart(GuidedModel):
    family = "guided_bart"
    network: GuidedTransformer

    def __init__(self, card: Card, args: Namespace) -> None:
        super().__init__(card, args)
        self._start = getattr(args, "guidance_start", "steering")

        if not (card.takes_guidance or card.config.pre_norm):
            # The guidance's norm follows this one and learns for both, so the model stays a BART.
            # They are not frozen, since a stored optimizer expects its number of parameters.
            for layer in self.network.decoder:
                for parameter in layer.self_attn_layer_norm.parameters():
                    parameter.register_hook(torch.zeros_like)

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        add_flags(parser, SIZE_FLAGS, int)
        add_flags(parser, _DROPOUTS, float)
        for flag in _ALWAYS_ON:
            parser.add_argument(flag, action="store_true", help="always on")
        parser.add_argument(
            "--guidance-start",
            choices=STARTS,
            help="how to add guidance when the starting checkpoint is a plain fairseq BART",
        )

    @classmethod
    def new_card(
        cls, args: Namespace, vocabulary: DataVocabulary, guided: bool, origin: Checkpoint | None
    ) -> Card:
        sizes = {SIZE_FLAGS[flag]: size for flag, size in given_flags(args, SIZE_FLAGS).items()}
        dropouts = given_flags(args, _DROPOUTS)
        preset = PRESETS.get(args.arch, PRESETS["guided_bart_large"])
        config = replace(preset, vocabulary=len(vocabulary.source), **sizes, **dropouts)
        if origin:
            theirs = {field: getattr(origin.card.config, field) for field in SIZE_FLAGS.values()}
            if (sizes or args.arch in PRESETS) and replace(config, **theirs) != config:
                logger.warning("%s sets the sizes, not the flags: %s", origin.name, theirs)
            return replace(origin.card, config=replace(origin.card.config, **dropouts))
        if args.arch == _ANY_FAMILY:
            raise InputError(
                f"--arch {_ANY_FAMILY} needs --finetune-from-model, with the model.pt that "
                "`gsum convert` writes."
            )
        if vocabulary.source != vocabulary.target:
            raise InputError(
                f"{args.arch} needs one dictionary for both the source and the target."
            )
        if config.width % config.encoder_heads or config.width % config.decoder_heads:
            raise InputError("--encoder-embed-dim must be a multiple of the attention heads.")
        frames = Frames.uniform(config.max_positions, input_bos=True, target_bos=True)
        return Card(cls.family, config, frames, None, guided)

    def load_state_dict(self, weights: Weights, strict: bool = True, **options: Any) -> Any:
        weights = plain_bart_weights(weights)
        if not is_guided(weights):
            config = replace(self.card.config, vocabulary=len(weights[_EMBEDDINGS[0]]))
            card = replace(self.card, config=config)
            guided = add_guidance("The checkpoint", card, arrays_of(weights), self._start)
            weights = tensors_of(guided.weights)
        # A pretrained BART has a last embedding, for <mask>, that the dictionary lacks.
        trimmed = {key: weights[key][: self.card.config.vocabulary] for key in _EMBEDDINGS}
        return super().load_state_dict(weights | trimmed, strict, **options)


# A converted checkpoint names only the family as its architecture.
for _name in (GuidedBart.family, _ANY_FAMILY, *PRESETS):
    register_model_architecture("guided_bart", _name)(lambda args: None)
