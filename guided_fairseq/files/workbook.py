"""Reads the rows of an Excel workbook, as they are shown."""

import io
import itertools
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from typing import Any

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.files.headers import (
    ROWS_ABOVE_HEADER,
    Header,
    Recognize,
    column_names,
    find_header,
)
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.office import office_archive
from guided_fairseq.files.records import Record

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 20_000_000
_PADDED = regex.compile(r"0(?:\\?[- ]?0)+")  # as "00000" or "00000-0000"
_MERGED = regex.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_ESCAPED = regex.compile("_x(00[01][0-9A-Fa-f])_")  # as Excel stores a control character

Cells = dict[int, Any]  # those that are not empty, by column


class ShownInt(int):
    """A number with the format that showed it, such as a price."""

    number_format = "General"


class ShownFloat(float):
    number_format = "General"


def workbook_records(file: InputFile, sheet: str | None, recognize: Recognize) -> list[Record]:
    """It is read whole, since that takes too long to do more than once."""
    with office_archive(file, "Excel", MAX_UNPACKED_BYTES) as archive:
        title, rows, merged = _read_sheet(archive, sheet, file)
    above = (
        Header(number, [str(cells.get(at, "")) for at in range(max(cells) + 1)])
        for number, cells in itertools.islice(rows.items(), ROWS_ABOVE_HEADER)
    )
    header = find_header(above, recognize, file)
    body = {number: cells for number, cells in rows.items() if number > header.number}
    for column, top, _, bottom in merged:  # a cell that is merged downwards is each row's
        if (value := body.get(top, {}).get(column - 1)) is not None:
            for number in body.keys() & range(top, bottom + 1):
                body[number][column - 1] = value
    # A column with no name is kept too, if it holds anything.
    used = sorted({*rows[header.number], *itertools.chain(*body.values())})
    if len(used) * len(body) > MAX_CELLS:
        raise InputError(f"{file}: over the limit of {MAX_CELLS:,} cells. Split it.")
    cells = [str(rows[header.number].get(at, "")).strip() or f"column {at + 1}" for at in used]
    names = column_names(cells, f"{file}, row {header.number}")
    place = f"{file}, sheet {title}" if sheet else str(file)
    return [
        (
            f"{place}, row {number}",
            {name: own.get(at) for name, at in zip(names, used, strict=True)},
        )
        for number, own in body.items()
    ]


def _read_sheet(
    archive: io.BytesIO, name: str | None, file: InputFile
) -> tuple[str, dict[int, Cells], list[tuple[int, int, int, int]]]:
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    with closing(load_workbook(archive, read_only=True, data_only=True)) as book:
        sheet = _choose(book.worksheets, name, file)
        rows, blank = dict[int, Cells](), set()
        for cell in _cells(sheet):
            if str(value := _value(cell)).strip():
                rows.setdefault(cell.row, {})[cell.column - 1] = value
            elif cell.data_type == "n":
                blank.add(cell.coordinate)
        with sheet._get_source() as source:  # a sheet that is read as a stream does not list them
            merged = [range_boundaries(each.decode()) for each in _MERGED.findall(source.read())]
    if blank:  # a program may write a formula and leave its value to Excel
        with closing(load_workbook(archive, read_only=True)) as book:
            for cell in _cells(book[sheet.title]):
                if cell.data_type == "f" and cell.coordinate in blank:
                    raise InputError(
                        f"{file}, cell {cell.coordinate}: its formula was saved without a value. "
                        "Open the workbook in a spreadsheet program, and save it."
                    )
    return sheet.title, rows, merged


def _choose(sheets: list[Any], name: str | None, file: InputFile) -> Any:
    if name is not None:
        found = [
            each for each in sheets if each.title.strip().casefold() == name.strip().casefold()
        ]
        if not found:
            titles = ", ".join(repr(each.title) for each in sheets)
            raise InputError.naming(
                "{} has no sheet {!r}. Give {sheet} one of {}.", file, name, titles
            )
        return found[0]
    visible = [each for each in sheets if each.sheet_state == "visible"]
    filled = [each for each in visible if _has_rows(each)]
    if len(filled) > 1:
        titles = ", ".join(repr(each.title) for each in filled)
        raise InputError.naming(
            "{} has several sheets of rows: {}. Name one with {sheet}.", file, titles
        )
    return (filled or visible)[0]


def _has_rows(sheet: Any) -> bool:
    numbers = (cell.row for cell in _cells(sheet) if cell.value is not None)
    first = next(numbers, None)
    return any(number != first for number in numbers)


def _cells(sheet: Any) -> Iterator[Any]:
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # some programs state a wrong size, and rows would be lost
    return (cell for row in sheet.iter_rows() for cell in row if cell is not EMPTY_CELL)


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date()
    if type(value) not in (int, float) or cell.number_format == "General":
        return "" if value is None else value
    if isinstance(value, int) and _PADDED.fullmatch(cell.number_format):
        return _padded(value, cell.number_format.replace("\\", ""))
    shown = ShownInt(value) if isinstance(value, int) else ShownFloat(value)
    shown.number_format = cell.number_format
    return shown


def _padded(number: int, pattern: str) -> str:
    """An id or a postcode."""
    digits = list(f"{number:0{pattern.count('0')}d}")
    last = [digits.pop() if mark == "0" else mark for mark in reversed(pattern)]
    return "".join(digits + last[::-1])
