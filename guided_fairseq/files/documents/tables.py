"""Writes each row of a table as a line that stands alone, whichever format the table came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest

import regex

from guided_fairseq.files.documents.parts import TooMuchTextError
from guided_fairseq.files.input_file import MAX_ROW_BYTES
from guided_fairseq.text.typography import LONGEST_HEADING, TICKED, UNTICKED, row_line

_MOST_COLUMNS = 1000
_BOXES = (TICKED, UNTICKED)
_FIGURE = regex.compile(r"[(+−<>~-]?\p{Sc}? ?\d")
# Columns are often named after years or sizes, but seldom after other amounts or full dates.
_AMOUNT = regex.compile(r"[(+−-]?\p{Sc}? ?(?!(?:19|20)\d\d$)\d[\d,. ]*[%)]?|\d\d? \p{L}+ \d{4}")
_LONGEST_PLAIN_HEADING = 4  # words


@dataclass(frozen=True, eq=False)
class Cell:
    text: str
    across: int = 1  # the columns that it spans
    down: int = 1  # the rows
    stands_out: bool = False  # as a heading, or in bold


_EMPTY = Cell("")
Row = Sequence[Cell]


def row_lines(rows: Sequence[Row], head_rows: int = 0) -> Iterator[str]:
    """A merged cell is given once, where it starts.

    `head_rows` is how many the file marks as headings. With none, they are told from the cells.
    """
    grid = [row for row in _grid(rows) if any(cell.text for cell in row)]
    titles = list(takewhile(_is_one_wide_cell, grid))
    yield from (row[0].text for row in titles)
    grid = grid[len(titles) :]
    count = _count_head_rows(grid, head_rows - len(titles)) if grid else 0
    headings = [_heading(column) for column in zip_longest(*grid[:count], fillvalue=_EMPTY)]
    size = 0
    for row in grid[count:]:
        line = _line(headings, row) if headings and not _is_one_wide_cell(row) else _bare_line(row)
        if (size := size + len(line)) > MAX_ROW_BYTES:
            raise TooMuchTextError
        yield line


def _grid(rows: Sequence[Row]) -> Iterator[Row]:
    """Each merged cell in every place that it covers."""
    above: dict[int, tuple[Cell, int]] = {}  # by column, with the row before which it ends
    size = 0
    for number, row in enumerate(rows):
        above = {column: each for column, each in above.items() if each[1] > number}
        column = 0
        for cell in row:
            while column in above:
                column += 1
            for _ in range(min(max(cell.across, 1), _MOST_COLUMNS)):
                above[column] = cell, number + cell.down
                column += 1
        width = max(above, default=-1) + 1
        if (size := size + width) > MAX_ROW_BYTES // 8:
            raise TooMuchTextError
        yield [above[at][0] if at in above else _EMPTY for at in range(width)]


def _is_one_wide_cell(row: Row) -> bool:
    """As a table's title is, or that of a group of its rows."""
    return len(row) > 1 and all(cell is row[0] for cell in row)


def _count_head_rows(grid: Sequence[Row], marked: int) -> int:
    if 0 < marked < len(grid):
        return marked
    if len(grid) < 2 or not _is_a_head(grid[0], grid[1:]):
        return 0
    count = 1
    while count < len(grid) - 1 and _divides(grid[count], grid[count - 1]):
        count += 1
    return count


def _divides(row: Row, above: Row) -> bool:
    """Whether it names the columns under a wider heading, as "Q1" and "Q2" do under "2025"."""
    under = {cell for cell, head in zip(row, above, strict=False) if head.across > 1 and head.text}
    is_data = any(_is_a_value(cell.text) for cell in row)
    has_own_label = (
        row[0].text and row[0] is not above[0] and above[0].across == 1 and above[0].text
    )
    return len(under) > 1 and not is_data and not has_own_label


def _is_a_head(first: Row, rest: Sequence[Row]) -> bool:
    """Else the table is a form, with a label before each value, or it has no headings at all."""
    filled = [cell for cell in first if cell.text]
    if len(filled) < min(2, len(first) - 1) or len(first) < 2:
        return False
    if any(len(cell.text) > LONGEST_HEADING or cell.text.startswith(_BOXES) for cell in filled):
        return False
    if len(filled) > 1 and all(cell.stands_out for cell in filled):
        return True
    if _is_a_label(first[0]) and not _is_a_label(first[1]) and len(first) % 2 == 0:
        return False
    if any(_is_a_value(cell.text) for cell in filled) and not _are_steps(filled):
        return False
    if len(first) > 2 or not first[0].text:
        return True
    # A column's values are alike, where a form's are a name, a date and an amount.
    are_figures = {bool(_FIGURE.match(row[1].text)) for row in rest if row[1:] and row[1].text}
    is_short = 0 < len(first[1].text.split()) <= _LONGEST_PLAIN_HEADING
    return is_short and len(are_figures) < 2 and not first[1].text.endswith(".")


def _are_steps(cells: Row) -> bool:
    """As the weeks or the marks 1, 2 and 3 above a table are."""
    numbers = [int(cell.text) for cell in cells if cell.text.isdecimal()]
    return len(numbers) > 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def _is_a_value(text: str) -> bool:
    return text.startswith(_BOXES) or bool(_AMOUNT.fullmatch(text))


def _is_a_label(cell: Cell) -> bool:
    return bool(cell.text) and (cell.stands_out or cell.text.endswith(":"))


def _heading(column: Row) -> str:
    """It holds neither of the marks that part a line's fields."""
    said = " ".join(cell.text.rstrip(": ") for cell in dict.fromkeys(column) if cell.text)
    return said.replace(": ", ", ").replace("; ", ", ")


def _line(headings: Sequence[str], row: Row) -> str:
    pairs = zip(row, [*headings, *[""] * len(row)], strict=False)
    once = dict.fromkeys(pairs)  # a wide cell under one wide heading
    return row_line([heading for _, heading in once], [cell.text for cell, _ in once])


def _bare_line(row: Row) -> str:
    """In a table without headings, a label or a tick box goes with the cell beside it."""
    cells = list(dict.fromkeys(row))
    is_in_pairs = len(cells) == 2 or (len(cells) % 2 == 0 and all(map(_is_a_label, cells[::2])))
    texts = [cell.text for cell in cells if cell.text]
    if len(boxes := [text for text in texts if text in _BOXES]) == 1:
        return f"{boxes[0]} " + "; ".join(text for text in texts if text not in _BOXES)
    if is_in_pairs and len(texts) > 1:
        pairs = list(zip(cells[::2], cells[1::2], strict=True))
        labels = [label.text.rstrip(": ") * bool(value.text) for label, value in pairs]
        return row_line(labels, [value.text or label.text for label, value in pairs])
    return "; ".join(texts)
