"""Favours each keyword, token by token, until a hypothesis has written the whole of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from guided_fairseq.nn.network import BOS, EOS, PAD

# EOS, BOS and a token. A first word has no space, so it is in other pieces than its keyword.
_FIRST_WORD = 3


def sentence_stops(symbols: Sequence[str]) -> Tensor:
    ends = (id for id, symbol in enumerate(symbols) if symbol.endswith((".", "?", "!", '."')))
    return torch.tensor([BOS, EOS, *ends])


@dataclass(frozen=True)
class KeywordBonus:
    """A hypothesis that leaves a keyword half written gives its bonus back.

    Otherwise it would gain by starting "the marsh" again and again, and never finishing.
    """

    tokens: Tensor  # [documents, keywords, length], padded
    sizes: Tensor  # [documents], in log-probability a token
    # No keyword is urged after these, where it would open a sentence in lower case.
    stops: Tensor

    @classmethod
    def of(cls, keywords: Sequence[Sequence[Sequence[int]]], sizes: Tensor, stops: Tensor) -> Self:
        """`keywords` holds, for each document, the ids of each of its keywords."""
        longest = max((len(ids) for own in keywords for ids in own), default=0)
        tokens = torch.full((len(keywords), max(1, *map(len, keywords)), max(1, longest)), PAD)
        for document, own in enumerate(keywords):
            for place, ids in enumerate(own):
                tokens[document, place, : len(ids)] = torch.tensor(ids)
        return cls(tokens.to(sizes.device), sizes, stops.to(sizes.device))

    def __getitem__(self, documents: Tensor) -> "KeywordBonus":
        return KeywordBonus(self.tokens[documents], self.sizes[documents], self.stops)

    def apply(self, log_probs: Tensor, history: Tensor) -> None:
        tokens = self.tokens[:, None]
        lengths = (tokens != PAD).sum(-1)
        is_written, has_just_ended, begun = self._progress(history, lengths)
        is_open = ~is_written & (lengths > 0)
        may_follow = (history[..., None] != self.stops).all(-1)
        may_follow[..., :_FIRST_WORD] = False
        may_start = may_follow[..., -1:]
        paid = begun - (~may_follow.gather(-1, history.size(-1) - 1 - begun)).long()
        # The tokens of a keyword that has just ended are earned, though a longer one goes on.
        at_stake = (paid * is_open).amax(-1) - (lengths * has_just_ended).amax(-1)
        at_stake = at_stake.clamp(min=0)[..., None]

        # Each keyword offers two tokens: its first, and the next of what has been begun.
        tokens = tokens.expand(*begun.shape, -1)
        due = torch.cat([tokens[..., 0], tokens.gather(-1, begun[..., None])[..., 0]], -1)
        gains = torch.cat([is_open & may_start, (is_open & (begun > 0)) * (at_stake + 1)], -1)
        size = self.sizes[:, None, None]
        log_probs -= size * at_stake
        log_probs.scatter_reduce_(-1, due, log_probs.gather(-1, due) + size * gains, "amax")

    def _progress(self, history: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Whether a keyword is written, whether just now, and how many of its tokens end `history`.

        Each is `[documents, beams, keywords]`. The count stays below the keyword's length.
        """
        is_written = has_just_ended = torch.zeros_like(lengths, dtype=torch.bool)
        begun = torch.zeros_like(lengths)
        ends_here = torch.ones_like(history[:, :, None], dtype=torch.bool)
        for count, token in enumerate(self.tokens.unbind(-1), 1):
            # Where the keyword's first `count` tokens end.
            follows = pad(ends_here, (1, -1)) if count > 1 else ends_here
            ends_here = follows & (history[:, :, None] == token[:, None, :, None])
            is_written = is_written | (ends_here.any(-1) & (lengths == count))
            has_just_ended = has_just_ended | (ends_here[..., -1] & (lengths == count))
            begun = torch.where(ends_here[..., -1] & (lengths > count), count, begun)
        return is_written, has_just_ended, begun
