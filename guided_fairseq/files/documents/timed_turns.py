"""Transcripts with a time on each turn, as Teams, Zoom and Otter save them in text or in Word."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from guided_fairseq.document.blocks import Kind
from guided_fairseq.files.documents.parts import Part, lines_of, turn
from guided_fairseq.text.words import one_line

_CLOCK = r"(?P<time>\d{1,3}(?::\d\d?){1,2})(?:[.,]\d{1,7})?(?: ?(?P<half>(?i:[ap]m)))?"
_TIME = rf"[\[(]?{_CLOCK}(?: ?(?:-->|[-–]) ?[\d:.,]+)?[\])]?"
_NAME = r"(?P<name>[\p{L}+][^:;!?\[\]]{0,80}?)"
# The first that fits most of a file's turns is used for all of it. Each is one line, or two.
_LAYOUTS = [
    regex.compile(layout)
    for layout in (
        rf"{_TIME} From {_NAME}(?: (?i:to) [^:]{{1,80}})? ?:(?P<said>.*)",  # Zoom's chat
        rf"\[{_NAME}\] {_TIME}",  # Zoom's captions
        rf"{_NAME}(?: [-–|])? {_TIME}:?",  # Teams and Otter
        rf"{_TIME}[ \n](?:[-–] )?{_NAME} ?:(?!\d)(?P<said>.*)",
        rf"{_NAME} (?=[\[(]){_TIME}:? (?P<said>.*)",
        rf"{_TIME}[ \n]{_NAME}",  # the older Teams
        rf"{_NAME}\n{_TIME}",  # as it is copied from Teams' window
    )
]
_TIME_ALONE = regex.compile(_TIME)
_HAS_A_TIME = regex.compile(r"\d:\d")
_NOT_SAID = regex.compile(
    r"(?i)Transcribed by \S*otter\.ai\S*|[^.]{1,80} (?:started|stopped) transcription"
    r"|[^.]{1,80} (?:joined|left) the meeting"
)
_LOG_LEVEL = regex.compile(r"\b(?:DEBUG|INFO|WARN|WARNING|ERROR)\b")
_ENDED = regex.compile(r"""(?r)\p{Sentence_Terminal}["'”’)]*$""")
_LONGEST_NAME = 6  # words


class _Head(NamedTuple):
    line: int
    end: int  # the line after its last
    name: str
    moment: int  # in seconds, or in minutes where the file gives none
    said: str


def with_turns(parts: Sequence[Part]) -> Sequence[Part]:
    """Each turn as "Name: words". Parts that are no such transcript come back as they are."""
    lines = [
        line._replace(text=one_line(line.text)) for line in lines_of(parts) if line.text.strip()
    ]
    texts = ["" if line.kind == Kind.ROW else line.text for line in lines]
    timed = [at for at, text in enumerate(texts) if _HAS_A_TIME.search(text[:120])]
    found = (list(_heads(layout, texts, timed)) for layout in _LAYOUTS)
    talks = [heads for heads in found if _is_talk(heads, texts)]
    if not (heads := max(talks, key=len, default=[])):
        return parts
    opening = [line for line in lines[: heads[0].line] if not _NOT_SAID.fullmatch(line.text)]
    turns: list[tuple[str, list[str]]] = []
    for head, end in zip(heads, [*(head.line for head in heads[1:]), None], strict=True):
        said = [head.said, *(line.text for line in lines[head.end : end])]
        if not (said := [each for each in said if _is_said(each)]):
            continue
        # Captions break a sentence over several turns.
        if turns and turns[-1][0] == head.name and not _ENDED.match(turns[-1][1][-1]):
            turns[-1][1].extend(said)
        else:
            turns.append((head.name, said))
    return [*opening, *(turn(name, " ".join(said)) for name, said in turns)]


def _is_said(line: str) -> bool:
    return bool(line) and not (_TIME_ALONE.fullmatch(line) or _NOT_SAID.fullmatch(line))


def _heads(layout: regex.Pattern, texts: Sequence[str], timed: Sequence[int]) -> Iterator[_Head]:
    free = 0
    for at in timed:
        for start, end in ((at, at + 1), (at, at + 2), (at - 1, at + 1)):
            head = start >= free and layout.fullmatch("\n".join(texts[start:end]))
            if head and _is_a_name(name := head["name"].strip()):
                yield _Head(
                    start, end, name, _moment(head), head.groupdict().get("said", "").strip()
                )
                free = end
                break


def _is_a_name(name: str) -> bool:
    """A sentence such as "We meet again at 3:30" also ends with a time."""
    words = name.partition("(")[0].split()
    is_prose = len(words) > 2 and 2 * sum(word.islower() for word in words) > len(words)
    is_a_sentence = regex.search(r"\p{Ll}{3}\.$| (?:at|by|from|to|until)$", name)
    return "\n" not in name and len(words) <= _LONGEST_NAME and not (is_prose or is_a_sentence)


def _moment(head: regex.Match) -> int:
    fields = [int(each) for each in head["time"].split(":")]
    if head["half"]:
        fields[0] = fields[0] % 12 + 12 * (head["half"].lower() == "pm")
    return sum(field * 60**place for place, field in enumerate(reversed(fields)))


def _is_talk(heads: Sequence[_Head], texts: Sequence[str]) -> bool:
    """An agenda has times too, but they are round, and its titles do not take turns."""
    if len(heads) < 2 or any(_LOG_LEVEL.search(head.name) for head in heads):
        return False
    ends = [*(head.line for head in heads[1:]), len(texts)]
    with_words = sum(
        bool(head.said) or head.end < end for head, end in zip(heads, ends, strict=True)
    )
    backwards = sum(after.moment < before.moment for before, after in pairwise(heads))
    names = Counter(head.name for head in heads)
    are_round = all(head.moment % 5 == 0 for head in heads)
    takes_turns = len(names) > 1 and sum(n > 1 for n in names.values()) >= 1 + are_round
    is_a_recording = heads[0].moment < 60 or all(
        regex.search(r"\d:\d\d?:\d\d", " ".join(texts[head.line : head.end])) for head in heads
    )
    is_in_order = backwards <= len(heads) / 10
    return with_words >= 0.75 * len(heads) and is_in_order and (takes_turns or is_a_recording)
