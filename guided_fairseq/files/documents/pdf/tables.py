"""Finds the tables among a PDF's lines, and writes each row as a line with its headings."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from guided_fairseq.files.documents.pdf.columns import Slots, columns_of, spanned, whole_rows
from guided_fairseq.files.documents.pdf.forms import BOXES, boxes_first
from guided_fairseq.files.documents.pdf.grids import AMOUNT
from guided_fairseq.files.documents.pdf.page import Box, Cell, Line, Page, Row
from guided_fairseq.text.hyphens import Hyphenation
from guided_fairseq.text.typography import row_line

_MARKER = regex.compile(r"[(\[]?(?:\d[\d.]{0,7}|\p{L}|[ivxIVX]{1,5})[.):\]]?|[^\w☐☒]")
_TYPED_RULE = regex.compile(r"[-=_─]{3}[-=_─+ ]{5,}")
_LEADER = regex.compile(r"\. ?\. ?\. ?\.")  # in a table of contents
_YEAR = regex.compile(r"(?:19|20)\d\d")
_NO_HEADING = regex.compile(r"^\.|[☐☒;={}]|: |:$|\.\.|\. \.|^/?\*|^//")
_LONGEST_HEADING = 80  # characters
_LONGEST_VALUE = 300  # characters, in a table with neither lines nor headings
_WIDEST_GAP = 3  # sizes of type, between two rows
_MOST_LONE = 3  # lines in a row that fill only one cell
_MOST_COLUMNS = 60
_RECENT = 6  # rows, which show where a table's columns are


class _Placed(NamedTuple):
    line: Line
    page: int


def with_tables(pages: Sequence[Page]) -> list[Page]:
    """A line that still has a row after this is a table's, and its text stands alone."""
    placed = [_Placed(line, at) for at, page in enumerate(pages) for line in page.lines]
    placed = placed[:1] + [
        each
        for before, each in pairwise(placed)
        if not (before.line.row and _TYPED_RULE.fullmatch(each.line.text))
    ]
    hyphenation = Hyphenation(each.line.text for each in placed)
    kept, start = [page._replace(lines=[]) for page in pages], 0
    while start < len(placed):
        own = _one_table(placed, start)
        start += len(own)
        if not (written := list(_written(own, hyphenation))):
            written = [
                _Placed(line._replace(text=boxes_first(line.text)), each.page)
                for each in own
                for line in (each.line.row and each.line.row.as_prose) or [each.line]
            ]
        for line, page in written:
            kept[page].lines.append(line)
    return kept


def _one_table(placed: Sequence[_Placed], start: int) -> Sequence[_Placed]:
    """The lines from `start` that fit together. It is one line if no table starts there."""
    first = placed[start].line.row
    if not first or (not first.grid and len(first.cells) == 2 and _is_marked(first)):
        return placed[start : start + 1]
    rows, end = [first], start + 1
    for at in range(start + 1, len(placed)):
        (before, page), (line, own_page) = placed[at - 1], placed[at]
        row, is_turn = _as_a_row(line), own_page != page
        if at - end > _MOST_LONE or own_page > page + 1:
            break
        if not _follows(rows[-_RECENT:], _as_a_row(before), row, is_turn):
            break
        if is_turn and _is_another_head(row, first):
            break
        if line.row:
            rows.append(row)
        # A line by itself at the end is a cell's last only if it goes on with its sentence.
        if line.row or (end == at and _is_a_rest(row, _as_a_row(before))):
            end = at + 1
    return placed[start:end]


def _as_a_row(line: Line) -> Row:
    box = Box(line.left, line.bottom, line.right, line.bottom + 1.15 * line.size)
    return line.row or Row([Cell((line.text,), box, line.is_bold)], box, line.size)


def _is_marked(row: Row) -> bool:
    """As an item of a list or a numbered heading is."""
    return bool(_MARKER.fullmatch(row.cells[0].text))


def _is_a_rest(row: Row, before: Row) -> bool:
    is_indented = row.box.left > before.cells[0].box.right
    return (row.cells[0].text[0].islower() or is_indented) and (
        before.box.bottom - row.box.top < row.size / 2
    )


