"""Forbids a hypothesis to repeat an n-gram."""

import math

from torch import Tensor

from guided_fairseq.nn.network import PAD


def block_repeats(log_probs: Tensor, history: Tensor, size: int) -> None:
    """Rules out, in `log_probs` `[..., vocabulary]`, repeats of `history` `[..., length]`."""
    length = history.size(-1)
    if not 0 < size <= length:
        return
    ngrams = history.unfold(-1, size, 1)
    context = history[..., None, length - size + 1 :]
    continues = (ngrams[..., :-1] == context).all(-1)
    # Padding is never chosen anyway, so it takes the writes of the n-grams that do not match.
    log_probs.scatter_(-1, ngrams[..., -1].where(continues, PAD), -math.inf)
