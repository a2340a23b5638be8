"""`--arch guided_bert_abs`"""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from fairseq.models import register_model, register_model_architecture

from guided_fairseq.checkpoints.bert_abs_start import bert_abs_card
from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint
from guided_fairseq.errors import InputError
from guided_fairseq.models.base import GuidedModel, add_flags, given_flags
from guided_fairseq.nn.configs import BertAbsConfig
from guided_fairseq.tasks.origin import DataVocabulary
from guided_fairseq.tasks.two_rates import mark_as_bert

logger = logging.getLogger(__name__)

# fairseq's usual flags, and the fields of BertAbsConfig that they set.
_SIZES = {
    "encoder_embed_dim": "width",
    "encoder_layers": "layers",
    "encoder_attention_heads": "heads",
    "encoder_ffn_embed_dim": "ffn_width",
    "decoder_layers": "decoder_layers",
    "decoder_attention_heads": "new_heads",
    "decoder_ffn_embed_dim": "new_ffn_width",
}
_DROPOUTS = {"dropout": ["new_dropout"], "bert_dropout": ["dropout", "attention_dropout"]}


@register_model("guided_bert_abs")
class GuidedBertAbsModel(GuidedModel):
    family = "guided_bert_abs"

    def __init__(self, card: Card, args: Namespace) -> None:
        super().__init__(card, args)
        mark_as_bert(self.bert)

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        add_flags(parser, _SIZES, int)
        add_flags(parser, _DROPOUTS, float)

    @classmethod
    def new_card(
        cls, args: Namespace, vocabulary: DataVocabulary, guided: bool, origin: Checkpoint | None
    ) -> Card:
        sizes = {_SIZES[flag]: size for flag, size in given_flags(args, _SIZES).items()}
        shares = given_flags(args, _DROPOUTS)
        dropouts = {field: share for flag, share in shares.items() for field in _DROPOUTS[flag]}
        if origin:
            theirs = {field: getattr(origin.card.config, field) for field in sizes}
            if theirs != sizes:
                logger.warning("%s sets the sizes, not the flags: %s", origin.name, theirs)
            return replace(origin.card, config=replace(origin.card.config, **dropouts))
        if vocabulary.source != vocabulary.target:
            raise InputError(
                f"{args.arch} needs one dictionary for both the source and the target."
            )
        config = BertAbsConfig(vocabulary=len(vocabulary.source), **sizes, **dropouts)
        if config.width % config.heads or config.width % config.new_heads:
            raise InputError("--encoder-embed-dim must be a multiple of the attention heads.")
        logger.warning(
            "BERT starts at random. For a pretrained one, run `gsum convert` on it "
            "and pass the model.pt as --finetune-from-model."
        )
        return bert_abs_card(config, vocabulary.new_tokenizer())


register_model_architecture("guided_bert_abs", "guided_bert_abs")(lambda args: None)
