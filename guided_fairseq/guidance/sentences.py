"""Highlighted sentences."""

import math
from collections import Counter

from guided_fairseq.guidance.greedy import greedy_selection
from guided_fairseq.guidance.signals import Signal
from guided_fairseq.guidance.terms import STOP_WORDS
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

DEFAULT_COUNT = 3
# Tuned on CNN validation articles; see docs/guidance.md.
_POSITION_WEIGHT = 1.0
_POSITION_DECAY = 0.5
_LENGTH_POWER = 0.5
_MOST_REPEATED = 0.6


class Sentences(Signal):
    def automatic(self, sources: list[str]) -> list[str]:
        count = self.options.count("sentences", DEFAULT_COUNT)
        return ["\n".join(salient_sentences(source, count)) for source in sources]

    def oracle(self, sources: list[str], references: list[str]) -> list[str]:
        count = self.options.count("sentences", DEFAULT_COUNT)
        return [
            "\n".join(oracle_sentences(source, reference, count, fill=self.options.fill))
            for source, reference in zip(sources, references, strict=True)
        ]


def oracle_sentences(source: str, reference: str, count: int, *, fill: bool) -> list[str]:
    sentences = split_sentences(source)
    places = greedy_selection(list(map(words, sentences)), words(reference), count, fill=fill)
    return [sentences[place] for place in places]


def salient_sentences(source: str, count: int) -> list[str]:
    """The sentences that stand early and share most with the rest, without repeats, in order."""
    sentences = split_sentences(source)
    texts = list(map(words, sentences))
    terms = [set(text) - STOP_WORDS or set(text) for text in texts]
    scores = salience(terms, list(map(len, texts)))
    places: list[int] = []
    covered: set[str] = set()
    repeats = []
    for place in sorted(range(len(sentences)), key=lambda place: -scores[place]):
        if len(places) == count:
            break
        if len(terms[place] & covered) > _MOST_REPEATED * len(terms[place]):
            repeats.append(place)
        else:
            places.append(place)
            covered |= terms[place]
    return [sentences[place] for place in sorted((places + repeats)[:count])]


def salience(terms: list[set[str]], lengths: list[int]) -> list[float]:
    """Each sentence's centrality, from 0 to 1, plus a bonus that fades with its position."""
    spread = Counter(term for sentence in terms for term in sentence)
    # Summing over terms rather than over pairs of sentences keeps this linear.
    centrality = [
        math.fsum(math.log(spread[term]) for term in sentence) / max(length, 1) ** _LENGTH_POWER
        for sentence, length in zip(terms, lengths, strict=True)
    ]
    highest = max(centrality, default=0) or 1
    return [
        value / highest + _POSITION_WEIGHT / (1 + place) ** _POSITION_DECAY
        for place, value in enumerate(centrality)
    ]
