"""Tells a transcript from other text, and a speaker's name from their words."""

from collections import Counter

import regex

from guided_fairseq.text.typography import is_row

_TIME = r"[\[(]?\d[\d:.]{3,11}[\])]?"
_TURN = regex.compile(
    rf"(?:{_TIME} +)?(?P<speaker>\p{{L}}[^:\n;!?(\[]{{0,60}}?(?:\((?!\d)[^()\n]{{1,120}}\))?)"
    rf" ?(?:{_TIME})?:(?!//|\d) *(?P<said>.*)"
)
_LONGEST_NAME = 5  # words, before any bracket
_MAIL_FIELDS = frozenset({"From", "Sent", "Date", "To", "Cc", "Subject"})
_SPEAKS = regex.compile(r"(?i)\b(?:I|we|you|yes|yeah|okay|thanks?)\b")


def is_transcript(document: str) -> bool:
    """The same few labels start most lines, and unlike a form's fields, they say "I" and "we"."""
    lines = list(filter(str.strip, document.split("\n")))
    labels = Counter(turn[0] for line in lines if (turn := labelled(line)))
    recurring = [count for count in labels.values() if count > 1]
    is_talk = sum(bool(_SPEAKS.search(line)) for line in lines) >= sum(recurring) / 5
    return len(recurring) > 1 and sum(recurring) >= max(4, len(lines) / 3) and is_talk


def labelled(line: str) -> tuple[str, str] | None:
    """The speaker and the words, if the line starts with a name."""
    if not (match := _TURN.match(line.strip())) or match["speaker"] in _MAIL_FIELDS or is_row(line):
        return None
    name = match["speaker"].partition("(")[0].split()
    # "The first problem: …" is someone's sentence, and "de Vries" is a name.
    is_name = len(name) <= _LONGEST_NAME and 2 * sum(word.islower() for word in name) <= len(name)
    return (match["speaker"].strip(), match["said"]) if is_name else None
