"""Favours each keyword, token by token, until a hypothesis has written the whole of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from guided_fairseq.decoding.arrays import after_fillers, library, put, take
from guided_fairseq.runtime.engine import Array
from guided_fairseq.text.vocabularies import BOS, EOS, PAD

# EOS, BOS and a token. A first word has no space, so it is in other pieces than its keyword.
_FIRST_WORD = 3


def sentence_stops(symbols: Sequence[str]) -> np.ndarray:
    ends = (id for id, symbol in enumerate(symbols) if symbol.endswith((".", "?", "!", '."')))
    return np.array([BOS, EOS, *ends])


@dataclass(frozen=True)
class KeywordBonus:
    """A hypothesis that leaves a keyword half written gives its bonus back.

    Otherwise it would gain by starting "the marsh" again and again, and never finishing.
    """

    tokens: Array  # [documents, keywords, length], padded
    sizes: Array  # [documents], in log-probability a token
    # No keyword is urged after these, where it would open a sentence in lower case.
    stops: Array

    @classmethod
    def of(
        cls,
        keywords: Sequence[Sequence[Sequence[int]]],
        sizes: np.ndarray,
        stops: np.ndarray,
        array: Callable[[np.ndarray], Array],
    ) -> Self:
        """`keywords` holds, for each document, the ids of each of its keywords."""
        longest = max((len(ids) for own in keywords for ids in own), default=0)
        shape = len(keywords), max(1, *map(len, keywords)), max(1, longest)
        tokens = np.full(shape, PAD, np.int64)
        for document, own in enumerate(keywords):
            for place, ids in enumerate(own):
                tokens[document, place, : len(ids)] = ids
        return cls(array(tokens), array(sizes), array(stops))

    def __getitem__(self, documents: Array) -> "KeywordBonus":
        return KeywordBonus(self.tokens[documents], self.sizes[documents], self.stops)

    def apply(self, log_probs: Array, history: Array) -> None:
        xp, tokens = library(history), self.tokens[:, None]
        lengths = (tokens != PAD).sum(-1)
        is_written, has_just_ended, begun = self._progress(history, lengths)
        is_open = ~is_written & (lengths > 0)
        may_follow = (history[..., None] != self.stops).all(-1)
        may_follow[..., :_FIRST_WORD] = False
        may_start = may_follow[..., -1:]
        paid = begun - 1 * ~take(may_follow, history.shape[-1] - 1 - begun)
        # The tokens of a keyword that has just ended are earned, though a longer one goes on.
        at_stake = xp.amax(paid * is_open, -1) - xp.amax(lengths * has_just_ended, -1)
        at_stake = at_stake.clip(min=0)[..., None]

        # Each keyword offers two tokens: its first, and the next of what has been begun.
        tokens = xp.broadcast_to(tokens, (*begun.shape, tokens.shape[-1]))
        due = xp.concatenate([tokens[..., 0], take(tokens, begun[..., None])[..., 0]], -1)
        gains = xp.concatenate([is_open & may_start, (is_open & (begun > 0)) * (at_stake + 1)], -1)
        # A token that several keywords offer gets the largest of their gains.
        gains = xp.amax((due[..., None] == due[..., None, :]) * gains[..., None, :], -1)
        size = self.sizes[:, None, None]
        log_probs -= size * xp.asarray(at_stake, dtype=log_probs.dtype)
        put(log_probs, due, take(log_probs, due) + size * gains)

    def _progress(self, history: Array, lengths: Array) -> tuple[Array, Array, Array]:
        """Whether a keyword is written, whether just now, and how many of its tokens end `history`.

        Each is `[documents, beams, keywords]`. The count stays below the keyword's length.
        """
        xp = library(history)
        is_written = has_just_ended = xp.zeros_like(lengths, dtype=xp.bool)
        begun = xp.zeros_like(lengths)
        ends_here = xp.ones_like(history[:, :, None], dtype=xp.bool)
        for count, token in enumerate(xp.moveaxis(self.tokens, -1, 0), 1):
            # Where the keyword's first `count` tokens end.
            follows = after_fillers(ends_here, 1, False)[..., :-1] if count > 1 else ends_here
            ends_here = follows & (history[:, :, None] == token[:, None, :, None])
            is_written = is_written | (ends_here.any(-1) & (lengths == count))
            has_just_ended = has_just_ended | (ends_here[..., -1] & (lengths == count))
            begun = xp.where(ends_here[..., -1] & (lengths > count), count, begun)
        return is_written, has_just_ended, begun
