"""Chooses the blocks that fill a length best, with nothing said twice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from guided_fairseq.summarizing.composing.blocks import Block
from guided_fairseq.summarizing.composing.length import Length
from guided_fairseq.summarizing.references import is_general

_MOST_REPEATED = 0.6  # of the shorter sentence's content words
_MOST_REPEATED_OF_ONE_SOURCE = 0.25
_LENGTHS_APART = 100  # a long summary is not fitted to the word, which would take seconds
_UNINTRODUCED = 0.7
_NEW_SECTION = 0.8  # the worth that up to 30 words gain, where a section has its first sentence
_OFF_THE_AIM = 0.3  # the loss of worth for a summary twice as long as it should be
# Where no length was asked for, a word is added if it is worth more than this.
_WORTH_SAYING = 0.6


@dataclass(frozen=True)
class Choice:
    blocks: tuple[Block, ...] = ()
    words: int = 0
    worth: float = 0.0  # of all its words
    reach: float = 0.0  # what it gains for each word, by the sections that it draws on

    @property
    def mean(self) -> float:
        return self.worth / self.words + self.reach

    @property
    def text(self) -> str:
        return " ".join(sentence for block in self.blocks for sentence in block.sentences)


def choose(
    blocks: Sequence[Block],
    length: Length,
    fits: Callable[[str], bool],
    sections: np.ndarray | None,
) -> Choice:
    """`blocks` are in the document's order. For each number of words, the best choice is kept."""
    repeats, best = cache(_repeats), {-1: Choice()}
    grain = max(1, length.aim // _LENGTHS_APART)
    bonus = 0 if sections is None else _NEW_SECTION * min(1 / (sections[-1] + 1), 30 / length.aim)
    for block in blocks:
        ways = [(choice, way) for choice in best.values() for way in _ways_to_add(block, choice)]
        for choice, (added, share) in ways:
            words = choice.words + added.words
            worth, rival = (
                choice.worth + share * added.worth * added.words,
                best.get(words // grain),
            )
            is_new = sections is not None and _opens_a_section(added, choice, sections)
            reach = choice.reach + bonus * is_new
            is_no_better = rival and rival.mean >= worth / words + reach
            if is_no_better or (words > length.most and choice.blocks):
                continue
            if not any(repeats(each, added) for each in choice.blocks):
                best[words // grain] = Choice((*choice.blocks, added), words, worth, reach)
    ranked = sorted(
        (each for each in best.values() if each.words), key=lambda each: _cost(each, length)
    )
    return next((choice for choice in ranked if fits(choice.text)), Choice())


def _ways_to_add(block: Block, before: Choice) -> Iterator[tuple[Block, float]]:
    """With the introduction that it needs, or without and for a share of its worth."""
    if not block.needs:
        yield block, 1.0
        return
    noun, place, introduced = block.needs
    if any(
        place in each.places or any(noun in own for own in each.terms) for each in before.blocks
    ):
        yield block, 1.0
        return
    yield from _ways_to_add(introduced, before)
    if before.blocks or not is_general(noun):
        yield block, _UNINTRODUCED


def _cost(choice: Choice, length: Length) -> tuple[float, float]:
    outside = max(length.least - choice.words, choice.words - length.most, 0)
    if not length.is_asked:
        return outside, _WORTH_SAYING * choice.words - choice.worth
    return outside, _OFF_THE_AIM * abs(choice.words / length.aim - 1) - choice.mean


def _repeats(one: Block, other: Block) -> bool:
    for terms, place in zip(one.terms, one.places, strict=True):
        for other_terms, other_place in zip(other.terms, other.places, strict=True):
            most = _MOST_REPEATED_OF_ONE_SOURCE if place == other_place else _MOST_REPEATED
            if len(terms & other_terms) >= most * min(len(terms), len(other_terms)):
                return True
    return False


def _opens_a_section(block: Block, before: Choice, sections: np.ndarray) -> bool:
    return not before.blocks or sections[block.places[-1]] > sections[before.blocks[-1].places[-1]]
