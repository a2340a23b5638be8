"""Favours a keyword's tokens until a hypothesis has written them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.network import BOS, EOS, PAD

# EOS, BOS and a token. A first word has no space, so it is in other pieces than its keyword.
_FIRST_WORD = 3


def sentence_stops(symbols: Sequence[str]) -> Tensor:
    ends = (id for id, symbol in enumerate(symbols) if symbol.endswith((".", "?", "!", '."')))
    return torch.tensor([BOS, EOS, *ends])


@dataclass(frozen=True)
class KeywordBonus:
    tokens: Tensor  # [documents, count], padded
    after: Tensor  # the token before each in its keyword, or PAD for a first one
    sizes: Tensor  # [documents], in log-probability
    # No keyword is urged after these, where it would open a sentence in lower case.
    stops: Tensor

    @classmethod
    def of(cls, keywords: Sequence[Sequence[Sequence[int]]], sizes: Tensor, stops: Tensor) -> Self:
        """`keywords` holds, for each document, the ids of each of its keywords."""
        before = [
            {token: word[at - 1] if at else PAD for word in own for at, token in enumerate(word)}
            for own in keywords
        ]
        tokens = pad_rows([list(own) for own in before])
        after = pad_rows([list(own.values()) for own in before])
        return cls(tokens.to(sizes.device), after.to(sizes.device), sizes, stops.to(sizes.device))

    def __getitem__(self, documents: Tensor) -> "KeywordBonus":
        return KeywordBonus(
            self.tokens[documents], self.after[documents], self.sizes[documents], self.stops
        )

    def apply(self, log_probs: Tensor, history: Tensor) -> None:
        tokens, after = self.tokens[:, None], self.after[:, None]
        is_unsaid = (tokens[..., None] != history[:, :, None]).all(-1)
        last = history[..., -1:]
        may_start = (after == PAD) & (last[..., None] != self.stops).all(-1)
        may_start &= history.size(-1) > _FIRST_WORD
        is_due = is_unsaid & (may_start | (after == last)) & (tokens != PAD)
        bonuses = torch.where(is_due, self.sizes[:, None, None], 0.0)
        log_probs.scatter_add_(-1, tokens.expand_as(is_due), bonuses)
