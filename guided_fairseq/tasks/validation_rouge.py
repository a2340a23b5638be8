"""ROUGE of generated summaries, as a validation metric."""

from collections.abc import Sequence
from typing import Any

from fairseq.logging import metrics

from guided_fairseq.metrics import score

MEASURES = ("rouge1", "rouge2", "rougeL")
_ROWS = "_rouge_rows"


def batch_statistics(summaries: list[str], references: list[str], lang: str) -> dict[str, float]:
    """Sums, so that batches and workers add up."""
    result = score(summaries, references, lang=lang, samples=0).to_dict()
    sums = {f"_{measure}": result[measure]["f"] * len(summaries) for measure in MEASURES}
    return sums | {_ROWS: len(summaries)}


def log_means(logging_outputs: Sequence[dict[str, Any]]) -> None:
    if rows := float(sum(output.get(_ROWS, 0) for output in logging_outputs)):
        for measure in MEASURES:
            total = float(sum(output.get(f"_{measure}", 0) for output in logging_outputs))
            metrics.log_scalar(measure, total / rows, rows, round=2)
