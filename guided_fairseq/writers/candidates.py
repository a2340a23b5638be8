"""Several summaries of one document, and a choice among them that needs no reference."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

from guided_fairseq.decoding.batching import Lengths
from guided_fairseq.guidance.sentence_predictor import bundled_predictor
from guided_fairseq.guidance.value import SENTENCES, Guidance
from guided_fairseq.inference.model import Model
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.steering import Steering
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.text.words import words
from guided_fairseq.writers.planning import Part, Plan, plan_searches

COUNT = 16
# Of the asked strength, where a person has given guidance.
_GIVEN_SHARES = (1.0, 1.2, 1.4, 1.2)
# Otherwise half of the draws are unguided, and the rest lean on this many predicted sentences.
_AUTOMATIC_SENTENCES = (0, 3, 0, 6)
_AUTOMATIC_SHARE = 0.6


def plan_candidates(text: str, brief: Brief, model: Model, lengths: Lengths | None = None) -> Plan:
    """One search, or else the draws that `candidates` asks for."""
    if not brief.request.options.candidates:
        return plan_searches([Part(text, brief.steering, lengths)], model, draws=0)
    parts = [Part(text, steering, lengths) for steering in _variations(text, brief.steering, model)]
    return plan_searches(parts, model, COUNT)


def _variations(document: str, steering: Steering, model: Model) -> list[Steering]:
    """The different steerings to draw under. Their number divides `COUNT`."""
    strength, card = steering.strength, model.card
    if steering.guidance:
        return [replace(steering, strength=min(1.0, strength * share)) for share in _GIVEN_SHARES]
    if not card.takes_guidance or (card.trained_on and SENTENCES not in card.trained_on):
        return [steering]
    choices = (bundled_predictor().select(document, count) for count in _AUTOMATIC_SENTENCES)
    return [Steering(Guidance.of(SENTENCES, each), strength * _AUTOMATIC_SHARE) for each in choices]


def best_first(plan: Plan, summaries: Sequence[str]) -> list[Candidate]:
    steerings = [part.steering for part in plan.parts]
    found = [
        Candidate(summary, score, str(each.guidance), each.strength * bool(each.guidance))
        for each, summary, score in zip(steerings, summaries, agreements(summaries), strict=True)
    ]
    return sorted(found, key=lambda each: -each.score)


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
