"""Favours a keyword's tokens until a hypothesis has written them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from guided_fairseq.nn.batches import pad_rows
from guided_fairseq.nn.network import PAD


@dataclass(frozen=True)
class KeywordBonus:
    tokens: Tensor  # [documents, count], padded
    after: Tensor  # the token before each in its keyword, or PAD for a first one
    sizes: Tensor  # [documents], in log-probability

    @classmethod
    def of(cls, keywords: Sequence[Sequence[Sequence[int]]], sizes: Tensor) -> Self:
        """`keywords` holds, for each document, the ids of each of its keywords."""
        before = [
            {token: word[at - 1] if at else PAD for word in own for at, token in enumerate(word)}
            for own in keywords
        ]
        tokens = pad_rows([list(own) for own in before])
        after = pad_rows([list(own.values()) for own in before])
        return cls(tokens.to(sizes.device), after.to(sizes.device), sizes)

    def __getitem__(self, documents: Tensor) -> "KeywordBonus":
        return KeywordBonus(self.tokens[documents], self.after[documents], self.sizes[documents])

    def apply(self, log_probs: Tensor, history: Tensor) -> None:
        tokens, after = self.tokens[:, None], self.after[:, None]
        is_unsaid = (tokens[..., None] != history[:, :, None]).all(-1)
        is_due = is_unsaid & ((after == PAD) | (after == history[..., -1:])) & (tokens != PAD)
        bonuses = torch.where(is_due, self.sizes[:, None, None], 0.0)
        log_probs.scatter_add_(-1, tokens.expand_as(is_due), bonuses)