def _follows(rows: Sequence[Row], before: Row, row: Row, is_turn: bool) -> bool:
    last = rows[-1]
    if last.grid and row.grid:
        # Left and right pages may have different margins, which `_aligned` makes up for.
        is_as_wide = abs(last.grid.width - row.grid.width) < 3
        sides = {round(c.box.left - last.grid.left) for each in rows for c in each.cells}
        fits = all(
            any(abs(cell.box.left - row.grid.left - side) < 3 for side in sides)
            for cell in row.cells
        )
        return (is_as_wide and fits) if is_turn else row.grid == last.grid
    if row.grid or (last.grid and not is_turn and before is last):
        return False
    drop = before.box.bottom - row.box.top
    if not is_turn and (drop > _WIDEST_GAP * row.size or row.box.bottom > before.box.top):
        return False
    columns = columns_of(rows)
    under = [spanned(cell.box, columns) for cell in row.cells]
    if len(row.cells) == 1:
        return len(under[0]) == 1 and row.size < 1.1 * last.size
    if len(rows) > 1 and 2 * sum(len(each) > 1 for each in under) >= len(under) + (not is_turn):
        return False
    return any(
        a.box.right < d.box.left and c.box.right < b.box.left
        for a, b in pairwise(row.cells)
        for each in rows
        for c, d in pairwise(each.cells)
    )


def _is_another_head(row: Row, first: Row) -> bool:
    """Of a new table at the top of a page, or of the same one once more."""
    return _texts(row) == _texts(first) or (
        len(row.cells) > 1 and all(cell.is_bold for cell in row.cells) and not _has_values(row)
    )


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in row.cells]


def _has_values(row: Row) -> bool:
    return any(AMOUNT.fullmatch(text) and not _YEAR.fullmatch(text) for text in _texts(row))


def _aligned(own: Sequence[_Placed]) -> list[Row]:
    """The parts of a grid on later pages are moved under the first."""
    rows = [_as_a_row(each.line) for each in own]
    for at, row in enumerate(rows):
        if rows[0].grid and row.grid and (shift := rows[0].grid.left - row.grid.left):
            boxes = (cell.box for cell in row.cells)
            moved = [box._replace(left=box.left + shift, right=box.right + shift) for box in boxes]
            cells = [cell._replace(box=box) for cell, box in zip(row.cells, moved, strict=True)]
            rows[at] = row._replace(cells=cells)
    return rows


def _written(own: Sequence[_Placed], hyphenation: Hyphenation) -> Iterator[_Placed]:
    """Nothing if the lines are no table after all."""
    if not own[0].line.row:
        return
    rows = _aligned(own)
    clear = sum(row.is_clear and len(row.cells) > 1 for row in rows)
    if not rows[0].grid and (clear < 2 or 2 * clear < sum(len(row.cells) > 1 for row in rows)):
        return
    upper = 1 if len(rows) > 2 and _is_an_upper_head(*rows[:3]) else 0
    columns = columns_of(rows[upper:] if len(rows[upper].cells) >= len(rows[0].cells) else rows)
    if len(columns) > _MOST_COLUMNS and not rows[0].grid:
        return

    def said(cell: Cell | None) -> str:
        lines = cell.lines if cell else ("",)
        return "".join(hyphenation.end_of(*pair) for pair in pairwise(lines)) + lines[-1]

    pages = {cell: each for each, row in zip(own, rows, strict=True) for cell in row.cells}
    titles = next((at for at, row in enumerate(rows) if len(row.cells) > 1), 0)
    whole = whole_rows(rows[titles + upper :], columns)
    headings = [""] * len(columns)
    has_head = bool(upper) or (len(whole) > 1 and _is_underlined(rows)) or _is_a_head(whole)
    if not rows[0].grid and not (upper or _is_tidy(rows, columns, has_head)):
        return
    yield from own[:titles]
    if has_head:
        headings = list(map(said, whole.pop(0)))
    if upper:
        for at, cell in _spread(rows[0], columns).items():
            headings[at] = " ".join(dict.fromkeys([said(cell), headings[at]])).strip()
    place = own[0]
    for slots in whole:
        place = next((pages[cell] for cell in reversed(slots) if cell in pages), place)
        row = _as_a_row(place.line)
        text = _line(headings, slots, list(map(said, slots)))
        yield place._replace(line=place.line._replace(text=text, row=row))


