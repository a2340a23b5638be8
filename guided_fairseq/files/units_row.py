"""Notices a row under a table's header that describes the columns: "no.", "(free text)", "kg"."""

from collections.abc import Sequence
from typing import Any

import regex

from guided_fairseq.files.source_column import is_label
from guided_fairseq.text.rows import Row

UNITS_NOTE = (
    "This row seems to give the columns' units, so it is not read as a document. "
    "If it is one, move it below the next row."
)
_BRACKETED = regex.compile(r"\(.*\)|\[.*\]|<.*>")
_NUMBER = regex.compile(r"[-+]?\d[\d.,]*")


def is_units_row(first: Row, below: Sequence[Row]) -> bool:
    """It has a label where the rows below have documents, and no figure where they have figures.

    A short document alone is no sign, since a real one can be short.
    """
    documents = [row.source for row in below if row.source]
    if not is_label(first.source) or 2 * sum(map(is_label, documents)) >= len(documents):
        return False
    has_units = bool(_BRACKETED.fullmatch(first.source))
    for name, value in first.fields.items():
        cell = _text(value)
        column = [text for row in below if (text := _text(row.fields.get(name)))]
        if column and all(map(_is_figure, column)):
            if _NUMBER.fullmatch(cell) or _shape(cell) in map(_shape, column):
                return False
            has_units |= bool(cell) or (bool(first.source) and len(column) == len(below))
    return has_units


def _text(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _is_figure(cell: str) -> bool:
    """A number, a date or a code."""
    return len(cell.split()) <= 2 and any(map(str.isdigit, cell))


def _shape(cell: str) -> str:
    """The same for "T-104" and "AB-7"."""
    return regex.sub(r"\d+", "0", regex.sub(r"\p{L}+", "a", cell))
