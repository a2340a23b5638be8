"""Parses CSV and tab-separated text into records."""

import csv
import threading
from collections.abc import Iterator
from itertools import islice

from guided_fairseq.errors import InputError
from guided_fairseq.files.headers import (
    ROWS_ABOVE_HEADER,
    Header,
    Recognize,
    column_names,
    find_header,
)
from guided_fairseq.files.input_file import MAX_ROW_BYTES, InputFile
from guided_fairseq.files.records import Record

_SEPARATORS = ",;\t|"
_CELL_LIMIT = threading.Lock()


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    # The limit on a cell's size is the whole process's, so it is raised for this row alone.
    with _CELL_LIMIT:
        before = csv.field_size_limit(MAX_ROW_BYTES)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(before)


def split_line(line: str, separator: str) -> list[str]:
    reader = csv.reader([line.replace("\r", " ")], delimiter=separator, skipinitialspace=True)
    return _next_row(reader) or []


def _first_rows(file: InputFile, format: str, recognize: Recognize) -> Iterator[Header]:
    """Each line, split at the separator that gives the most known names."""
    separators = sorted(_SEPARATORS, key=lambda mark: (mark == "\t") != (format == "tsv"))
    for number, line in enumerate(islice(file.lines(), ROWS_ABOVE_HEADER), 1):
        ways = (Header(number, split_line(line, mark), mark) for mark in separators)
        yield max(ways, key=lambda way: recognize(way.cells))


def _is_unquoted(lines: Iterator[str], width: int) -> bool:
    """Whether tab-separated lines were joined with no quoting, so a quote mark is only text."""
    quote_is_text = False
    for line in filter(str.strip, lines):
        cells = line.split("\t")
        if len(cells) != width:
            return False
        for cell in cells:
            quoted = len(cell) > 1 and cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
            quote_is_text |= "\r" in cell or (cell.startswith('"') and not quoted)
    return quote_is_text


def delimited_records(file: InputFile, format: str, recognize: Recognize) -> Iterator[Record]:
    rows = _first_rows(file, format, recognize)
    header_line, header, separator = find_header(rows, recognize, file)
    names = column_names(header, f"{file}, line {header_line}")

    def body() -> Iterator[str]:
        return islice(file.lines_with_ends(), header_line, None)

    def bare_body() -> Iterator[str]:
        return (line.removesuffix("\n") for line in body())

    numbered: Iterator[tuple[int, list[str]]]
    if separator == "\t" and len(names) > 1 and _is_unquoted(bare_body(), len(names)):
        numbered = enumerate((line.split("\t") for line in bare_body()), header_line + 1)
    else:
        numbered = _quoted_rows(body(), separator, file, header_line)
    for number, cells in numbered:
        # In a one-column file, a quoted empty cell is the only way to write an empty document.
        if not "".join(cells).strip() and not (cells == [""] and len(names) == 1):
            continue
        if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{file}, line {number}: {len(cells)} cells under {len(names)} columns. "
                f"Give every row all its cells, and quote those that hold {separator!r}."
            )
        yield f"{file}, line {number}", dict(zip(names, cells, strict=False))


def _quoted_rows(
    lines: Iterator[str], separator: str, file: InputFile, lines_above: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = lines_above + 1
    try:
        while (cells := _next_row(reader)) is not None:
            yield number, cells
            number = lines_above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file}, line {number}: broken quoting ({error}). "
            "Put the cell in double quotes, and double those inside it."
        ) from None
