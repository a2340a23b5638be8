"""Scores the sentences of a focus's best passages, and tells how well they cover it."""

from typing import NamedTuple

import numpy as np

from guided_fairseq.finding.search import Search

_PASSAGES, _RERANKED = 24, 16
_LOWEST_LOGIT = -11.5  # which the reranker gives to any text about something else
_WORDS_IN_COVERAGE = 0.5
_WORDS_ALONE = 1.5  # about what a sentence on the focus scores where the models read it


class _Weights(NamedTuple):
    """Beside 1 for a sentence's cosine with the focus."""

    words: float
    reranker: float


# Chosen with benchmarks/focus.py and answers.py, on their tuning rows.
_TOPIC, _QUESTION = _Weights(0.5, 0.03), _Weights(0.3, 0.1)


class Match(NamedTuple):
    """Each array has an item for each sentence of the document."""

    scores: np.ndarray  # 0 outside the best passages
    shares: np.ndarray  # of the focus's words
    coverage: float | None  # from 0 to 1.5, or None if no model reads this document


def match(search: Search, is_question: bool, least_words: float = 0) -> Match:
    """The passages that are looked at hold at least `least_words`."""
    passages, focus, meaning = search.passages, search.focus, search.meaning
    count = max(_PASSAGES, int(least_words) // 20)
    best = range(len(passages.spans)) if len(passages.spans) <= count else search.ranked[:count]
    places = np.array(sorted(place for at in best for place in passages.spans[at]))
    lines = [passages.lines[place] for place in places]
    shares, scores = passages.word_shares.of(focus), np.zeros(len(passages.lines))
    weights = _QUESTION if is_question else _TOPIC
    if (cosines := meaning.similarities([focus], lines)) is None:
        return Match(_WORDS_ALONE * shares, shares, None)
    scores[places] = weights.words * shares[places] + cosines[0].clip(0)
    top = np.argsort(-scores[places], stable=True)[:_RERANKED]
    if (logits := meaning.relevance(focus, [lines[at] for at in top])) is not None:
        scores[places[top]] += weights.reranker * (logits - _LOWEST_LOGIT).clip(0)
    return Match(scores, shares, float(cosines.max() + _WORDS_IN_COVERAGE * shares.max()))
