"""How plain text shows what a document showed by its layout."""

from collections.abc import Sequence
from itertools import zip_longest

CELL = " | "  # between the cells of a table's row
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISING = str.maketrans("0123456789", RAISED)


def raised(text: str) -> str:
    """Else a power or a footnote's mark would run into a number, and 10⁶ would be 106."""
    return text.translate(_RAISING)


def row_line(headings: Sequence[str], cells: Sequence[str]) -> str:
    """A table's row as a line that stands alone: "Depot: North; Fault: Oil leak"."""
    filled = (pair for pair in zip_longest(headings, cells, fillvalue="") if pair[1])
    return "; ".join(f"{heading}: {cell}" if heading else cell for heading, cell in filled)
