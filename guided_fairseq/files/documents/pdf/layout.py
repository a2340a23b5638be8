"""Joins a PDF's lines into paragraphs, by their places and sizes."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

import regex

from guided_fairseq.document.blocks import Kind, Origin
from guided_fairseq.files.documents.pdf.forms import BOXES
from guided_fairseq.files.documents.pdf.page import Line, Page
from guided_fairseq.text.hyphens import Hyphenation, ends_broken
from guided_fairseq.text.typography import RAISED

_OTHER_SIZE = 0.12
_LARGER = 1.12  # than the body, as a heading is
_WIDER_GAP = 1.25  # times the usual distance between lines
_NEIGHBOURS = 5  # lines on each side, which show how wide a column is
_NARROWEST = 12  # sizes of type; narrower text is a table's or a list's
_BULLET = regex.compile(r"[•◦▪●■○‣·] ?")
_ITEM = regex.compile(r"[-–*] |\(?(?:\d{1,2}|[a-z])[.)] ")
_HEADING = regex.compile(r"(?=.*\p{L}).{1,160}(?<![.,;。।])")
_STOPPED = regex.compile(rf"""(?r)[\p{{Sentence_Terminal}}:]["'”’»)\]{RAISED}]*$""")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}。、，]{2}")


class _Placed(NamedTuple):
    line: Line
    page: int
    edge: float


def body_size(pages: Sequence[Page]) -> int:
    sizes = Counter[int]()
    for line in (line for page in pages for line in page.lines):
        sizes[round(line.size)] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def paragraphs(pages: Sequence[Page]) -> tuple[str, list[Origin]]:
    """The text, and the page and kind of each part. A paragraph goes on over a page's end."""
    placed = [
        _Placed(line, number, edge)
        for number, page in enumerate(pages, 1)
        for line, edge in zip(page.lines, _right_edges(page.lines), strict=True)
    ]
    body = body_size(pages)
    placed = list(_notes_last(placed, body))
    hyphenation = Hyphenation(each.line.text for each in placed)
    is_body_bold = 2 * sum(each.line.is_bold for each in placed) > len(placed)
    pieces, origins, size = [], list[Origin](), 0
    for block in _blocks(placed):
        lines = [each.line for each in block]
        kind = _kind(lines, body, is_body_bold)
        for (line, page, _), following in zip_longest(block, lines[1:]):
            if not origins or (origins[-1].page, origins[-1].kind) != (page, kind):
                origins.append(Origin(size, page=page, kind=kind))
            text = line.text[_bullet(line) :]
            if not following:
                text += "\n\n" * bool(text)
            elif text and not _UNSPACED.match(text[-1] + following.text[0]):
                text = hyphenation.end_of(text, following.text)
            pieces.append(text)
            size += len(text)
    return "".join(pieces).rstrip(), origins


def _blocks(placed: list[_Placed]) -> list[list[_Placed]]:
    leading = _usual_leading([each.line for each in placed if not each.line.row])
    blocks = [placed[:1]] if placed else []
    for (line, page, edge), following in pairwise(placed):
        has_text = _bullet(line) < len(line.text) and line.text not in BOXES
        if has_text and _is_apart(line, following.line, edge, leading, page != following.page):
            blocks.append([])
        blocks[-1].append(following)
    return blocks


def _kind(lines: list[Line], body: int, is_body_bold: bool) -> Kind | None:
    first, text = lines[0], " ".join(line.text for line in lines)
    if _bullet(first) or text.startswith(BOXES):
        return Kind.ITEM
    if first.row:
        return Kind.ROW
    is_bold = all(line.is_bold for line in lines) and not is_body_bold and first.size > 0.92 * body
    if (is_bold or first.size > _LARGER * body) and _HEADING.fullmatch(text):
        return Kind.HEADING
    return Kind.ITEM if _ITEM.match(text) else None


def _notes_last(placed: list[_Placed], body: int) -> Iterator[_Placed]:
    """A footnote or a caption in the middle of a sentence waits for a line that ends one."""
    runs = [list(run) for _, run in groupby(placed, lambda each: each.line.size < 0.92 * body)]
    waiting: list[_Placed] = []
    for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if before and after and run[0].line.size < 0.92 * body and _goes_on(before[-1], after[0]):
            waiting += run
            continue
        for each in run:
            yield each
            if _STOPPED.match(each.line.text):
                yield from waiting
                waiting = []
    yield from waiting


def _goes_on(last: _Placed, first: _Placed) -> bool:
    line, following = last.line, first.line
    if line.row or following.row:
        return False
    if _STOPPED.match(line.text) or abs(line.size - following.size) > _OTHER_SIZE * line.size:
        return False
    is_full = last.edge - line.right < (last.edge - line.left) / 6 > 4 * line.size
    return is_full and (following.text[0].islower() or first.page == last.page + 1)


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
            if other is line
            or (
                abs(other.left - line.left) < 4 * line.size
                and abs(other.size - line.size) < _OTHER_SIZE * line.size
                and not other.row
            )
        )
        for at, line in enumerate(lines)
    ]


def _is_apart(line: Line, following: Line, edge: float, leading: float, is_turn: bool) -> bool:
    """`is_turn` says that `following` is on another page."""
    is_stopped = bool(_STOPPED.match(line.text))
    drop = 0 if is_turn else (line.bottom - following.bottom) / line.size
    if line.row or following.row or _bullet(following) or following.text.startswith(BOXES):
        return True
    if abs(following.size - line.size) > _OTHER_SIZE * line.size:
        return not (ends_broken(line.text) and following.text[0].islower())
    if following.text[0].islower() and not _ITEM.match(following.text) and not is_stopped:
        return drop > 2 * leading
    if (is_stopped and is_turn) or (_is_a_row(line) and _is_a_row(following)):
        return True
    if line.is_bold != following.is_bold and (is_stopped or edge - line.right > 2 * line.size):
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
