"""Picks a document's main statements by position and centrality, with no training."""

import math
from collections import Counter
from collections.abc import Sequence

from guided_fairseq.guidance.terms import STOP_WORDS

# Tuned on CNN validation articles.
_POSITION_WEIGHT = 2.0
_LENGTH_PADDING = 25  # words; without it, fragments of two common words would win
_MOST_REPEATED = 0.5


def term_spread(sentences: Sequence[Sequence[str]]) -> Counter[str]:
    """How many of a document's sentences hold each content word."""
    return Counter(term for sentence in sentences for term in set(sentence) - STOP_WORDS)


def centralities(texts: Sequence[Sequence[str]], spread: Counter[str]) -> list[float]:
    """How much each text shares with the document, from 0 to 1."""
    # A sum over words, rather than over pairs of sentences, keeps this linear.
    values = [
        math.fsum(math.log(spread[term] or 1) for term in set(text) - STOP_WORDS)
        / (len(text) + _LENGTH_PADDING)
        for text in texts
    ]
    highest = max(values, default=0) or 1
    return [value / highest for value in values]


def most_salient(texts: Sequence[Sequence[str]], spread: Counter[str], count: int) -> list[int]:
    """The places, in order, of the `count` texts that stand early and share most with the document.

    Texts are lists of words. One that mostly repeats a better one is taken only as a last resort.
    """
    terms = [set(text) - STOP_WORDS for text in texts]
    scores = [
        value + _POSITION_WEIGHT / math.sqrt(1 + place)
        for place, value in enumerate(centralities(texts, spread))
    ]
    fresh: list[int] = []
    repeats: list[int] = []
    covered: set[str] = set()
    for place in sorted(range(len(texts)), key=lambda place: -scores[place]):
        if len(fresh) == count:
            break
        own = terms[place]
        if own and len(own & covered) <= _MOST_REPEATED * len(own):
            fresh.append(place)
            covered |= own
        else:
            repeats.append(place)
    return sorted((fresh + repeats)[:count])
