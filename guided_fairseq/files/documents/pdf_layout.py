"""Joins a PDF's lines into paragraphs, by their places and sizes."""

import statistics
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from guided_fairseq.text.document import Origin
from guided_fairseq.text.hyphens import Hyphenation, ends_broken

_OTHER_SIZE = 0.12
_WIDER_GAP = 1.25  # times the usual distance between lines
_NEIGHBOURS = 5  # lines on each side, which show how wide a column is
_NARROWEST = 12  # sizes of type; narrower text is a table's or a list's
_BULLET = regex.compile(r"[•◦▪●■○‣·] ?")
_ITEM = regex.compile(r"[-–*] |\(?(?:\d{1,2}|[a-z])[.)] ")
_STOPPED = regex.compile(r"""(?r)[\p{Sentence_Terminal}:]["'”’»)\]]*$""")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}。、，]{2}")


class Line(NamedTuple):
    """Places are in points, from the lower left corner."""

    text: str
    left: float
    right: float
    bottom: float
    size: float


class Page(NamedTuple):
    lines: list[Line]  # in the order in which the file draws them
    bottom: float
    top: float


def paragraphs(pages: Sequence[Page]) -> tuple[str, list[Origin]]:
    """The text, and where each page starts in it. A paragraph goes on over a page's end."""
    lines = [line for page in pages for line in page.lines]
    numbers = [number for number, page in enumerate(pages, 1) for _ in page.lines]
    edges = [edge for page in pages for edge in _right_edges(page.lines)]
    hyphenation, leading = Hyphenation(line.text for line in lines), _usual_leading(lines)
    pieces, origins, size = [], list[Origin](), 0
    for at, line in enumerate(lines):
        if not origins or origins[-1].page != numbers[at]:
            origins.append(Origin(size, page=numbers[at]))
        text = line.text[_bullet(line) :]
        following = lines[at + 1] if at + 1 < len(lines) else None
        if following and not (
            text and _is_apart(line, following, edges[at], leading, numbers[at] != numbers[at + 1])
        ):
            is_unspaced = not text or _UNSPACED.match(text[-1] + following.text[0])
            text = text if is_unspaced else hyphenation.end_of(text, following.text)
        elif following:
            text += "\n\n"
        pieces.append(text)
        size += len(text)
    return "".join(pieces).rstrip(), origins


def _bullet(line: Line) -> int:
    return match.end() if (match := _BULLET.match(line.text)) else 0


def _usual_leading(lines: Sequence[Line]) -> float:
    """The distance between the lines of a paragraph, in sizes of type."""
    steps = [((a.bottom - b.bottom) / a.size, b.text[0].islower()) for a, b in pairwise(lines)]
    steps = [step for step in steps if 0.7 < step[0] < 3]
    within = [step for step, is_lower in steps if is_lower] or [step for step, _ in steps]
    return statistics.median_low(within) if within else 1.2


def _right_edges(lines: Sequence[Line]) -> list[float]:
    """How far each line could have run."""
    return [
        max(
            other.right
            for other in lines[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]
            if abs(other.left - line.left) < 4 * line.size
            and abs(other.size - line.size) < _OTHER_SIZE * line.size
        )
        for at, line in enumerate(lines)
    ]


def _is_apart(line: Line, following: Line, edge: float, leading: float, is_turn: bool) -> bool:
    """`is_turn` says that `following` is on another page."""
    is_stopped = bool(_STOPPED.match(line.text))
    drop = 0 if is_turn else (line.bottom - following.bottom) / line.size
    if _bullet(following):
        return True
    if (
        abs(drop) < 0.5
        and not is_turn
        and 0 < following.left - line.right + line.size < 3 * line.size
    ):
        return False  # the same line goes on, after a raised or a lowered mark
    if abs(following.size - line.size) > _OTHER_SIZE * line.size:
        return not (ends_broken(line.text) and following.text[0].islower())
    if following.text[0].islower() and not _ITEM.match(following.text) and not is_stopped:
        return drop > 2 * leading
    if (is_stopped and is_turn) or (_is_a_row(line) and _is_a_row(following)):
        return True
    if drop > _WIDER_GAP * leading or edge - line.left < _NARROWEST * line.size:
        return True
    if is_stopped and (
        _ITEM.match(following.text)
        or (
            drop > 0
            and following.left > line.left + line.size / 2
            and not (_bullet(line) or _ITEM.match(line.text))
        )
    ):
        return True
    letter = (following.right - following.left) / len(following.text)
    first_word = 1 if _UNSPACED.match(following.text) else len(following.text.split()[0])
    # Text that was wrapped by its count of letters is more ragged than a typesetter's.
    slack = 0 if is_stopped else (edge - line.left) / 6
    return line.right + letter * (first_word + 2) + slack < edge


def _is_a_row(line: Line) -> bool:
    """Of a table."""
    cells = line.text.split()
    return 3 * sum(cell[0].isdigit() for cell in cells) >= len(cells)
