"""What a reader finds in a file, and how that becomes one document."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from guided_fairseq.document.blocks import Kind, Origin
from guided_fairseq.document.document import Document
from guided_fairseq.text.typography import kept_whole

_BETWEEN_PARTS = "\n\n"  # so that no two are taken for one wrapped paragraph
_SAYS_SOMETHING = regex.compile(r"[\p{L}\p{N}]")


class Part(NamedTuple):
    """The text of a block. The other fields are those of an `Origin`, but for the last."""

    text: str
    kind: Kind | None = None
    depth: int = 0
    slide: int | None = None
    speaker: str | None = None
    quoted: int = 0  # in how many of a mail's quotations it stands


class TooMuchTextError(Exception):
    """A small file would give far more text than a document may have."""


def turn(speaker: str | None, words: str) -> Part:
    return Part(f"{speaker}: {words}", Kind.TURN, speaker=speaker) if speaker else Part(words)


def lines_of(parts: Iterable[Part]) -> list[Part]:
    """A part for each line, and an empty one between those that were apart."""
    return [part._replace(text=line) for part in parts for line in [*part.text.split("\n"), ""]]


def document_from(parts: Iterable[Part], gaps: Sequence[str] = ()) -> Document:
    texts, origins, start = [], [], 0
    for part in parts:
        if _SAYS_SOMETHING.search(part.text):
            origins.append(
                Origin(
                    start, kind=part.kind, slide=part.slide, speaker=part.speaker, depth=part.depth
                )
            )
            texts.append(kept_whole(part.text) if part.kind == Kind.ROW else part.text)
            start += len(part.text) + len(_BETWEEN_PARTS)
    return Document.of(_BETWEEN_PARTS.join(texts), origins, gaps)


def named(names: Sequence[object], most: int = 5) -> str:
    """For a note: "a, b, c and 4 more"."""
    more = f" and {len(names) - most} more" * (len(names) > most)
    return ", ".join(map(str, names[:most])) + more
