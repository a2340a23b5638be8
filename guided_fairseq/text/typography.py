"""How plain text shows what a document showed by its layout."""

CELL = " | "  # between the cells of a table's row
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISING = str.maketrans("0123456789", RAISED)


def raised(text: str) -> str:
    """Else a power or a footnote's mark would run into a number, and 10⁶ would be 106."""
    return text.translate(_RAISING)
