"""Several summaries of one document, and a choice among them that needs no reference."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

from guided_fairseq.decoding.batching import Request
from guided_fairseq.guidance.sentences import salient_sentences
from guided_fairseq.summarizing.steering import Steering
from guided_fairseq.text.words import words

COUNT = 16
# Of the asked strength, where a person has given guidance.
_GIVEN_SHARES = (1.0, 1.2, 1.4, 1.2)
# Otherwise half of the draws are unguided, and the rest lean on this many salient sentences.
_AUTOMATIC_SENTENCES = (0, 3, 0, 6)
_AUTOMATIC_SHARE = 0.6


@dataclass(frozen=True)
class Candidate:
    summary: str
    score: float  # from 0 to 1: how far the other candidates agree with it
    guidance: str
    strength: float


def variations(document: str, steering: Steering, reads_sentences: bool) -> list[Steering]:
    """The different steerings to draw under. Their number divides `COUNT`."""
    strength = steering.strength or 0.0
    if steering:
        return [replace(steering, strength=min(1.0, strength * share)) for share in _GIVEN_SHARES]
    if not reads_sentences:
        return [steering]
    texts = ["\n".join(salient_sentences(document, count)) for count in _AUTOMATIC_SENTENCES]
    return [replace(steering, text=text, strength=strength * _AUTOMATIC_SHARE) for text in texts]


def best_first(requests: Sequence[Request], summaries: Sequence[str]) -> list[Candidate]:
    """A document with no text has no requests, and gets one empty summary."""
    found = [
        Candidate(
            summary, score, request.guidance_text, request.strength * bool(request.guidance_text)
        )
        for request, summary, score in zip(requests, summaries, agreements(summaries), strict=True)
    ]
    return sorted(found, key=lambda each: -each.score) or [Candidate("", 0.0, "", 0.0)]


def agreements(summaries: Sequence[str]) -> list[float]:
    """Each summary's mean F1 with the others, over words and over pairs of words.

    The draws stand in for the references that the model expects, so the one that agrees most has
    the best expected ROUGE: minimum Bayes risk decoding.
    """
    totals = [0.0] * len(summaries)
    texts = list(map(words, summaries))
    for grams in (texts, map(pairwise, texts)):
        counts: list[Counter[object]] = [Counter(each) for each in grams]
        for (first, one), (second, other) in combinations(enumerate(counts), 2):
            half_f1 = (one & other).total() / (one.total() + other.total() or 1)
            totals[first] += half_f1
            totals[second] += half_f1
    return [total / max(1, len(summaries) - 1) for total in totals]
