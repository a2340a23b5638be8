"""Marks a table's highest and lowest values, since a small model cannot compare numbers."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal

import regex

from guided_fairseq.text.numbers import numbers, tokenize

_FEWEST_ROWS = 2
_TOTAL = regex.compile(r"(?i)(?:^|: )(?:grand |sub-?)?totals?\b")
_NEGATIVE = regex.compile(r"^\p{Sc}?[-−–]|^\(.*\)$")
# One number with its unit, so not a date, a time, a range or a code.
_AMOUNT = regex.compile(r"(?:\p{Lu}{3} )?[(\p{Sc}+−–\- ]{0,3}\d[\d,.]*(?P<unit>[^\d]{0,16})")


def with_extremes(rows: Sequence[str]) -> list[str]:
    """Of one table's rows: "Depot: North; Vans: 26" may become "…; Vans: 26 (highest)"."""
    cells = [row.split("; ") for row in rows]
    columns = defaultdict[str, dict[tuple[int, int], str]](dict)
    for row, own in enumerate(cells):
        # The first cell names its row.
        for column, (heading, _, value) in enumerate(cell.partition(": ") for cell in own):
            if column:
                columns[heading][row, column] = value
    amounts = [found for column in columns.values() if (found := _amounts(column))]
    end = next((row for row, own in enumerate(cells) if row and _TOTAL.search(own[0])), len(cells))
    for found in amounts:
        values = {cell: value for cell, value in found.items() if cell[0] < end}
        if len(set(values.values())) >= _FEWEST_ROWS and not _may_end_in_a_sum(values):
            marks = {max(values.values()): " (highest)", min(values.values()): " (lowest)"}
            for (row, column), amount in values.items():
                cells[row][column] += marks.get(amount, "")
    return ["; ".join(own) for own in cells]


def _amounts(column: dict[tuple[int, int], str]) -> dict[tuple[int, int], Decimal]:
    """Empty unless every cell with a digit is an amount, and all have one unit."""
    found, units = {}, set()
    for cell, text in column.items():
        if not any(map(str.isdigit, text)):
            continue
        number = next(numbers(text, tokenize(text)), None)
        if not (number and _AMOUNT.fullmatch(text)):
            return {}
        rest = text[: number.start] + text[number.end :]
        units.add(regex.sub(r"[^\p{L}\p{Sc}%]|s$", "", rest))
        found[cell] = -number.value if _NEGATIVE.search(text) else number.value
    return found if len(units) == 1 else {}


def _may_end_in_a_sum(column: dict[tuple[int, int], Decimal]) -> bool:
    """A total under another name cannot be told from a row that happens to equal the rest."""
    *above, last = column.values()
    return len(above) > 1 and sum(above) == last
