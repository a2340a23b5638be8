"""`--arch bert_ext` and `--arch match_sum`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from guided_fairseq.checkpoints.checkpoint import Weights
from guided_fairseq.checkpoints.extractor_file import ExtractorCard, checkpoint_file, read_extractor
from guided_fairseq.checkpoints.transformers_bert import import_bert
from guided_fairseq.errors import InputError
from guided_fairseq.guidance.greedy import greedy_selection
from guided_fairseq.metrics.rouge import mean_rouge
from guided_fairseq.models.base import add_flags, given_flags
from guided_fairseq.nn.extractors import POOLINGS, ExtractorConfig, ranking_loss
from guided_fairseq.nn.tensors import tensors_of
from guided_fairseq.predictors.selection import Extractor, Matcher
from guided_fairseq.text.rows import Row
from guided_fairseq.text.words import words

_SENTENCE_SIZES = ("sentence_layers", "sentence_heads", "sentence_ffn_width")


def _counts(text: str) -> tuple[int, ...]:
    counts = text.replace(",", " ").split()
    if not counts or not all(count.isdecimal() and int(count) for count in counts):
        raise InputError(f"--sentences takes counts of 1 or more, such as 3 or 2,3, not {text!r}.")
    return tuple(map(int, counts))


class ExtractorModel(BaseFairseqModel):
    """`forward` gives the summed loss of some rows, and the summed ROUGE of their selections."""

    def __init__(self, card: ExtractorCard, args: Namespace, lang: str) -> None:
        super().__init__()
        self.card = card
        self._lang = lang
        for name, network in card.new_networks().items():
            self.add_module(name, network)

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        parser.add_argument(
            "--pretrained-encoder",
            metavar="NAME",
            help="a BERT, DistilBERT or RoBERTa (default: google-bert/bert-base-uncased)",
        )
        parser.add_argument("--max-source-positions", type=int, metavar="N", help="tokens to read")
        parser.add_argument(
            "--frozen-layers",
            type=int,
            metavar="N",
            help="do not train the embeddings, nor the encoder's lowest N layers",
        )
        parser.add_argument(
            "--pooling", choices=POOLINGS, help="a text's vector (default: first, as in the papers)"
        )
        parser.add_argument(
            "--sentences",
            metavar="N[,N]",
            help="in a selection (default: 3 for bert_ext, 2,3 for match_sum)",
        )
        add_flags(parser, ["dropout"], float)

    @classmethod
    def new_card(cls, args: Namespace, card: ExtractorCard) -> tuple[ExtractorCard, Weights]:
        """Completes `card` from the flags. The weights are those that the model is handed."""
        raise NotImplementedError

    @classmethod
    def untrained(cls, args: Namespace, lang: str, rows: Callable[[], list[Row]]) -> Self:
        encoder, weights, tokenizer = import_bert(args.pretrained_encoder)
        if args.dropout is not None:
            encoder = replace(encoder, dropout=args.dropout, attention_dropout=args.dropout)
        limit = args.max_source_positions or encoder.max_positions
        if not 3 <= limit <= encoder.max_positions:
            raise InputError(f"--max-source-positions must be from 3 to {encoder.max_positions}.")
        config = ExtractorConfig(encoder, args.pooling)
        card = ExtractorCard(args.arch, config, tokenizer, limit, _counts(args.sentences))
        card, others = cls.new_card(args, card)
        model = cls(card, args, lang)
        model.network.encoder.load_state_dict(tensors_of(weights))
        if others:
            model.pruner.requires_grad_(False).load_state_dict(others)
        if args.frozen_layers is not None:
            model._freeze(args.frozen_layers)
        return model

    def _freeze(self, count: int) -> None:
        encoder = self.network.encoder
        # MatchSum has nothing but its encoder to train.
        most = len(encoder.layers) - bool(self.card.pruner)
        if not 0 <= count <= most:
            raise InputError(f"--frozen-layers must be from 0 to {most} for this model.")
        encoder.requires_grad_(False).layers[count:].requires_grad_(True)


@register_model("bert_ext")
class BertExtModel(ExtractorModel):
    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        ExtractorModel.add_args(parser)
        add_flags(parser, _SENTENCE_SIZES, int)

    @classmethod
    def new_card(cls, args: Namespace, card: ExtractorCard) -> tuple[ExtractorCard, Weights]:
        config = replace(card.config, **given_flags(args, _SENTENCE_SIZES))
        if config.sentence_heads < 1 or config.encoder.width % config.sentence_heads:
            raise InputError(f"--sentence-heads must divide the width, {config.encoder.width}.")
        if len(card.counts) > 1:
            raise InputError("bert_ext takes one count for --sentences.")
        return replace(card, config=config), {}

    def forward(self, rows: list[Row]) -> tuple[Tensor, float]:
        (count,) = self.card.counts
        references = [row.target or "" for row in rows]
        read = Extractor(self.card, self.network).read([row.source for row in rows])
        losses = []
        for scored, reference in zip(read, references, strict=True):
            # The oracle chooses among the sentences that the model reads.
            oracle = greedy_selection(list(map(words, scored.sentences)), words(reference), count)
            labels = torch.zeros_like(scored.logits)
            labels[oracle] = 1
            losses.append(binary_cross_entropy_with_logits(scored.logits, labels, reduction="sum"))
        quality = mean_rouge([scored.best(count) for scored in read], references, self._lang)
        return torch.stack(losses).sum(), float(quality.sum())


@register_model("match_sum")
class MatchSumModel(ExtractorModel):
    def __init__(self, card: ExtractorCard, args: Namespace, lang: str) -> None:
        super().__init__(card, args, lang)
        self._margin = args.margin

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        ExtractorModel.add_args(parser)
        parser.add_argument("--pruner", metavar="PATH", help="a trained bert_ext, which is copied")
        parser.add_argument(
            "--pool", type=int, metavar="N", help="its best sentences make candidates (default: 5)"
        )
        parser.add_argument("--margin", type=float, help="for each rank (default: 0.01)")

    @classmethod
    def new_card(cls, args: Namespace, card: ExtractorCard) -> tuple[ExtractorCard, Weights]:
        found = args.pruner and read_extractor(checkpoint_file(args.pruner))
        if not found or found[0].pruner:
            raise InputError("match_sum needs --pruner, with a checkpoint of --arch bert_ext.")
        if args.pool < max(card.counts):
            raise InputError(f"--pool must be at least {max(card.counts)}, to match --sentences.")
        pruner, networks = found
        return replace(card, pruner=pruner, pool=args.pool), networks["network"].state_dict()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.pruner.eval()
        return self

    def forward(self, rows: list[Row]) -> tuple[Tensor, float]:
        matcher = Matcher(self.card, self.network, self.pruner)
        documents = [row.source for row in rows]
        summaries = [
            [row.target or "", *candidates]
            for row, candidates in zip(rows, matcher.candidates(documents), strict=True)
        ]
        losses, total = [], 0.0
        each = zip(summaries, matcher.similarities(documents, summaries), strict=True)
        for (reference, *candidates), scores in each:
            quality = mean_rouge(candidates, [reference] * len(candidates), self._lang)
            best_first = np.argsort(-quality, kind="stable").tolist()
            losses.append(ranking_loss(scores[1:][best_first], scores[0], self._margin))
            total += float(quality[int(scores[1:].argmax())])
        return torch.stack(losses).sum(), total


def _set_defaults(args: Namespace, **own: Any) -> None:
    shared = {"pretrained_encoder": "google-bert/bert-base-uncased", "pooling": "first"}
    unset = dict.fromkeys(["dropout", "max_source_positions", "frozen_layers"])
    for name, value in (shared | unset | own).items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)


@register_model_architecture("bert_ext", "bert_ext")
def _bert_ext(args: Namespace) -> None:
    _set_defaults(args, sentences="3")


@register_model_architecture("match_sum", "match_sum")
def _match_sum(args: Namespace) -> None:
    _set_defaults(args, sentences="2,3", pruner=None, pool=5, margin=0.01)
