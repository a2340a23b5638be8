"""`--arch gru_attention`, the headline paper's model, and `gru_copy`, which copies."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from fairseq.models import register_model, register_model_architecture

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint
from guided_fairseq.errors import InputError
from guided_fairseq.models.base import GuidedModel, add_flags, given_flags
from guided_fairseq.nn.gru import PRESETS
from guided_fairseq.tasks.origin import DataVocabulary
from guided_fairseq.text.tokenizer import Frames

_ARCHITECTURES = {"gru_attention": PRESETS["paper"], "gru_copy": PRESETS["copying"]}
SIZES = ("embedding_size", "encoder_layers", "encoder_units", "attention_size")
DROPOUTS = ("dropout", "recurrent_dropout", "token_dropout")


def add_gru_flags(parser: ArgumentParser) -> None:
    add_flags(parser, SIZES, int)
    add_flags(parser, DROPOUTS, float)


@register_model("gru_attention")
class GRUAttentionModel(GuidedModel):
    family = "gru_attention"

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        add_gru_flags(parser)
        parser.add_argument(
            "--exact-masks",
            action="store_true",
            help="a recurrent dropout mask for each sequence, as in the paper (slower)",
        )
        parser.add_argument(
            "--rich-encoder",
            action="store_true",
            help="residual encoder layers, and a mark on the tokens that an article repeats",
        )

    @classmethod
    def new_card(
        cls, args: Namespace, vocabulary: DataVocabulary, guided: bool, origin: Checkpoint | None
    ) -> Card:
        dropouts = given_flags(args, [*DROPOUTS, "exact_masks"])
        if origin:
            if guided and not origin.card.config.guided:
                raise InputError(f"{origin.name} has no guidance attention. Pass --no-guidance.")
            return replace(origin.card, config=replace(origin.card.config, **dropouts))
        preset = _ARCHITECTURES[args.arch]
        if preset.copying and vocabulary.source != vocabulary.target:
            raise InputError(
                f"{args.arch} needs one dictionary for both the source and the target."
            )
        config = replace(
            preset,
            source_vocabulary=len(vocabulary.source),
            target_vocabulary=len(vocabulary.target),
            guided=guided,
            **given_flags(args, [*SIZES, "rich_encoder"]),
            **dropouts,
        )
        frames = Frames.uniform(config.max_positions, input_bos=False, target_bos=False)
        return Card(cls.family, config, frames, None, guided)


for _name in _ARCHITECTURES:
    register_model_architecture("gru_attention", _name)(lambda args: None)
