"""The parts of a document, and how a text is split into them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import NamedTuple

import regex

from guided_fairseq.document.kinds import Kind, heading_of, kinds_of, style_of_mark
from guided_fairseq.progress import stoppable
from guided_fairseq.text.sentences import sentence_starts, split_paragraphs
from guided_fairseq.text.transcripts import is_transcript, labelled

_PUNCTUATION = regex.compile(r"[\p{Terminal_Punctuation}](?!\d)")
# Speech recognition can write a whole talk with no punctuation, which no model reads at once.
_RUN_ON, _PIECE = 150, 40  # words
# The head of a mail, on one line as our readers write it, or on several as people paste it.
_SENDER = regex.compile(
    r"From: ([^;<\n]{1,100}?)"
    r"(?:; Date: [^;\n]+(?:; Subject: .*)?\n"
    r"|(?: <[^<>]*>)?\n(?:Date|Sent|Subject): | <.*@.*>\nTo: )"
)
_LEADS_IN = regex.compile(r"[\p{L}\p{N}\p{M}:：,?—–]")  # as the last character above a list


class Origin(NamedTuple):
    """What a reader knows about the text from `start` up to the next origin's start."""

    start: int
    file: str | None = None  # only where there are several
    page: int | None = None  # counted from 1, whatever is printed on it
    kind: Kind | None = None  # None leaves it to be told from the text
    slide: int | None = None  # counted from 1
    speaker: str | None = None
    depth: int = 0  # of an item: 1 in a list, 2 in a list within that, and 0 if it is not known


@dataclass(frozen=True, eq=False)
class Block:
    """A paragraph, a heading, an item of a list, a row of a table or a speaker's turn."""

    kind: Kind
    heading: str | None  # the nearest above it, in its own file or on its own slide
    page: int | None  # on which it starts
    file: str | None
    speaker: str | None  # of a turn, or the sender of a mail
    slide: int | None = None
    lead_in: str | None = None  # of an item: the sentence that opens its list


class Sentence(NamedTuple):
    number: int  # counted from 1, as `--highlight` and evidence count
    text: str
    page: int | None
    block: Block
    slide: int | None = None


class _Paragraph(NamedTuple):
    sentences: list[str]
    origins: list[Origin]  # of each sentence


def sentences_of(text: str, origins: Sequence[Origin]) -> list[Sentence]:
    """The numbers depend on the text alone, so they hold for a plain copy of it too."""
    split = [list(chain.from_iterable(map(_pieces, each))) for each in split_paragraphs(text)]
    places = iter(_origins_of(text, list(chain.from_iterable(split)), origins))
    paragraphs = (_Paragraph(each, list(islice(places, len(each)))) for each in split)
    found = list[Sentence]()
    for _, group in groupby(paragraphs, lambda each: (each.origins[0].file, each.origins[0].slide)):
        own = list(group)
        for paragraph, block in stoppable(zip(own, _blocks(own), strict=True)):
            for said, origin in zip(*paragraph, strict=True):
                found.append(Sentence(len(found) + 1, said, origin.page, block, origin.slide))
    return found


def whereabouts(sentences: Sequence[Sentence]) -> dict[str, list]:
    """Lists with an item for each sentence. One that says nothing of any is left out."""
    lists: dict[str, list] = {
        "files": [each.block.file for each in sentences],
        "pages": [each.page for each in sentences],
        "slides": [each.slide for each in sentences],
        "sections": [each.block.heading for each in sentences],
        "speakers": [each.block.speaker for each in sentences],
    }
    return {name: values for name, values in lists.items() if any(values)}


def text_of(sentences: Iterable[Sentence]) -> str:
    """A line for each block. A turn keeps its speaker, even without its first sentence."""
    lines = []
    for block, own in groupby(sentences, lambda sentence: sentence.block):
        line = " ".join(sentence.text for sentence in own)
        is_bare = block.kind == Kind.TURN and block.speaker and block.speaker != _speaker_of(line)
        label = f"{block.speaker}: " if is_bare else ""
        lines.append(label + line.removeprefix(label))
    return "\n".join(lines)


def spoken(sentence: Sentence) -> str:
    """Less the speaker's name, with which a turn's first sentence starts."""
    turn = labelled(sentence.text)
    return turn[1] if turn and turn[0] == sentence.block.speaker else sentence.text


def _blocks(paragraphs: Sequence[_Paragraph]) -> Iterator[Block]:
    """Those of one file, or of one slide."""
    lines = [" ".join(each.sentences) for each in paragraphs]
    origins = [each.origins[0] for each in paragraphs]
    senders = [
        None if origin.kind == Kind.ROW else _sender(line, following)
        for line, following, origin in zip(lines, [*lines[1:], ""], origins, strict=True)
    ]
    speakers = _speakers(lines, origins)
    known = [
        Kind.HEADING if sender else Kind.TURN if speaker else origin.kind
        for sender, speaker, origin in zip(senders, speakers, origins, strict=True)
    ]
    kinds = kinds_of(lines, known, is_mail=any(senders))
    heading = sender = None
    for at, (origin, lead_in) in enumerate(zip(origins, _lead_ins(paragraphs, kinds), strict=True)):
        if senders[at]:
            heading, sender = None, senders[at]
        speaker = speakers[at] or sender
        yield Block(kinds[at], heading, origin.page, origin.file, speaker, origin.slide, lead_in)
        if kinds[at] == Kind.HEADING:
            heading = heading_of(lines[at])


def _sender(line: str, following: str) -> str | None:
    return head[1] if (head := _SENDER.match(f"{line}\n{following}")) else None


def _speaker_of(line: str) -> str | None:
    return turn[0] if (turn := labelled(line)) else None


def _speakers(lines: Sequence[str], origins: Sequence[Origin]) -> list[str | None]:
    """Whose turn each line is. A line without a name goes on from the one before."""
    speakers = [origin.speaker for origin in origins]
    said = [at for at, origin in enumerate(origins) if origin.kind not in (Kind.ROW, Kind.HEADING)]
    if not any(speakers) and is_transcript("\n".join(lines[at] for at in said)):
        for at in said:
            speakers[at] = _speaker_of(lines[at]) or (speakers[at - 1] if at else None)
    return speakers


def _lead_ins(paragraphs: Sequence[_Paragraph], kinds: Sequence[Kind]) -> Iterator[str | None]:
    """An item's is the item that it stands within, or else the open sentence above its list."""
    opening = None
    above: dict[int | str, str] = {}  # the last item at each level, from the outermost
    for (sentences, origins), kind in zip(paragraphs, kinds, strict=True):
        if kind != Kind.ITEM:
            is_open = kind == Kind.PARAGRAPH and _LEADS_IN.match(sentences[-1][-1])
            opening, above = sentences[-1] if is_open else None, {}
            yield None
            continue
        level = origins[0].depth or style_of_mark(sentences[0])
        while level in above:
            above.popitem()
        yield next(reversed(above.values()), opening)
        above[level] = sentences[-1]


def _pieces(sentence: str) -> Iterator[str]:
    said = sentence.split(" ")
    if len(said) <= _RUN_ON or _PUNCTUATION.search(" ".join(said[_PIECE:-1])):
        yield sentence
    else:
        yield from (" ".join(said[at : at + _PIECE]) for at in range(0, len(said), _PIECE))


def _origins_of(text: str, sentences: list[str], origins: Sequence[Origin]) -> list[Origin]:
    if not origins:
        return [Origin(0)] * len(sentences)
    starts = [origin.start for origin in origins]
    return [origins[bisect_right(starts, at) - 1] for at in sentence_starts(text, sentences)]
