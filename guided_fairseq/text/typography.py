"""How plain text shows what a document showed by its layout."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

import regex

TICKED, UNTICKED = "☒", "☐"
WITHIN_A_ROW = "\u2008"  # the "punctuation space", after a stop that ends no sentence
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_RAISING = str.maketrans("0123456789", RAISED)

LONGEST_HEADING = 120  # characters, of a table's column
# A cell of more is several paragraphs, which no model could read as one sentence.
_LONGEST_CELL = 1000
_HEADING = rf"[^\s;:][^;:]{{0,{LONGEST_HEADING}}}+(?<! ): "
_FIRST_FIELD = regex.compile(rf"{_HEADING}|[^;:.!?]{{1,{LONGEST_HEADING}}}+(?<! )(?=; {_HEADING})")
# Prose has such fields in brackets, as in "(odds: 1.2; range: 1 to 3)", so those are passed over.
_NEXT_FIELD = regex.compile(rf"[(\[][^()\[\]]*+[)\]](*SKIP)(*FAIL)|(?<! ); ({_HEADING})")
_SPACE_AFTER_A_STOP = regex.compile(r"""(?<=\p{Sentence_Terminal}["'”’)]?) """)
# The end of a sentence, or a quotation.
_NOT_A_HEADING = regex.compile(r"""[.!?] \p{Lu}\S* \p{Ll}|["“”]""")


def raised(text: str) -> str:
    """Else a power or a footnote's mark would run into a number, and 10⁶ would be 106."""
    return text.translate(_RAISING)


def row_line(headings: Sequence[str], cells: Sequence[str]) -> str:
    """A table's row as a line that stands alone: "Depot: North; Fault: Oil leak"."""
    filled = (pair for pair in zip_longest(headings, cells, fillvalue="") if pair[1])
    return kept_whole("; ".join(f"{head}: {cell}" if head else cell for head, cell in filled))


def kept_whole(row: str) -> str:
    """A row such as "Notes: It fell. It broke." looks like prose, so its stops are marked."""
    if len(row) > _LONGEST_CELL or not (": " in row or "; " in row) or is_row(row):
        return row
    return _SPACE_AFTER_A_STOP.sub(WITHIN_A_ROW, row)


def is_row(line: str) -> bool:
    """Whether it reads as a `row_line` of several cells. Only the first may lack its heading."""
    if "; " not in line or not (first := _FIRST_FIELD.match(line)):
        return False
    if first[0].count("(") > first[0].count(")"):
        return False
    fields = [
        field
        for field in _NEXT_FIELD.finditer(line, first.end())
        # A clause after a semicolon starts with a small letter, and a table's headings are alike.
        if not _NOT_A_HEADING.search(field[1]) and (line[0].islower() or not field[1][0].islower())
    ]
    starts = [0, *(field.start() for field in fields), len(line)]
    longest = max(end - start for start, end in pairwise(starts))
    return bool(fields) and longest <= _LONGEST_CELL and not _NOT_A_HEADING.search(first[0])
