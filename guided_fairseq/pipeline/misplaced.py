"""Finds a figure that a sentence gives to the wrong row of a table.

The entailment model passes such a sentence, since each of its words is in the rows that it reads.
"""

from collections.abc import Sequence

from guided_fairseq.guidance.terms import content_words
from guided_fairseq.text.inflections import base_form
from guided_fairseq.text.numbers import numbers, tokenize


def misplaced_figures(sentence: str, rows: Sequence[str]) -> list[str]:
    """Those whose row it does not name, while it names another. A row is its cells, as read."""
    found = []
    for start, end, value in numbers(sentence, tokenize(sentence)):
        holds = [any(value == own.value for own in numbers(row, tokenize(row))) for row in rows]
        said = _terms(sentence[:start] + " " + sentence[end:])
        theirs, others = (
            {
                term
                for row, own in zip(rows, holds, strict=True)
                if own is side
                for term in _terms(row)
            }
            for side in (True, False)
        )
        if theirs and said & (others - theirs) and not said & (theirs - others):
            found.append(sentence[start:end])
    return found


def _terms(text: str) -> set[str]:
    return set(map(base_form, content_words(text)))
