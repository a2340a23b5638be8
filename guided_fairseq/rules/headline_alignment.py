"""Finds where each word of a Bangla headline stands in the passage that it was written from."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from guided_fairseq.text.bangla_grammar import is_finite_verb, is_negation, stems, verb_root
from guided_fairseq.text.words import words

# What a step from one word to the next costs. Only their order matters.
_SKIP, _BACK, _OTHER_SENTENCE, _OTHER_FORM, _A_WORD = 1.0, 1.5, 3.0, 0.4, 0.01
_MOST_FORMS = 16  # the first of each word; the work grows with their square


class Word(NamedTuple):
    text: str
    place: int
    sentence: int
    clause: int  # counted through the passage; a finite verb ends one


class Passage:
    def __init__(self, sentences: Sequence[str]) -> None:
        self.words: list[Word] = []
        clause = 0
        for number, sentence in enumerate(sentences):
            for text, following in pairwise([*words(sentence), ""]):
                self.words.append(Word(text, len(self.words), number, clause))
                ends = is_finite_verb(text) or is_negation(text)
                clause += not following or (ends and not is_negation(following))
        self._nouns, self._verbs = defaultdict[str, set[Word]](set), defaultdict(set)
        for word in self.words:
            for stem in stems(word.text):
                self._nouns[stem].add(word)
            self._verbs[verb_root(word.text)].add(word)

    def forms_of(self, text: str) -> list[Word]:
        """The words that are `text`, or the same noun or verb with another ending."""
        root = verb_root(text, is_finite=True)
        found = [self._nouns[stem] for stem in stems(text)] + [self._verbs[root]] * bool(root)
        return sorted(set().union(*found), key=lambda word: word.place)

    def aligned(self, headline: Sequence[str]) -> list[Word | None]:
        """The way through the passage with the fewest leaps. A word that it lacks gets None."""
        ways: list[tuple[float, list[Word]]] = [(0.0, [])]
        forms = [self.forms_of(text)[:_MOST_FORMS] for text in headline]
        for text, own in zip(headline, forms, strict=True):
            ways = [
                min((cost + _step(way[-1:], word, text), [*way, word]) for cost, way in ways)
                for word in own
            ] or ways
        best = iter(min(ways)[1])
        return [next(best) if own else None for own in forms]

    def near(self, word: Word, first: int, last: int) -> list[Word]:
        """Those of its sentence, from `first` to `last` words after it."""
        found = self.words[max(0, word.place + first) : max(0, word.place + last + 1)]
        return [each for each in found if each.sentence == word.sentence]


def _step(before: Sequence[Word], word: Word, text: str) -> float:
    cost = _OTHER_FORM * (word.text != text)
    if not before:
        return cost + _A_WORD * word.place
    ahead = word.place - before[0].place
    if word.sentence != before[0].sentence:
        return cost + _OTHER_SENTENCE
    return cost + _A_WORD * abs(ahead) + (0 if ahead == 1 else _SKIP if ahead > 0 else _BACK)
