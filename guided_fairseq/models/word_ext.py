"""`--arch word_ext`: the sentence predictor that ships, or one for your own rows."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import torch
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from guided_fairseq.checkpoints.extractor_file import read_extraction
from guided_fairseq.checkpoints.word_ext_card import WordExtCard
from guided_fairseq.errors import InputError
from guided_fairseq.guidance.greedy import greedy_selection
from guided_fairseq.guidance.sentence_predictor import best_places
from guided_fairseq.guidance.word_features import (
    STEM,
    Tokens,
    common_tokens,
    numbered_vocabulary,
    tokens_of,
)
from guided_fairseq.guidance.word_network import logits, shapes
from guided_fairseq.metrics.rouge import mean_rouge
from guided_fairseq.tasks.origin import starting_file
from guided_fairseq.text.rows import Row
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

_VOCABULARY_SIZE = 16_000
# With some tokens unknown, and now and then a whole document's, it learns to weigh new words.
_UNKNOWN_TOKENS, _UNKNOWN_DOCUMENTS = 0.05, 0.1


def _token_labels(tokens: Tokens, reference: list[str]) -> np.ndarray:
    """Whether the reference holds each token, and its pair with the next."""
    stems, pairs = {word[:STEM] for word in reference}, set(pairwise(reference))
    each = pairwise([*tokens.texts, ""])
    return np.array([(pair[0][:STEM] in stems, pair in pairs) for pair in each])


@register_model("word_ext")
class WordExtModel(BaseFairseqModel):
    """`forward` gives the summed loss of some rows, and the summed ROUGE of their selections."""

    def __init__(self, card: WordExtCard, args: Namespace, lang: str) -> None:
        super().__init__()
        self.card, self._lang = card, lang
        self._vocabulary = numbered_vocabulary(card.vocabulary)
        for name, shape in shapes(len(card.vocabulary)).items():
            spread = 0.1 if name == "embedding" else (3 * shape[0]) ** -0.5 * (len(shape) > 1)
            self.register_parameter(name, nn.Parameter(spread * torch.randn(shape)))

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        parser.add_argument("--sentences", type=int, help="in a selection (default: 3)")

    @classmethod
    def untrained(cls, args: Namespace, lang: str, rows: Callable[[], list[Row]]) -> Self:
        if args.sentences < 1:
            raise InputError("--sentences must be 1 or more.")
        # A checkpoint's embeddings belong to its own words, whatever the rows hold now.
        start = Path(starting_file(args)[0] or "")
        if start.is_file() and isinstance(card := read_extraction(start)[0], WordExtCard):
            vocabulary = card.vocabulary
        else:
            vocabulary = common_tokens((row.source for row in rows()), _VOCABULARY_SIZE)
        return cls(WordExtCard(vocabulary, args.sentences), args, lang)

    def _tokens(self, sentences: list[str]) -> Tokens:
        tokens = tokens_of(sentences, self._vocabulary)
        if not self.training:
            return tokens
        share = 1 if torch.rand(()) < _UNKNOWN_DOCUMENTS else _UNKNOWN_TOKENS
        return replace(tokens, ids=tokens.ids * (torch.rand(len(tokens.ids)) >= share).numpy())

    def forward(self, rows: list[Row]) -> tuple[Tensor, float]:
        weights, losses, selections = dict(self.named_parameters()), [], []
        for row in rows:
            sentences, reference = split_sentences(row.source) or [""], words(row.target or "")
            tokens = self._tokens(sentences)
            by_sentence, by_token = (each.float() for each in logits(weights, tokens, torch))
            oracle = torch.zeros_like(by_sentence)
            oracle[greedy_selection(list(map(words, sentences)), reference, self.card.count)] = 1
            labels = by_token.new_tensor(_token_labels(tokens, reference))
            is_word = by_token.new_tensor(tokens.is_word[:, None])
            token_loss = cross_entropy(by_token, labels, is_word, reduction="none").mean(0).sum()
            losses.append(cross_entropy(by_sentence, oracle) + token_loss)
            found = by_sentence.numpy(force=True), by_token.numpy(force=True)
            places = best_places(tokens, *found, self.card.count)
            selections.append("\n".join(sentences[place] for place in places))
        quality = mean_rouge(selections, [row.target or "" for row in rows], self._lang)
        return torch.stack(losses).sum(), float(quality.sum())


@register_model_architecture("word_ext", "word_ext")
def _word_ext(args: Namespace) -> None:
    if getattr(args, "sentences", None) is None:
        args.sentences = 3
