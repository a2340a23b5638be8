"""Chooses the offers that fill a length best, with nothing said twice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from guided_fairseq.pipeline.length import Length
from guided_fairseq.pipeline.offers import Offer
from guided_fairseq.progress import stoppable

# Chosen with benchmarks/focus.py and documents.py, on the first half of each set.
_MOST_REPEATED = 0.6  # of the shorter sentence's content words
_MOST_REPEATED_OF_ONE_SOURCE = 0.25
_UNINTRODUCED = 0.7
_NEW_SECTION = 0.8  # the worth that up to 30 words gain, where a section has its first sentence
_OFF_THE_AIM = 0.3  # the loss of worth for a summary twice as long as it should be
_WORTH_SAYING = 0.6  # the least worth of a word that is added to a length that need not be filled
_LENGTHS_APART = 100  # a long summary is not fitted to the word, which would take seconds


@dataclass(frozen=True)
class _Choice:
    offers: tuple[Offer, ...] = ()
    words: int = 0
    worth: float = 0.0  # of all its words
    reach: float = 0.0  # what it gains for each word, by the sections that it draws on
    stops_early: bool = False  # before the last of several sections

    @property
    def mean(self) -> float:
        return self.worth / self.words + self.reach


def fill(
    offers: Sequence[Offer],
    length: Length,
    fits: Callable[[Sequence[Offer]], bool],
    sections: np.ndarray | None,
) -> Sequence[Offer]:
    """In the document's order. For each size, the best choice so far is kept."""
    is_repeated, best = cache(repeats), {(-1, False, 0): _Choice()}
    grain = max(1, int(length.aim) * (length.points or 1) // _LENGTHS_APART)
    bonus = 0 if sections is None else _NEW_SECTION * min(1 / (sections[-1] + 1), 30 / length.aim)
    for offer in stoppable(sorted(offers, key=lambda offer: offer.places[0])):
        ways = [(choice, way) for choice in best.values() for way in _ways_to_add(offer, choice)]
        for choice, (added, share) in ways:
            words, worth = choice.words + added.words, choice.worth
            worth += share * added.worth * added.words
            points = len(choice.offers) + 1 if length.points else 0
            is_new = sections is not None and _opens_a_section(added, choice, sections)
            key = words // grain, _stops_early(added, sections), points
            reach, rival = choice.reach + bonus * is_new, best.get(key)
            is_no_better = rival and rival.mean >= worth / words + reach
            is_too_long = (words > length.most and choice.offers) or points > (length.points or 0)
            if is_no_better or is_too_long:
                continue
            if not any(is_repeated(each, added) for each in choice.offers):
                best[key] = _Choice((*choice.offers, added), words, worth, reach, key[1])
    ranked = sorted(filter(lambda each: each.words, best.values()), key=lambda c: _cost(c, length))
    return next(filter(fits, (choice.offers for choice in ranked)), ())


def _ways_to_add(offer: Offer, before: _Choice) -> Iterator[tuple[Offer, float]]:
    """With the introduction that it needs, or without and for a share of its worth."""
    needed = offer.introduction
    if not needed or any(
        needed.place in each.places or any(needed.noun in terms for terms in each.terms)
        for each in before.offers
    ):
        yield offer, 1.0
        return
    yield from _ways_to_add(needed.offer, before)
    if before.offers or not needed.is_vital:
        yield offer, _UNINTRODUCED


def _cost(choice: _Choice, length: Length) -> tuple[float, bool, float]:
    """The length comes first, then reaching the end of a long document, and then worth."""
    outside = max(length.least - choice.words, choice.words - length.most, 0)
    if length.points:  # their number matters more than any length
        outside += length.most * (length.points - len(choice.offers))
    if not length.is_filled:
        return outside, choice.stops_early, _WORTH_SAYING * choice.words - choice.worth
    off_the_aim = _OFF_THE_AIM * abs(choice.words / length.aim - 1)
    return outside, choice.stops_early, off_the_aim - choice.mean


def _stops_early(offer: Offer, sections: np.ndarray | None) -> bool:
    """With no more than an opening and the rest, a summary has no room to be held to the end."""
    return sections is not None and bool(sections[offer.places[-1]] < sections[-1] > 1)


def repeats(one: Offer, other: Offer) -> bool:
    for terms, place in zip(one.terms, one.places, strict=True):
        for other_terms, other_place in zip(other.terms, other.places, strict=True):
            most = _MOST_REPEATED_OF_ONE_SOURCE if place == other_place else _MOST_REPEATED
            if len(terms & other_terms) >= most * min(len(terms), len(other_terms)):
                return True
    return False


def _opens_a_section(offer: Offer, before: _Choice, sections: np.ndarray) -> bool:
    return not before.offers or sections[offer.places[-1]] > sections[before.offers[-1].places[-1]]
