"""Puts each cell of a PDF's table in its column, and joins what belongs to one row."""

import statistics
from collections.abc import Sequence
from itertools import pairwise

from guided_fairseq.files.documents.pdf.grids import AMOUNT
from guided_fairseq.files.documents.pdf.page import Box, Cell, Row

_MOST_MERGED = 20  # rows

Slots = list[Cell | None]  # one for each column


def columns_of(rows: Sequence[Row]) -> list[Box]:
    """From left to right. Only their sides mean anything."""
    columns: list[Box] = []
    is_ruled = any(row.grid for row in rows)
    rows = [row for row in rows if row.grid or not is_ruled]
    # The fullest rows come first, so that a cell which spans columns does not join them.
    cells = [cell for row in sorted(rows, key=lambda row: -len(row.cells)) for cell in row.cells]
    for cell in sorted(cells, key=lambda cell: cell.box.width) if is_ruled else cells:
        under = spanned(cell.box, columns)
        if not under:
            columns = sorted([*columns, cell.box])
        elif len(under) == 1 and not is_ruled:
            columns[under[0]] = Box.around([columns[under[0]], cell.box])
    return columns if is_ruled else _with_their_headings(columns, rows)


def spanned(box: Box, columns: Sequence[Box]) -> list[int]:
    return [at for at, column in enumerate(columns) if box.gap_to(column) < 0]


def _with_their_headings(columns: list[Box], rows: Sequence[Row]) -> list[Box]:
    """A heading on the left of its column need not stand over the figures on its right."""
    head, body = (
        {at for row in part for cell in row.cells for at in spanned(cell.box, columns)}
        for part in (rows[:1], rows[1:])
    )
    bare, lost = head - body, sorted(body - head)
    if len(lost) > len(bare) and lost[0] == 0:  # the corner is empty
        del lost[0]
    joined = dict(enumerate(columns))
    for at in lost:
        if (heading := next((n for n in (at - 1, at + 1) if n in bare), None)) is not None:
            bare.remove(heading)
            joined[heading] = Box.around([joined.pop(at), joined[heading]])
    return sorted(joined.values())


def slots_of(row: Row, columns: Sequence[Box]) -> Slots:
    """Only a grid shows that a cell is merged. Without one, a long text just runs over."""
    slots: Slots = [None] * len(columns)
    for cell in row.cells:
        nearest = min(range(len(columns)), key=lambda at: cell.box.gap_to(columns[at]))
        under = spanned(cell.box, columns) or [nearest]
        if not row.grid:
            free = [at for at in under if not slots[at]] or under
            under = free[-1:] if AMOUNT.fullmatch(cell.text) else free[:1]
        for at in under:
            slots[at] = _joined(slots[at], cell)
    return slots


def _joined(above: Cell | None, cell: Cell | None) -> Cell | None:
    if not (above and cell):
        return above or cell
    return above._replace(lines=above.lines + cell.lines, box=Box.around([above.box, cell.box]))


def whole_rows(rows: Sequence[Row], columns: Sequence[Box]) -> list[Slots]:
    """Wrapped cells are joined, and a cell that is merged downward fills its rows."""
    placed = [(row, slots_of(row, columns)) for row in rows]
    gaps = [_gap(a, b) for (a, _), (b, slots) in pairwise(placed) if slots[0] and _gap(a, b) > -1]
    usual_gap = statistics.median_high(gaps or [0])
    whole = placed[:1]
    for (before, _), (row, slots) in pairwise(placed):
        if _goes_on(before, row, whole[-1][1], slots, usual_gap):
            whole[-1] = whole[-1][0], list(map(_joined, whole[-1][1], slots))
        else:
            whole.append((row, slots))
    if not rows[0].grid:
        _fill_down(whole, columns)
    return [slots for _, slots in whole]


def _gap(above: Row, row: Row) -> float:
    """In sizes of type. It is far below zero at the top of a page."""
    return (above.box.bottom - row.box.top) / row.size


def _goes_on(before: Row, row: Row, above: Slots, slots: Slots, usual_gap: float) -> bool:
    """Some programs draw a table line by line, and a page can end within a row."""
    gap, is_turn = _gap(before, row), row.box.top > before.box.top + row.size
    pairs = [(upper, cell) for upper, cell in zip(above, slots, strict=True) if cell]
    if (not is_turn and (row.grid or row.rule_above or gap > 0.5)) or all(slots) > (usual_gap > 0):
        return False
    if not all(upper and not AMOUNT.fullmatch(cell.text) for upper, cell in pairs):
        return False
    if not is_turn and gap < usual_gap - 0.3:
        return True
    is_lower = [
        cell.text[0].islower() and bool(up and not up.text[0].islower()) for up, cell in pairs
    ]
    if not slots[0]:
        return all(cell.text[0].islower() for _, cell in pairs) or (any(is_lower) and not is_turn)
    return is_lower[0] and not all(slots)


def _fill_down(rows: list[tuple[Row, Slots]], columns: Sequence[Box]) -> None:
    """A cell is merged where the line between rows stops at it, or it is centred beside them.

    Only a row's first cells are taken so, since any other is far more often just empty.
    """
    for at, column in enumerate(columns[:-1]):
        for (_, above), (row, slots) in pairwise(rows):
            is_open = row.rule_above and all(rule.gap_to(column) > 0 for rule in row.rule_above)
            # A line over some figures alone is that of a sum.
            if is_open and not slots[at] and slots[:at] == above[:at] and _has_words(slots[at:]):
                slots[at] = above[at]
        for first, (_, slots) in enumerate(rows):
            span = rows[first : first + _MOST_MERGED]
            for _, lower in span[1 : _centred_over(span, at)]:
                lower[at] = slots[at]


def _centred_over(rows: list[tuple[Row, Slots]], at: int) -> int:
    """How many of the rows the first one's cell in this column stands beside."""
    row, slots = rows[0]
    if not (cell := slots[at]) or not any(slots[at + 1 :]):
        return 1
    others, slack = Box.around(each.box for each in slots[at + 1 :] if each), row.size / 3
    if others.top - cell.box.top < slack or abs(others.bottom - cell.box.bottom) < slack / 2:
        return 1
    for count, (last, lower) in enumerate(rows[1:], 2):
        if lower[at] or lower[:at] != slots[:at]:
            break
        if abs((others.top + last.box.bottom) / 2 - cell.box.y) < slack:
            return count
    return 1


def _has_words(slots: Slots) -> bool:
    return any(cell and not AMOUNT.fullmatch(cell.text) for cell in slots)
