"""Chooses what the networks read of a very long document, so that their work is bounded."""

import numpy as np

# Networks read all of a document up to this size, which holds every meeting of the benchmarks.
MOST_READ_WHOLE = 30_000  # words
CANDIDATES = 48  # passages or sentences; chosen with benchmarks/long_documents.py


def candidates(scores: np.ndarray, count: int = CANDIDATES) -> list[int]:
    """The places of the best scores, in order.

    Where too few are above 0, the rest are spread over the whole, and may yet fit by meaning.
    """
    best = np.argsort(-scores, stable=True)[:count]
    best, others = best[scores[best] > 0], np.flatnonzero(scores <= 0)
    spare = min(count - len(best), len(others))
    spread = others[np.arange(spare) * len(others) // max(1, spare)]
    return sorted([*best.tolist(), *spread.tolist()])
