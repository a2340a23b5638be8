"""Forbids a hypothesis to repeat an n-gram."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from guided_fairseq.nn.network import BOS, PAD

_LONGEST_WORD = 12  # tokens; a repeat with longer words goes unseen


def word_continuations(symbols: Sequence[str], device: torch.device) -> Tensor:
    """Which of a WordPiece vocabulary's tokens continue a word."""
    return torch.tensor([symbol.startswith("##") for symbol in symbols], device=device)


def block_repeats(
    log_probs: Tensor, history: Tensor, size: int, continues_word: Tensor | None = None
) -> None:
    """Rules out, in `log_probs` `[..., vocabulary]`, repeats of `history` `[..., length]`.

    The n-grams are of tokens, or with `continues_word` of whole words.
    """
    length = history.size(-1)
    if size and length:
        # BOS is not printed, so in the middle of a text it would hide a repeat.
        log_probs[..., BOS].masked_fill_(history[..., -1] != BOS, -math.inf)
    if not 0 < size <= length:
        return
    if continues_word is None:
        ngrams = history.unfold(-1, size, 1)
        repeats = (ngrams[..., :-1] == history[..., None, length - size + 1 :]).all(-1)
    else:
        repeats = _ends_repeated_words(history, size, ~continues_word[history])
    # Padding is never chosen anyway, so it takes the writes of the tokens that repeat nothing.
    log_probs.scatter_(-1, history[..., -repeats.size(-1) :].where(repeats, PAD), -math.inf)


def _ends_repeated_words(history: Tensor, size: int, starts_word: Tensor) -> Tensor:
    """The tokens that ended a run of `size` words, all else of which `history` now ends in."""
    reach = size * _LONGEST_WORD

    def before_each(row: Tensor, filler: int) -> Tensor:
        """`[..., length + 1, reach]`, nearest first."""
        return pad(row, (reach, 0), value=filler).unfold(-1, reach, 1).flip(-1)

    contexts = before_each(history, -1)
    agrees = (contexts[..., :-1, :] == contexts[..., -1:, :]).cumprod(-1)
    words = starts_word + (agrees * before_each(starts_word, False)[..., :-1, :]).sum(-1)
    ends_word = torch.cat([starts_word[..., 1:], starts_word[..., -1:]], -1)
    return ends_word & (words >= size)