def _is_tidy(rows: Sequence[Row], columns: Sequence[Box], has_head: bool) -> bool:
    """Formulas, listings and tables of contents have gaps too, but keep to no columns."""
    cells = [cell for row in rows for cell in row.cells]
    under = [spanned(cell.box, columns) for cell in cells]
    if 5 * sum(len(each) > 1 for each in under) > len(cells):
        return False
    if any(_LEADER.match(cell.text) for cell in cells):
        return False
    if has_head:
        return len(columns) <= len(rows[0].cells) + 1
    if len(columns) > max(len(row.cells) for row in rows):
        return False
    has_figures = 3 * sum(bool(AMOUNT.fullmatch(cell.text)) for cell in cells) > len(cells)
    is_full = 4 * sum(len(row.cells) == len(columns) for row in rows) > 3 * len(rows)
    return has_figures or (is_full and all(len(cell.text) < _LONGEST_VALUE for cell in cells))


def _line(headings: list[str], slots: Slots, texts: list[str]) -> str:
    if len(slots) > 1 and len(set(slots)) == 1:  # one cell across the whole table
        return texts[0]
    if any(headings):
        return row_line([heading.rstrip(":") for heading in headings], texts)
    filled = list(dict(each for each in zip(slots, texts, strict=True) if each[0]).values())
    if any(text in BOXES for text in filled):
        return boxes_first(" ".join(filled))
    if len(filled) == 2 and not _MARKER.fullmatch(filled[0]):
        return row_line([filled[0].rstrip(": ")], filled[1:])
    return row_line([], filled).replace(":; ", ": ").replace("?; ", "? ")


def _is_underlined(rows: Sequence[Row]) -> bool:
    """The first row, and not those that follow it. A line over the last is that of a sum."""
    is_short = all(len(text) < _LONGEST_HEADING for text in _texts(rows[0]))
    return is_short and len(rows) > 2 and bool(rows[1].rule_above) and not rows[2].rule_above


def _is_a_head(rows: Sequence[Slots]) -> bool:
    """Whether the first row names the columns. In a form, the first column names the rows."""
    head, body = rows[0], rows[1:]
    names = [cell for cell in head if cell]
    if not names or any(len(cell.text) > _LONGEST_HEADING for cell in names):
        return False
    if not any(len(set(slots)) > 1 for slots in body):
        return False
    if all(cell.is_bold for cell in names) and not all(c.is_bold for c in body[0] if c):
        return True
    if any(_NO_HEADING.search(cell.text) for cell in names):
        return False
    pairs = (pair for slots in body for pair in zip(head, slots, strict=True))
    if any(a and b and a.text == b.text for a, b in pairs):  # a value that comes again
        return False
    if not head[0] and len(names) > 1:
        return True
    if any(AMOUNT.fullmatch(cell.text) and not _YEAR.fullmatch(cell.text) for cell in names):
        return False
    if len(head) > 2:
        return not names[0].is_bold or names[-1].is_bold
    values = [slots[-1].text for slots in body if slots[-1]]
    return 4 * sum(bool(AMOUNT.fullmatch(text)) or text in BOXES for text in values) > 3 * len(
        values
    )


def _is_an_upper_head(upper: Row, lower: Row, third: Row) -> bool:
    """Such as "2025" over both "Spring" and "Autumn"."""
    if len(upper.cells) < 2 or _has_values(upper) or _has_values(lower):
        return False
    if any(
        len(t) > _LONGEST_HEADING or _NO_HEADING.search(t) for t in _texts(upper) + _texts(lower)
    ):
        return False
    boxes = [cell.box for cell in lower.cells]
    if any(len(spanned(cell.box, boxes)) > 1 for cell in upper.cells):
        return len(lower.cells) > 1
    if upper.grid or len(upper.cells) == len(lower.cells):
        return False
    figures = [cell.box for cell in third.cells if AMOUNT.fullmatch(cell.text)]
    return sum(bool(spanned(box, figures)) for box in boxes) > 1


def _spread(upper: Row, columns: Sequence[Box]) -> dict[int, Cell]:
    """Each upper heading, by the columns that it is centred over."""
    over = {at: cell for cell in upper.cells for at in spanned(cell.box, columns)}
    for cell in () if upper.grid else upper.cells:
        spans = (
            range(first, last + 1)
            for first in range(len(columns))
            for last in reversed(range(first + 1, len(columns)))
            if abs((columns[first].left + columns[last].right) / 2 - cell.box.x) < upper.size
        )
        free = (span for span in spans if all(over.get(at, cell) == cell for at in span))
        over |= dict.fromkeys(next(free, ()), cell)
    return over
