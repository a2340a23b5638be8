"""Parses CSV and tab-separated text into records."""

import csv
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, tee

from guided_fairseq.errors import InputError
from guided_fairseq.files.headers import (
    ROWS_ABOVE_HEADER,
    Header,
    Layout,
    Recognize,
    column_names,
    find_header,
    no_header,
)
from guided_fairseq.files.input_file import MAX_ROW_BYTES, InputFile
from guided_fairseq.files.records import Record

_SEPARATORS = ",;\t|"
_CELL_LIMIT = threading.Lock()


class DelimitedFile:
    """Opening finds the header and the layout. The rows are read again each time."""

    def __init__(self, file: InputFile, format: str, recognize: Recognize) -> None:
        self._file = file
        top = list(islice(file.exact_lines(newline=""), 2 * ROWS_ABOVE_HEADER))
        header = find_header(_first_rows(top, format, recognize), recognize)
        if header is None:
            raise no_header(file)
        above = top[: header.number - 1 + header.height]
        # Under a header that ends in a line feed, a stray carriage return must not make a row.
        self._newline = "\n" if above[-1].endswith("\n") else ""
        self._lines_above = "".join(above).count("\n") if self._newline else len(above)
        self._names = column_names(header.cells, recognize, f"{file}, line {header.number}")
        width = len(self._names)
        is_tabbed = header.separator == "\t" and width > 1
        is_unquoted = is_tabbed and _is_unquoted((cells for _, cells in self._bare_rows()), width)
        self.layout = Layout(
            headings=dict(zip(self._names, header.cells, strict=True)),
            separator=header.separator,
            line_end="\r\n" if above[-1].endswith(("\r", "\r\n")) else "\n",
            is_quoted=not is_unquoted,
        )

    def records(self) -> Iterator[Record]:
        names = self._names
        for number, cells in self._quoted_rows() if self.layout.is_quoted else self._bare_rows():
            # In a one-column file, a quoted empty cell is the only way to write an empty document.
            if not "".join(cells).strip() and not (cells == [""] and len(names) == 1):
                continue
            if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
                raise InputError(
                    f"{self._file}, line {number}: {len(cells)} cells under {len(names)} columns. "
                    "Give every row all its cells, and quote those that hold "
                    f"{self.layout.separator!r}."
                )
            yield f"{self._file}, line {number}", dict(zip(names, cells, strict=False))

    def _body(self) -> Iterator[str]:
        return islice(self._file.exact_lines(self._newline), self._lines_above, None)

    def _bare_rows(self) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(self._body(), self._lines_above + 1):
            yield number, line.removesuffix("\n").removesuffix("\r").split("\t")

    def _quoted_rows(self) -> Iterator[tuple[int, list[str]]]:
        number = self._lines_above + 1
        try:
            for cells, height in _rows(self._body(), self.layout.separator):
                yield number, cells
                number += height
        except csv.Error as error:
            raise InputError(
                f"{self._file}, line {number}: broken quoting ({error}). "
                "Put the cell in double quotes, and double those inside it."
            ) from None


def split_line(line: str, separator: str) -> list[str]:
    reader = csv.reader([line.replace("\r", " ")], delimiter=separator, skipinitialspace=True)
    return _next_row(reader) or []


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    # The limit on a cell's size is the whole process's, so it is raised for this row alone.
    with _CELL_LIMIT:
        before = csv.field_size_limit(MAX_ROW_BYTES)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(before)


def _rows(lines: Iterable[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and the number of lines that it takes."""
    lines, same_lines = tee(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    lines_read = 0
    while (cells := _next_row(reader)) is not None:
        own_lines = list(islice(same_lines, reader.line_num - lines_read))
        lines_read = reader.line_num
        yield _with_leading_spaces(cells, own_lines, separator), len(own_lines)


def _with_leading_spaces(cells: list[str], lines: Sequence[str], separator: str) -> list[str]:
    """Spaces are part of a cell, unless the row has some before an opening quote: `1, "a, b"`."""
    exact = _next_row(csv.reader(lines, delimiter=separator)) or []
    is_same_row = [cell.lstrip(" ") for cell in exact] == [cell.lstrip(" ") for cell in cells]
    return exact if is_same_row else cells


def _first_rows(lines: Sequence[str], format: str, recognize: Recognize) -> Iterator[Header]:
    """Each row, split at the separator that gives the most known names."""
    separators = sorted(_SEPARATORS, key=lambda mark: (mark == "\t") != (format == "tsv"))
    start = 0
    while start < min(len(lines), ROWS_ABOVE_HEADER):
        ways = (_row_at(lines, start, separator) for separator in separators)
        row = max(ways, key=lambda way: (recognize(way.cells), way.height))
        yield row
        start += row.height


def _row_at(lines: Sequence[str], start: int, separator: str) -> Header:
    try:
        cells, height = next(_rows(lines[start:], separator))
    except csv.Error:  # a title, or a row with another separator
        cells, height = split_line(lines[start].rstrip("\r\n"), separator), 1
    return Header(start + 1, cells, separator, height)


def _is_unquoted(rows: Iterable[list[str]], width: int) -> bool:
    """Whether tab-separated lines were joined with no quoting, so a quote mark is only text."""
    quote_is_text = False
    for cells in (cells for cells in rows if "".join(cells).strip()):
        if len(cells) != width:
            return False
        for cell in (cell.lstrip(" ") for cell in cells):
            opens = cell.startswith('"')
            closes = len(cell) > 1 and cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
            quote_is_text |= not closes if opens else "\r" in cell
    return quote_is_text
