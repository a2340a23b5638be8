"""Where tokens stand, computed alike for torch's layers and for the int8 graphs.

`xp` is the library of the arrays: torch or numpy.
"""

import math
from typing import Any

from guided_fairseq.text.vocabularies import BOS, EOS


def sinusoids(positions: Any, width: int, interleaved: bool, xp: Any) -> Any:
    """BertAbs has sines and cosines in turn, and Pegasus all of the sines first."""
    halves = xp.arange(0, width, 2, device=positions.device)
    angles = positions[:, None] * 10_000 ** -(halves / width)
    waves = xp.stack([xp.sin(angles), xp.cos(angles)], -1 if interleaved else -2)
    return waves.reshape(len(positions), -1)[:, :width]


def relative_bias(weight: Any, offsets: Any, reach: int, causal: bool, xp: Any) -> Any:
    """`[heads, offsets]`, of T5's `weight` `[buckets, heads]`.

    An offset is the key's position less the query's. Near offsets have a bucket each. Further ones
    share buckets that grow wider, up to `reach`.
    """
    buckets = len(weight) if causal else len(weight) // 2
    near, distances = buckets // 2, abs(offsets)
    growth = xp.log(distances.clip(near, None) / near) / math.log(reach / near)
    # numpy's doubles can fall just short of a bucket's edge.
    far = near + xp.asarray(growth * (buckets - near) + 1e-9, dtype=xp.int64)
    chosen = xp.where(distances < near, distances, far.clip(None, buckets - 1))
    if causal:
        return xp.where(offsets > 0, -math.inf, weight[chosen].T)
    return weight[chosen + buckets * (offsets > 0)].T


def wrap_sentences(tokens: Any, sentence_break: int) -> tuple[Any, Any]:
    """Spells each pair of breaks as `[SEP] [CLS]`, and gives the sentences alternating segments.

    `tokens` are a tensor, or a graph's value.
    """
    is_break = tokens == sentence_break
    breaks = is_break.cumsum(1)
    marks = BOS + breaks % 2 * (EOS - BOS)
    return marks.where(is_break, tokens), breaks // 2 % 2
