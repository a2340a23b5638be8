"""Finds a table's header among its first rows, which may begin with a title or a few facts."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import InputFile

ROWS_ABOVE_HEADER = 20
_LONGEST_NAME = 80  # characters
_SENTENCE = regex.compile(r"\w \w{3,}[.!।]\s*$")
# From a row's cells to how many name known columns, and whether one names the column needed most.
Recognize = Callable[[Iterable[str]], tuple[int, bool]]


class Header(NamedTuple):
    number: int  # of its line or row
    cells: Sequence[str]
    separator: str = ""

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def has_prose(self) -> bool:
        return any(len(cell) > _LONGEST_NAME or _SENTENCE.search(cell) for cell in self.cells)


def find_header(rows: Iterable[Header], recognize: Recognize, file: InputFile) -> Header:
    best, (most, has_needed) = None, (0, False)
    for row in rows:
        known, is_needed = recognize(row.cells)
        # "Summary" may be a title, and "Title,Flood report" a fact. A header has more to it.
        is_alike = best is not None and (best.width == 1 or row.separator == best.separator)
        is_better = (
            best is not None
            and is_alike
            and (
                known > most
                or (is_needed and row.width > 1 and (not has_needed or row.width > best.width))
            )
        )
        # A row of data may say "article" or "summary" too, but it has a document beside that.
        is_data = best is not None and has_needed and best.width > 1 and row.has_prose
        if known and (best is None or (is_better and not is_data)):
            best, most, has_needed = row, known, is_needed
        if best and most > 1:
            break
    if best is None:
        raise InputError.naming(
            "{}: no header that names a known column, such as source or target. "
            "Add one, or name your column with an option such as {source_field}.",
            file,
        )
    return best


def column_names(cells: Sequence[str], place: str) -> list[str]:
    names = [name.strip() or f"column {number}" for number, name in enumerate(cells, 1)]
    if repeated := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise InputError(f"{place}: two columns are named {min(repeated)!r}.")
    return names
