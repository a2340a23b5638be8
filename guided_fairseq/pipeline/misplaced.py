"""Finds a figure that is given to the wrong row, and words that are given to the wrong speaker.

The entailment model passes both, since each of their words is in what it reads.
"""

from collections.abc import Sequence

from guided_fairseq.document.blocks import Sentence, spoken
from guided_fairseq.document.statements import short_name
from guided_fairseq.guidance.terms import content_forms
from guided_fairseq.text.numbers import numbers, tokenize
from guided_fairseq.text.words import words

_FEWEST_WORDS = 2  # that tie a statement to a turn


def misplaced_figures(sentence: str, rows: Sequence[str]) -> list[str]:
    """Those whose row it does not name, while it names another."""
    held = [
        ({own.value for own in numbers(row, tokenize(row))}, content_forms(row)) for row in rows
    ]
    found = []
    for start, end, value in numbers(sentence, tokenize(sentence)):
        theirs, others = set[str](), set[str]()
        for values, forms in held:
            (theirs if value in values else others).update(forms)
        said = content_forms(f"{sentence[:start]} {sentence[end:]}")
        if theirs and said & (others - theirs) and not said & (theirs - others):
            found.append(sentence[start:end])
    return found


def misplaced_speaker(sentence: str, turns: Sequence[Sentence]) -> list[str]:
    """The one whom it opens with, if it mostly holds what another speaker said of themselves."""
    names = [short_name(turn.block.speaker or "") for turn in turns]
    opening = sentence.lower().removeprefix("the ")
    if not (subjects := [name for name in names if opening.startswith(f"{name.lower()} ")]):
        return []
    subject = max(subjects, key=len)
    said = content_forms(sentence) - content_forms(" ".join(names))
    own, most_of_another = set[str](), 0
    for name, text in zip(names, map(spoken, turns), strict=True):
        shared = said & content_forms(text)
        if name == subject or subject.lower() in text.lower():
            own |= shared
        elif {"i", "you"}.intersection(words(text)) == {"i"}:
            most_of_another = max(most_of_another, len(shared))
    return [subject] if most_of_another >= _FEWEST_WORDS * max(len(own), 1) else []
