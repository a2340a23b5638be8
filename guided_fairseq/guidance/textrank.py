"""TextRank (Mihalcea and Tarau, 2004) over words."""

from collections.abc import Sequence

import numpy as np

_WINDOW = 4
_DAMPING = 0.85
_TOLERANCE = 1e-4
_MOST_ROUNDS = 100


def textrank(words: Sequence[str], bias: Sequence[float] | None = None) -> dict[str, float]:
    """The score of each distinct word, in order of first use. The scores average about 1.

    Two words are linked if they ever fall within one window. `bias` weighs each occurrence as a
    place for the random walk to restart; without it all distinct words weigh the same.
    """
    numbers: dict[str, int] = {}
    text = np.array([numbers.setdefault(word, len(numbers)) for word in words], dtype=np.int64)
    size = len(numbers)
    if not size:
        return {}
    left = np.concatenate([text[:-gap] for gap in range(1, _WINDOW)])
    right = np.concatenate([text[gap:] for gap in range(1, _WINDOW)])
    links = np.concatenate([left * size + right, right * size + left])[np.tile(left != right, 2)]
    origins, ends = np.divmod(np.unique(links), size)
    degrees = np.maximum(np.bincount(origins, minlength=size), 1)
    restart = np.ones(size) if bias is None else np.bincount(text, bias)
    restart = (1 - _DAMPING) * restart / restart.mean()
    scores = np.ones(size)
    for _ in range(_MOST_ROUNDS):
        previous = scores
        scores = restart + _DAMPING * np.bincount(ends, (scores / degrees)[origins], size)
        if np.abs(scores - previous).max() < _TOLERANCE:
            break
    # Rounded, so that words in symmetric places tie whatever the order of the sums.
    return dict(zip(numbers, scores.round(9).tolist(), strict=True))
