"""BLEU (Papineni et al. 2002), counted by sacreBLEU."""

import math
from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import BLEU

from guided_fairseq.metrics.measure import Measure
from guided_fairseq.metrics.tokens import plain_words, summary_lines

HEADLINE_WEIGHTS = (0.4, 0.3, 0.3)  # Amin et al. 2021, section IV


def _standard(counts: list[int]) -> float:
    length, reference_length, *ngrams = counts
    return BLEU.compute_bleu(ngrams[:4], ngrams[4:], length, reference_length, "exp").score


def _weighted(counts: list[int]) -> float:
    """Unsmoothed, so an order with no match gives 0."""
    length, reference_length, *ngrams = counts
    bleu = BLEU.compute_bleu(ngrams[:3], ngrams[4:7], length, reference_length, max_ngram_order=3)
    return bleu.bp * math.prod(map(pow, bleu.precisions, HEADLINE_WEIGHTS))


def bleu(
    predictions: Sequence[str], references: Sequence[str], lang: str, *, weighted: bool
) -> Measure:
    """`score` is the corpus's BLEU, and `row_mean` the mean of each row's own."""
    counter = BLEU(tokenize="13a" if lang == "en" else "none", effective_order=True)

    def prepared(text: str) -> str:
        line = " ".join(summary_lines(text))
        return line if lang == "en" else " ".join(plain_words(line, lang))

    statistics = np.empty((len(predictions), 11))
    for row, (prediction, reference) in enumerate(zip(predictions, references, strict=True)):
        found = counter.sentence_score(prepared(prediction), [prepared(reference)])
        counts = [found.sys_len, found.ref_len, *found.counts, *found.totals]
        statistics[row] = [_weighted(counts) if weighted else found.score, *counts]

    def total(sums: np.ndarray) -> dict[str, np.ndarray]:
        counts = sums[:, 1:].round().astype(int).tolist()
        return {
            "score": np.array(list(map(_weighted if weighted else _standard, counts))),
            "row_mean": sums[:, 0] / len(statistics),
        }

    return Measure({"score": statistics[:, 0]}, statistics, total)
