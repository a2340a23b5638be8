"""ROUGE-1, ROUGE-2 and summary-level ROUGE-L (Lin 2004), equal to ROUGE-1.5.5's."""

from collections.abc import Sequence

import numpy as np
from rouge_score_rs.rouge_scorer import RougeScorer

from guided_fairseq.errors import InputError
from guided_fairseq.metrics.measure import Measure
from guided_fairseq.metrics.stemmer import stem
from guided_fairseq.metrics.tokens import rouge_sentences

MAX_WORD_PAIRS = 5000 * 5000  # the longest common subsequence takes 4 bytes for each
_LIBRARY_NAMES = {"rouge1": "rouge1", "rouge2": "rouge2", "rougeL": "rougeLsum"}


class _Numbering(dict[str, str]):
    """Numbers each word by its stem. The library's own tokenizer leaves numbers alone."""

    def __init__(self, lang: str, preset: str) -> None:
        self._stemmed = lang == "en"
        self._irregular = preset == "pyrouge"
        self._numbers: dict[str, str] = {}

    def __missing__(self, word: str) -> str:
        root = stem(word, irregular=self._irregular) if self._stemmed else word
        self[word] = self._numbers.setdefault(root, str(len(self._numbers)))
        return self[word]


def rouge(
    predictions: Sequence[str], references: Sequence[str], lang: str, preset: str, split: bool
) -> dict[str, Measure]:
    scorer = RougeScorer(list(_LIBRARY_NAMES.values()))
    number = _Numbering(lang, preset).__getitem__

    def numbered(sentences: list[list[str]]) -> str:
        return "\n".join(" ".join(map(number, sentence)) for sentence in sentences)

    table = np.empty((len(predictions), len(_LIBRARY_NAMES), 3))
    for row, texts in enumerate(zip(predictions, references, strict=True)):
        prediction, reference = (rouge_sentences(text, lang, preset, split) for text in texts)
        lengths = sum(map(len, prediction)), sum(map(len, reference))
        if lengths[0] * lengths[1] > MAX_WORD_PAIRS:
            raise InputError(
                f"Row {row + 1} has {lengths[0]:,} words against {lengths[1]:,}, and ROUGE-L's "
                f"limit for their product is {MAX_WORD_PAIRS:,}. Give one summary a row."
            )
        scores = scorer.score(numbered(reference), numbered(prediction))
        table[row] = [tuple(scores[name]) for name in _LIBRARY_NAMES.values()]
    return {
        name: Measure.mean_of(p=p, r=r, f=f)
        for name, (p, r, f) in zip(_LIBRARY_NAMES, 100 * table.transpose(1, 2, 0), strict=True)
    }


def mean_rouge(summaries: list[str], references: list[str], lang: str) -> np.ndarray:
    """For each row, the mean F of ROUGE-1, 2 and L."""
    measures = rouge(summaries, references, lang, "pyrouge", split=True)
    return np.mean([measure.rows["f"] for measure in measures.values()], axis=0)
