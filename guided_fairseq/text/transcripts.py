"""Reads a transcript of a meeting: who spoke, and what they said."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import regex

from guided_fairseq.text.speech import tidied, without_fillers
from guided_fairseq.text.words import words

_TIME = r"[\[(]?\d[\d:.]{3,11}[\])]?"
_TURN = regex.compile(
    rf"(?:{_TIME} +)?(?P<speaker>\p{{L}}[^:\n;!?(\[]{{0,60}}?(?:\((?!\d)[^()\n]{{1,120}}\))?)"
    rf" ?(?:{_TIME})?:(?!//|\d) *(?P<said>.*)"
)
_LONGEST_NAME = 5  # words, before any bracket
_SPEAKS = regex.compile(r"(?i)\b(?:I|we|you|yes|yeah|okay|thanks?)\b")
# A turn of no more words than this only shows that someone is listening.
_LONGEST_MURMUR = 2


class Statement(NamedTuple):
    speaker: str
    text: str


def is_transcript(document: str) -> bool:
    """The same few labels start most lines, and unlike a form's fields, they say "I" and "we"."""
    lines = list(filter(str.strip, document.split("\n")))
    labels = Counter(turn[0] for line in lines if (turn := labelled(line)))
    recurring = [count for count in labels.values() if count > 1]
    is_talk = sum(bool(_SPEAKS.search(line)) for line in lines) >= sum(recurring) / 5
    return len(recurring) > 1 and sum(recurring) >= max(4, len(lines) / 3) and is_talk


def turns(document: str) -> Iterator[Statement]:
    """Each line with its speaker, which is "" before the first label."""
    speaker = ""
    for line in document.split("\n"):
        speaker, said = labelled(line) or (speaker, line.strip())
        if said:
            yield Statement(speaker, said)


def statements(document: str) -> list[Statement]:
    """The sentences in order, tidied. One goes on over a listener's "mm-hmm"."""
    joined: list[tuple[str, list[str]]] = []
    for speaker, said in turns(document):
        said = without_fillers(said)
        if joined and joined[-1][0] == speaker:
            joined[-1][1].append(said)
        elif speaker and len(words(said)) > _LONGEST_MURMUR:
            joined.append((speaker, [said]))
    return [Statement(speaker, each) for speaker, said in joined for each in tidied(" ".join(said))]


def labelled(line: str) -> tuple[str, str] | None:
    """The speaker and the words, if the line starts with a name."""
    if not (match := _TURN.match(line.strip())):
        return None
    name = match["speaker"].partition("(")[0].split()
    # "The first problem: …" is someone's sentence, and "de Vries" is a name.
    is_name = len(name) <= _LONGEST_NAME and 2 * sum(word.islower() for word in name) <= len(name)
    return (match["speaker"].strip(), match["said"]) if is_name else None
