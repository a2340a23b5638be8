"""Makes lines of a page's words. Pieces of text that stand side by side become one row."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from guided_fairseq.files.documents.pdf.drawings import Drawings
from guided_fairseq.files.documents.pdf.forms import BOXES
from guided_fairseq.files.documents.pdf.grids import AMOUNT, TALLEST_CELL, whole_rules, with_grids
from guided_fairseq.files.documents.pdf.page import (
    Box,
    Line,
    Row,
    Run,
    Word,
    box_of,
    cell_of,
    line_of,
    text_of,
)

_TOP_ROWS = 5  # which show whether a column holds figures
_PROSE = 14  # sizes of type, the width of a narrow column
_BULLET = regex.compile(r"[•◦▪●■○‣·□❑❒➢\p{Co}]")
# In heights of a line:
_GAP = 0.6  # between cells
_CLEAR_GAP = 0.75
_NEXT_LINE = 1.5  # down to the next line of a cell
_LABEL_GAP = 2.5  # from a bullet or a tick box to its text


class _Piece(NamedTuple):
    """Words with no gap between them."""

    words: Run
    box: Box
    run: int


def lines_of(runs: list[Run], drawings: Drawings) -> list[Line]:
    rules, lines = whole_rules(drawings), list[Line]()
    for _, group in groupby(with_grids(runs, rules), type):
        parts = list(group)
        lines += [_line_of_row(part) for part in parts if isinstance(part, Row)]
        lines += _lines(_row_by_row([part for part in parts if isinstance(part, list)]), rules)
    return lines


def _line_of_row(row: Row) -> Line:
    text = " ".join(cell.text for cell in row.cells)
    return Line(text, row.box.left, row.box.right, row.box.bottom, row.size, row=row)


def _row_by_row(runs: list[Run]) -> list[Run]:
    """A table that is drawn column by column is told from wrapped cells by its figures."""
    stacks = [runs[:1]] if runs else []
    for above, run in pairwise(runs):
        if run[0].box.y > above[0].box.bottom:
            stacks.append([])
        stacks[-1].append(run)
    tables = [stacks[:1]]
    for before, stack in pairwise(stacks):
        head = stack[0][0].box
        if not any(box_of(r).right < head.left and head.is_level_with(r[0].box) for r in before):
            tables.append([])
        tables[-1].append(stack)
    ordered: list[Run] = []
    for table in tables:
        own = [run for stack in table for run in stack]
        figures = (
            sum(bool(AMOUNT.fullmatch(text_of(run))) for run in s[:_TOP_ROWS]) for s in table[1:]
        )
        if len(table) > 1 and len(table[0]) > 2 and max(figures) > 1 and _is_one_table(table):
            own.sort(key=lambda run: (-round(run[0].box.y), run[0].box.left))
        ordered += own
    return ordered


def _is_one_table(stacks: list[list[Run]]) -> bool:
    """Its columns start level with each other, and each lies to the right of the one before."""
    heads = [stack[0][0].box for stack in stacks[1:]]
    is_level = all(a.is_level_with(b) and a.right < b.left for a, b in pairwise(heads))
    rows = [run for run in stacks[0] if run[0].box.y < heads[0].top]
    return is_level and len(rows) > 2 and all(box_of(r).right < heads[0].left for r in rows)


def _lines(runs: list[Run], rules: Drawings) -> Iterator[Line]:
    pieces = [
        _Piece(words, box_of(words), number)
        for number, run in enumerate(runs)
        for words in _split(run, rules.down)
    ]
    done = 0
    for starts in _rows(pieces, rules.across):
        yield from _prose(pieces[done : starts[0]])
        own, done = pieces[starts[0] : starts[-1]], starts[-1]
        cells = [cell_of([piece.words for piece in pieces[a:b]]) for a, b in pairwise(starts)]
        cells.sort(key=lambda cell: cell.box.left)
        box, height = Box.around(cell.box for cell in cells), own[0].words[0].box.height
        is_clear = any(_is_clear(pieces[at - 1], pieces[at], rules.down) for at in starts[1:-1])
        above = [rule for rule in rules.across if -height / 4 < rule.y - box.top < 0.8 * height]
        prose = list(_prose(own))
        size = max(line.size for line in prose)
        yield _line_of_row(Row(cells, box, size, None, prose, is_clear, above))
    yield from _prose(pieces[done:])


def _prose(pieces: Sequence[_Piece]) -> Iterator[Line]:
    for _, same in groupby(pieces, lambda piece: piece.run):
        yield line_of([word for piece in same for word in piece.words])


def _split(run: Run, uprights: Sequence[Box]) -> list[Run]:
    gaps = [a.box.gap_to(b.box) for a, b in pairwise(run)]
    height = max(word.box.height for word in run)
    if not gaps or (max(gaps) < _GAP * height and not uprights):
        return [run]
    # The gaps of a justified line are all alike.
    is_stretched = len(gaps) > 1 and max(gaps) < min(1.1 * min(gaps), 1.5 * height)
    pieces = [run[:1]]
    for (before, word), gap in zip(pairwise(run), gaps, strict=True):
        is_apart = gap > _GAP * height and not is_stretched
        if is_apart and gap < _LABEL_GAP * height and _is_a_label(before, word):
            is_apart = False
        if is_apart or (gap > height / 4 and _is_ruled_off(before.box, word.box, uprights)):
            pieces.append([])
        pieces[-1].append(word)
    return pieces


def _is_a_label(mark: Word, word: Word) -> bool:
    return word.text not in BOXES and (mark.text in BOXES or bool(_BULLET.fullmatch(mark.text)))


def _is_ruled_off(a: Box, b: Box, uprights: Sequence[Box]) -> bool:
    return any(a.right < rule.x < b.left and rule.bottom < a.y < rule.top for rule in uprights)


def _is_clear(before: _Piece, piece: _Piece, uprights: Sequence[Box]) -> bool:
    """A typesetter leaves more room after a stop."""
    last = before.words[-1]
    least = (2 if last.text[-1] in ".,;:!?" else 1) * _CLEAR_GAP * last.box.height
    return before.box.gap_to(piece.box) > least or _is_ruled_off(before.box, piece.box, uprights)


def _rows(pieces: Sequence[_Piece], rules: Sequence[Box]) -> Iterator[list[int]]:
    """For each row, the pieces at which its cells start, and the one after its last.

    A program draws all lines of a cell before the next cell, so a step to the side leads from the
    last line of one to the first line of another.
    """
    steps = [at for at in range(1, len(pieces)) if _is_beside(*pieces[at - 1 : at + 2])]
    is_under = [False, *(_is_under(a.box, b.box, rules) for a, b in pairwise(pieces))]
    chains: list[list[int]] = []
    for at in steps:
        if chains and all(is_under[chains[-1][-1] + 1 : at]) and _is_level(pieces, chains[-1], at):
            chains[-1].append(at)
        else:
            chains.append([at])
    firsts = [
        _first_cell(pieces, chain, before[-1] + 1, is_under)
        for before, chain in pairwise([[-1], *chains])
    ]
    for first, chain, limit in zip(firsts, chains, [*firsts[1:], len(pieces)], strict=False):
        end, left = chain[-1] + 1, pieces[chain[-1] - 1].box
        while end < limit and is_under[end] and pieces[end].box.gap_to(left) > 0:
            end += 1
        starts = [first, *chain, end]
        cells = [pieces[a:b] for a, b in pairwise(starts)]
        if all(0 < len(cell) <= TALLEST_CELL for cell in cells) and not _are_columns(cells):
            yield starts


def _are_columns(cells: list[Sequence[_Piece]]) -> bool:
    """Of prose, which runs on from the foot of one to the head of the next."""
    for left, right in pairwise(cells):
        a, b = (Box.around(piece.box for piece in cell) for cell in (left, right))
        is_prose = len(left) > 1 and min(a.width, b.width) > _PROSE * left[0].words[0].size
        if is_prose and (right[0].words[0].text[0].islower() or len(left) > TALLEST_CELL / 2):
            return True
    return False


def _is_beside(before: _Piece, piece: _Piece, after: _Piece | None = None) -> bool:
    a, b = before.box, piece.box
    rise = (b.y - a.y) / (a.height or 1)
    # A cell that is merged downward starts lower, and the row goes on after it.
    is_merged = after is not None and after.box.left > b.right and after.box.y > b.top
    is_near = -(TALLEST_CELL / 2 if is_merged else 0.8) < rise < TALLEST_CELL
    return before.run == piece.run or (b.left > a.right and is_near)


def _is_under(above: Box, box: Box, rules: Sequence[Box]) -> bool:
    return (
        0.5 * box.height < above.y - box.y < _NEXT_LINE * box.height
        and above.gap_to(box) < 0
        and not any(
            box.y < rule.y < above.y and rule.gap_to(box) < -box.width / 2 for rule in rules
        )
    )


def _is_level(pieces: Sequence[_Piece], chain: list[int], at: int) -> bool:
    """Else this is the next row, whose first cells are empty."""
    lowest = min(piece.box.bottom for piece in pieces[chain[0] - 1 : chain[-1]])
    return at == chain[-1] + 1 or pieces[at].box.top > lowest + pieces[at].box.height / 4


def _first_cell(
    pieces: Sequence[_Piece], chain: list[int], least: int, is_under: list[bool]
) -> int:
    """Where it starts: the lines above it may as well be a paragraph or another row."""
    start, second = max(least, chain[0] - 1), pieces[chain[0]].box
    top = max(pieces[at].box.top for at in chain)
    while start > least and is_under[start]:
        above, own = pieces[start - 1], pieces[start]
        is_broken = own.words[0].text[0].islower() and above.words[0].text[0].isupper()
        is_broken &= above.words[0].is_bold == own.words[0].is_bold
        # Cells may be centred from top to bottom.
        overhang = max(0, pieces[chain[0]].box.bottom - pieces[chain[0] - 1].box.bottom)
        is_centred = abs(above.box.top - top - overhang) < second.height / 4 < overhang
        if above.box.gap_to(second) < 0 or not (above.box.y < top or is_broken or is_centred):
            break
        start -= 1
    return start
