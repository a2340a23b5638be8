"""A metric's statistics for each row, and what resampling the rows says about their total."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

SEED = 12345
_WEIGHTS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Measure:
    """One metric on one system.

    Attributes:
        rows: each part's score for each row. The last part is the one that is compared.
        statistics: (rows, k) numbers that add up over any sample of rows.
        total: from (samples, k) sums of those to each part's (samples,) scores.
    """

    rows: dict[str, np.ndarray]
    statistics: np.ndarray
    total: Callable[[np.ndarray], dict[str, np.ndarray]]

    @classmethod
    def mean_of(cls, **rows: np.ndarray) -> "Measure":
        statistics = np.column_stack(list(rows.values()))
        return cls(
            rows, statistics, lambda sums: dict(zip(rows, sums.T / len(statistics), strict=True))
        )

    @property
    def main_part(self) -> str:
        return list(self.rows)[-1]

    def values(self) -> dict[str, float]:
        totals = self.total(self.statistics.sum(axis=0, keepdims=True))
        return {part: float(values[0]) for part, values in totals.items()}


def _batches(samples: int, rows: int) -> Iterator[tuple[int, int]]:
    step = max(1, _WEIGHTS_AT_ONCE // rows)
    return ((min(step, samples - start), rows) for start in range(0, samples, step))


def bootstrap(measures: list[Measure], samples: int) -> list[dict[str, np.ndarray]]:
    """Each measure's scores on the same `samples` draws of the rows, with replacement."""
    random = np.random.default_rng(SEED)
    sums: list[list[np.ndarray]] = [[] for _ in measures]
    for shape in _batches(samples, len(measures[0].statistics)):
        draws = random.integers(shape[1], size=shape)
        weights = np.array([np.bincount(draw, minlength=shape[1]) for draw in draws], dtype=float)
        for measure, batches in zip(measures, sums, strict=True):
            batches.append(weights @ measure.statistics)
    return [m.total(np.concatenate(batches)) for m, batches in zip(measures, sums, strict=True)]


def interval(scores: np.ndarray) -> list[float]:
    """The middle 95% of resampled scores."""
    return np.percentile(scores, [2.5, 97.5]).tolist()


def paired_p_value(first: Measure, second: Measure, samples: int) -> float:
    """How often swapping the systems' rows at random gives as large a gap, either way round."""
    random = np.random.default_rng(SEED)
    part = first.main_part
    # The margin keeps rounding from deciding a tie.
    observed = abs(first.values()[part] - second.values()[part]) - 1e-9
    sums = first.statistics.sum(axis=0), second.statistics.sum(axis=0)
    differences = first.statistics - second.statistics
    as_large = 0
    for shape in _batches(samples, len(differences)):
        moved = (random.random(shape) < 0.5) @ differences
        gaps = first.total(sums[0] - moved)[part] - second.total(sums[1] + moved)[part]
        as_large += int((abs(gaps) >= observed).sum())
    return (as_large + 1) / (samples + 1)
