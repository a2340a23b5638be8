"""Forbids a hypothesis to repeat an n-gram."""

import math

from torch import Tensor

from guided_fairseq.nn.network import BOS, PAD


def block_repeats(log_probs: Tensor, history: Tensor, size: int) -> None:
    """Rules out, in `log_probs` `[..., vocabulary]`, repeats of `history` `[..., length]`."""
    length = history.size(-1)
    if size and length:
        # BOS is not printed, so in the middle of a text it would hide a repeat.
        log_probs[..., BOS].masked_fill_(history[..., -1] != BOS, -math.inf)
    if not 0 < size <= length:
        return
    ngrams = history.unfold(-1, size, 1)
    context = history[..., None, length - size + 1 :]
    continues = (ngrams[..., :-1] == context).all(-1)
    # Padding is never chosen anyway, so it takes the writes of the n-grams that do not match.
    log_probs.scatter_(-1, ngrams[..., -1].where(continues, PAD), -math.inf)
