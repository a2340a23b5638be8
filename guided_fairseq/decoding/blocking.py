"""Forbids a hypothesis to repeat an n-gram, or to write a banned phrase."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from guided_fairseq.decoding.arrays import after_fillers, library, put, windows
from guided_fairseq.runtime.engine import Array
from guided_fairseq.text.vocabularies import BOS, PAD

_LONGEST_WORD = 12  # tokens; a repeat with longer words goes unseen


def word_continuations(symbols: Sequence[str]) -> np.ndarray:
    """Which of a WordPiece vocabulary's tokens continue a word."""
    return np.array([symbol.startswith("##") for symbol in symbols])


def block_repeats(
    log_probs: Array, history: Array, size: int, continues_word: Array | None = None
) -> None:
    """Rules out, in `log_probs` `[..., vocabulary]`, repeats of `history` `[..., length]`.

    The n-grams are of tokens, or with `continues_word` of whole words.
    """
    xp, length = library(history), history.shape[-1]
    if size and length:
        # BOS is not printed, so in the middle of a text it would hide a repeat.
        log_probs[..., BOS] = xp.where(history[..., -1] == BOS, log_probs[..., BOS], -math.inf)
    if not 0 < size <= length:
        return
    if continues_word is None:
        ngrams = windows(history, size)
        repeats = (ngrams[..., :-1] == history[..., None, length - size + 1 :]).all(-1)
    else:
        repeats = _ends_repeated_words(history, size, ~continues_word[history])
    # Padding is never chosen anyway, so it takes the writes of the tokens that repeat nothing.
    put(log_probs, xp.where(repeats, history[..., -repeats.shape[-1] :], PAD), -math.inf)


def _ends_repeated_words(history: Array, size: int, starts_word: Array) -> Array:
    """The tokens that ended a run of `size` words, all else of which `history` now ends in."""
    xp, reach = library(history), size * _LONGEST_WORD

    def before_each(row: Array, filler: int) -> Array:
        """`[..., length + 1, reach]`, nearest first."""
        return xp.flip(windows(after_fillers(row, reach, filler), reach), (-1,))

    contexts = before_each(history, -1)
    agrees = (contexts[..., :-1, :] == contexts[..., -1:, :]).cumprod(-1)
    words = starts_word + (agrees * before_each(starts_word, False)[..., :-1, :]).sum(-1)
    ends_word = xp.concatenate([starts_word[..., 1:], starts_word[..., -1:]], -1)
    return ends_word & (words >= size)


@dataclass(frozen=True)
class BannedPhrases:
    """A `LogitsProcessor` that rules out the last token of each phrase after the rest of it."""

    tokens: Array  # [documents, phrases, length], padded on the left

    @classmethod
    def of(
        cls, phrases: Sequence[Sequence[Sequence[int]]], array: Callable[[np.ndarray], Array]
    ) -> Self:
        longest = max(len(ids) for own in phrases for ids in own)
        tokens = np.full((len(phrases), max(map(len, phrases)), longest), PAD, np.int64)
        for document, own in enumerate(phrases):
            for place, ids in enumerate(own):
                tokens[document, place, longest - len(ids) :] = ids
        return cls(array(tokens))

    def __getitem__(self, documents: Array) -> "BannedPhrases":
        return BannedPhrases(self.tokens[documents])

    def apply(self, log_probs: Array, history: Array) -> None:
        starts, last = self.tokens[:, None, :, :-1], self.tokens[:, None, :, -1]
        recent = after_fillers(history, starts.shape[-1], PAD)[..., None, history.shape[-1] :]
        is_due = ((starts == recent) | (starts == PAD)).all(-1)
        put(log_probs, library(history).where(is_due, last, PAD), -math.inf)
