"""The parts of a document, and how a text is split into them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, groupby
from typing import NamedTuple

import regex

from guided_fairseq.text.sentences import sentence_starts, split_paragraphs
from guided_fairseq.text.transcripts import is_transcript, labelled
from guided_fairseq.text.wrapping import BULLETS

_MARKED_HEADING = regex.compile(r"#+ ")
_MARKED_ITEM = regex.compile(rf"[{BULLETS}] |\(?(?:\d{{1,3}}|[a-z])[.)] ")
_PUNCTUATION = regex.compile(r"[\p{Terminal_Punctuation}](?!\d)")
# Speech recognition can write a whole talk with no punctuation, which no model reads at once.
_RUN_ON, _PIECE = 150, 40  # words


class Kind(StrEnum):
    PARAGRAPH = "paragraph"
    HEADING = "heading"
    ITEM = "item"  # of a list
    ROW = "row"  # of a table
    TURN = "turn"  # of a speaker


class Origin(NamedTuple):
    """What a reader knows about the text from `start` up to the next origin's start."""

    start: int
    file: str | None = None  # only where there are several
    page: int | None = None  # counted from 1, whatever is printed on it
    kind: Kind | None = None  # None leaves it to be told from the text


@dataclass(frozen=True, eq=False)
class Block:
    """A paragraph, a heading, an item of a list, a row of a table or a speaker's turn."""

    kind: Kind
    heading: str | None  # the nearest above it, in its own file
    page: int | None  # on which it starts
    file: str | None
    speaker: str | None


class Sentence(NamedTuple):
    number: int  # counted from 1, as `--highlight` and evidence count
    text: str
    page: int | None
    block: Block


def sentences_of(text: str, origins: Sequence[Origin]) -> list[Sentence]:
    """The numbers depend on the text alone, so they hold for a plain copy of it too."""
    paragraphs = [list(chain.from_iterable(map(_pieces, each))) for each in split_paragraphs(text)]
    places = _origins_of(text, list(chain.from_iterable(paragraphs)), origins)
    has_turns, found = is_transcript(text), list[Sentence]()
    file = heading = speaker = None
    for paragraph in paragraphs:
        origin, line = places[len(found)], " ".join(paragraph)
        if origin.file != file:
            file, heading, speaker = origin.file, None, None
        if has_turns and (turn := labelled(line)):
            speaker = turn[0]
        kind = Kind.TURN if speaker else origin.kind or _kind_by_its_mark(line)
        block = Block(kind, heading, origin.page, file, speaker)
        for said in paragraph:
            found.append(Sentence(len(found) + 1, said, places[len(found)].page, block))
        if kind == Kind.HEADING:
            heading = line.lstrip("# ")
    return found


def text_of(sentences: Iterable[Sentence]) -> str:
    """A line for each block. A turn keeps its speaker, even without its first sentence."""
    lines = []
    for block, own in groupby(sentences, lambda sentence: sentence.block):
        line = " ".join(sentence.text for sentence in own)
        lines.append(f"{block.speaker}: {line}" if block.speaker and not labelled(line) else line)
    return "\n".join(lines)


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


def _kind_by_its_mark(line: str) -> Kind:
    if _MARKED_HEADING.match(line):
        return Kind.HEADING
    return Kind.ITEM if _MARKED_ITEM.match(line) else Kind.PARAGRAPH
