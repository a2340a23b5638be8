"""What the headline judge sees: each word's form, and the way a headline takes through its passage.

The judge's weights depend on all of it, so a change here needs examples/headlines/judge.py again.
"""

from collections.abc import Iterator, Sequence
from os.path import commonprefix

from guided_fairseq.rules.headline_alignment import Passage, Word
from guided_fairseq.text.bangla_grammar import is_finite_verb, is_function_word, is_negation, stems
from guided_fairseq.text.words import gaps, words

Features = list[str]  # of one word; every word of a text has as many
_LONGEST_ENDING = 4  # characters


class HeadlineFeatures:
    def __init__(self, sentences: Sequence[str]) -> None:
        self.passage = Passage(sentences)
        self._marks = [mark for sentence in sentences for mark in _marks(sentence)]

    def of_passage(self) -> list[Features]:
        return [
            [*_form(word.text, mark), f"sentence {min(word.sentence, 3)}"]
            for word, mark in zip(self.passage.words, self._marks, strict=True)
        ]

    def of_headline(self, headline: str) -> Iterator[tuple[Features, int]]:
        """Each with its word's place in the passage, or -1."""
        said, seen, before = words(headline), set[str](), None
        for text, mark, word in zip(
            said, _marks(headline), self.passage.aligned(said), strict=True
        ):
            is_repeat = bool(stems(text) & seen)
            features = [*_form(text, mark), f"repeat {is_repeat}", *self._step(before, word)]
            yield [*features, *_change(word.text if word else "", text)], word.place if word else -1
            seen, before = seen | stems(text), word or before

    def _step(self, before: Word | None, word: Word | None) -> Features:
        if not (before and word):
            return ["step first" if word else "step new"] * 3
        passed = "".join(self._marks[before.place : max(0, word.place - 1)])
        is_near = before.sentence == word.sentence
        return [
            f"step {_roughly(word.place - before.place) if is_near else 'far'}",
            f"clauses {_roughly(word.clause - before.clause)}",
            f"comma passed {is_near and (',' in passed or ';' in passed)}",
        ]


def _marks(text: str) -> list[str]:
    """The punctuation after each word."""
    return [gap.strip()[:2] for gap in gaps(text)[1:]]


def _form(word: str, mark: str) -> Features:
    word = "0" if word[0].isdecimal() else word
    endings = (f"last {size} {word[-size:]}" for size in range(1, _LONGEST_ENDING + 1))
    kind = is_finite_verb(word), is_function_word(word), is_negation(word)
    return [f"word {word}", f"start {word[:3]}", *endings, f"mark {mark}", f"kind {kind}"]


def _change(old: str, new: str) -> Features:
    shared = len(commonprefix([old, new]))  # noqa: RUF071
    ending, new_ending = (each[shared:][:_LONGEST_ENDING] for each in (old, new))
    return [f"changed {old != new}", f"from {ending} to {new_ending}"]


def _roughly(distance: int) -> int:
    size = abs(distance)
    return distance if size < 4 else (1 + size.bit_length()) * distance // size
