"""Finds a table's header among its first rows, which may begin with a title or a few facts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import InputFile

ROWS_ABOVE_HEADER = 20
_LONGEST_NAME = 80  # characters
_SENTENCE = regex.compile(r"\w \w{3,}[.!।]\s*$")
# From a row's cells to how many name known columns, and whether one names the column needed most.
Recognize = Callable[[Iterable[str]], tuple[int, bool]]


@dataclass(frozen=True)
class Layout:
    """How a table was saved, so that it can be written back in the same way."""

    headings: Mapping[str, Any] = field(default_factory=dict)  # the header's cells, by field name
    separator: str = ","
    line_end: str = "\r\n"
    is_quoted: bool = True  # some programs join cells with tabs, and take a quote mark for text
    sheet: str | None = None


class Header(NamedTuple):
    number: int  # of its line or row
    cells: Sequence[str]
    separator: str = ""
    height: int = 1  # in lines, since a quoted name may be wrapped

    @property
    def width(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def has_prose(self) -> bool:
        return any(len(cell) > _LONGEST_NAME or _SENTENCE.search(cell) for cell in self.cells)


def find_header(rows: Iterable[Header], recognize: Recognize) -> Header | None:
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
    return best


def no_header(file: InputFile) -> InputError:
    return InputError.naming(
        "{}: no header that names a known column, such as source or target. "
        "Add one, or name your column with an option such as {source_field}.",
        file,
    )


def column_names(cells: Sequence[str], recognize: Recognize, place: str) -> list[str]:
    """A field name for each heading. One may be repeated, unless it is that of a column we read."""
    names: dict[str, str] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column {number}"
        if name.casefold() in names and recognize([name])[0]:
            raise InputError(f"{place}: two columns are named {name!r}. Rename one.")
        while name.casefold() in names:
            name += f" (column {number})"
        names[name.casefold()] = name
    return list(names.values())
