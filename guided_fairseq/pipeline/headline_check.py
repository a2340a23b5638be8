"""Checks a Bangla headline against its passage. No model here reads Bangla, so grammar must do."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from guided_fairseq.rules.headline_alignment import Passage, Word
from guided_fairseq.text.bangla_grammar import (
    CONJUNCTIONS,
    POSTPOSITIONS,
    ends_a_phrase,
    is_finite_verb,
    is_function_word,
    is_genitive,
    is_negation,
    needs_a_verb,
    needs_more,
    reports_speech,
    stems,
)
from guided_fairseq.text.numbers import numbers, tokenize
from guided_fairseq.text.words import normalize, words

_AMBIGUOUS_NUMBERS = normalize("এক একটি একটা নয়").split()  # also "a" and "is not"
# Half a letter, or the end of a sentence within a headline.
_DEBRIS = regex.compile(r"[\ufffd।৷]|(?<![\p{L}\p{M}])\p{M}")
_LONGEST_NAME = 12  # words, with its titles
_REACH = 3  # words, between a number or a negation and what it belongs to
_Placed = tuple[str, Word | None]


class Risks(NamedTuple):
    """Counts of what often makes a headline garbled or untrue, though any can be harmless."""

    other_clauses: float  # than the first that it draws on
    leaps: float
    cut_phrases: float
    cut_start: float
    loose_end: float
    lost_predicate: float
    lost_verb: float
    speaker: float  # of whom the passage reports no speech
    repeats: float


class HeadlineCheck:
    def __init__(self, sentences: Sequence[str]) -> None:
        self._passage = Passage(sentences)
        self._values = {each.value for text in sentences for each in numbers(text, tokenize(text))}

    def faults(self, headline: str) -> list[str]:
        """The words for which it must not be printed.

        Bangla marks no name, so every word but a function word must be the passage's.
        """
        said = words(headline)
        found = self._passage.aligned(said)
        foreign = [
            text
            for text, word in zip(said, found, strict=True)
            if not (word or is_function_word(text) or text[0].isdecimal())
        ]
        changed = [
            text
            for start, end, value in numbers(headline, tokenize(headline))
            if value not in self._values and (text := headline[start:end]) not in _AMBIGUOUS_NUMBERS
        ]
        moved = [*self._moved_numbers(said, found), *self._changed_negations(said, found)]
        return foreign + changed + moved + _DEBRIS.findall(headline)

    def _moved_numbers(self, said: Sequence[str], found: Sequence[Word | None]) -> Iterator[str]:
        """A number keeps what it counts: the next word, or else the last, as in "নিহত ২"."""
        for at, (text, word) in enumerate(zip(said, found, strict=True)):
            if word and text[0].isdecimal() and len(said) > 1:
                is_last = at + 1 == len(said)
                reach = (-2 * _REACH, 2 * _REACH) if is_last else (1, _REACH + 1)
                counted = found[at - 1 if is_last else at + 1]
                is_moved = counted not in self._passage.near(word, *reach)
                if is_moved or self._is_half_a_range(word, found):
                    yield text

    def _is_half_a_range(self, word: Word, found: Sequence[Word | None]) -> bool:
        """As the last of "১৩ থেকে ২০" or of "৭০-৮০" is, without the first."""
        before = [each for each in self._passage.near(word, -2, -1) if each.text != "থেকে"]
        return bool(before) and before[-1].text.isdecimal() and before[-1] not in found

    def _changed_negations(
        self, said: Sequence[str], found: Sequence[Word | None]
    ) -> Iterator[str]:
        """Each must be kept if the words before it are, and none may be added."""
        used = {word for word in found if word}
        denied = {
            before: word.text
            for word in self._passage.words
            if is_negation(word.text)
            for before in self._passage.near(word, -_REACH, 0)
            if before.clause == word.clause
        }
        kept = [at for at, text in enumerate(said) if is_negation(text)]
        for at in kept:
            if not denied.keys() & {*found[max(0, at - 2) : at]}:
                yield said[at]
        clauses = {word.clause: denied[word] for word in used & denied.keys()}
        yield from list(clauses.values())[len(kept) :]

    def risks(self, headline: str) -> Risks:
        said = words(headline)
        found = self._passage.aligned(said)
        # After a colon stands the speaker, who is often named apart from what was said.
        size = len(words(headline.partition(":")[0])) or len(said)
        claim, speaker = ([word for word in part if word] for part in (found[:size], found[size:]))
        pairs = list(zip(said, found, strict=True))
        has_verb = any(is_finite_verb(text) or is_negation(text) for text in said[:size])
        return Risks(
            other_clauses=max(0, len({word.clause for word in claim}) - 1),
            leaps=sum(after.place != before.place + 1 for before, after in pairwise(claim)),
            cut_phrases=sum(map(self._cuts_a_phrase, pairs[: size - 1], pairs[1:size])),
            cut_start=not claim or not self._starts_a_phrase(claim[0]),
            loose_end=any(map(needs_more, said[size - 1 : size] + said[-1:])),
            lost_predicate=not any(map(self._is_predicate, claim)),
            lost_verb=not has_verb and any(map(needs_a_verb, said[:size])),
            speaker=size < len(said) and not any(map(self._is_reported, speaker)),
            repeats=sum(bool(stems(a) & stems(b)) for at, a in enumerate(said) for b in said[:at]),
        )

    def _cuts_a_phrase(self, first: _Placed, second: _Placed) -> bool:
        """An owner, a postposition and a verb each belong to their neighbour in the passage."""
        (text, word), (following, after) = first, second
        if not (word and after) or after.place == word.place + 1:
            return False
        loses_its_noun = is_genitive(word.text) and text != word.text
        is_far = not 0 < after.place - word.place <= _REACH
        leans_back = following in POSTPOSITIONS | CONJUNCTIONS or is_finite_verb(following)
        return loses_its_noun or leans_back or (is_far and needs_more(text))

    def _starts_a_phrase(self, word: Word) -> bool:
        return all(ends_a_phrase(each.text) for each in self._passage.near(word, -1, -1))

    def _is_predicate(self, word: Word) -> bool:
        """Whether only function words part it from the end of its clause."""
        onward = self._passage.words[word.place :]
        rest = [each.text for each in onward if each.clause == word.clause]
        is_last = all(is_function_word(each) or is_finite_verb(each) for each in rest[1:])
        # A subject that follows its verb is no predicate.
        follows_a_verb = len(rest) == 1 and not any(map(is_finite_verb, rest))
        return is_last and not (follows_a_verb and self._is_after_a_verb(word))

    def _is_after_a_verb(self, word: Word) -> bool:
        return any(
            is_finite_verb(each.text) for each in self._passage.near(word, -_LONGEST_NAME, -1)
        )

    def _is_reported(self, word: Word) -> bool:
        """A speaker stands in the clause of "said", or just after it."""
        around = self._passage.near(word, -_LONGEST_NAME, _LONGEST_NAME)
        return any(
            reports_speech(each.text) for each in around if 0 <= word.clause - each.clause <= 1
        )
