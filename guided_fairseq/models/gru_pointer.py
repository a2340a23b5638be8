"""`--arch gru_pointer`, the bundled headline model."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

import torch
from fairseq.models import register_model, register_model_architecture

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint
from guided_fairseq.errors import InputError
from guided_fairseq.models.base import GuidedModel, given_flags
from guided_fairseq.models.gru_attention import DROPOUTS, SIZES, add_gru_flags
from guided_fairseq.nn.configs import PointerConfig
from guided_fairseq.nn.trail import token_kinds
from guided_fairseq.tasks.origin import DataVocabulary
from guided_fairseq.text.tokenizer import Frames


@register_model("gru_pointer")
class GRUPointerModel(GuidedModel):
    family = "gru_pointer"

    def __init__(self, card: Card, args: Namespace) -> None:
        super().__init__(card, args)
        if card.tokenizer:
            kinds = torch.from_numpy(token_kinds(card.tokenizer.source.symbols))
            self.get_buffer("embedding.kinds")[: len(kinds)] = kinds

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        add_gru_flags(parser)

    @classmethod
    def new_card(
        cls, args: Namespace, vocabulary: DataVocabulary, guided: bool, origin: Checkpoint | None
    ) -> Card:
        dropouts = given_flags(args, DROPOUTS)
        if origin:
            return replace(origin.card, config=replace(origin.card.config, **dropouts))
        if vocabulary.source != vocabulary.target:
            raise InputError("gru_pointer needs one dictionary for both the source and the target.")
        tokens = len(vocabulary.source)
        try:
            config = PointerConfig(tokens, tokens, **given_flags(args, SIZES), **dropouts)
        except ValueError as error:
            raise InputError(str(error)) from None
        frames = Frames.uniform(config.max_positions, input_bos=False, target_bos=False)
        return Card(cls.family, config, frames, None, guided)


register_model_architecture("gru_pointer", "gru_pointer")(lambda args: None)
