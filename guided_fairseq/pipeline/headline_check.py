"""Finds the words, numbers and negations of a Bangla headline that are not its passage's."""

from collections.abc import Iterator, Sequence

import regex

from guided_fairseq.rules.headline_alignment import Passage, Word
from guided_fairseq.text.bangla_grammar import is_function_word, is_negation
from guided_fairseq.text.numbers import numbers, tokenize
from guided_fairseq.text.words import normalize, words

_AMBIGUOUS_NUMBERS = normalize("এক একটি একটা নয়").split()  # also "a" and "is not"
# Half a letter, or the end of a sentence within a headline.
_DEBRIS = regex.compile(r"[\ufffd।৷]|(?<![\p{L}\p{M}])\p{M}")
_REACH = 3  # words, between a number or a negation and what it belongs to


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
