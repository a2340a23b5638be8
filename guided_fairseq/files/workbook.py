"""Reads the rows of an Excel workbook, as they are shown."""

import io
import itertools
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, time
from typing import Any

import regex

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
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.office import office_archive
from guided_fairseq.files.records import Record
from guided_fairseq.files.sheet_choice import named_sheet, sheet_of_rows

MAX_UNPACKED_BYTES = 2**30
MAX_CELLS = 20_000_000
_PADDED = regex.compile(r"0(?:\\?[- ]?0)+")  # as "00000" or "00000-0000"
_MERGED = regex.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_ESCAPED = regex.compile("_x(00[01][0-9A-Fa-f]|005[Ff])_")  # how Excel stores control codes

Cells = dict[int, Any]  # those that are not empty, by column


class ShownInt(int):
    """A number with the format that showed it, such as a price."""

    number_format = "General"


class ShownFloat(float):
    number_format = "General"


class PaddedNumber(str):
    """An id or a postcode: a number that is shown with leading zeros, and read with them."""

    number: ShownInt


def read_workbook(
    file: InputFile, sheet: str | None, recognize: Recognize
) -> tuple[Layout, list[Record]]:
    """It is read whole, since that takes too long to do more than once."""
    with office_archive(file, "Excel", MAX_UNPACKED_BYTES) as archive:
        title, rows, merged = _read_sheet(archive, sheet, recognize, file)
    header = find_header(_top(rows.items()), recognize)
    if header is None:
        raise no_header(file)
    body = {number: cells for number, cells in rows.items() if number > header.number}
    for column, top, _, bottom in merged:  # a cell that is merged downwards is each row's
        if (value := body.get(top, {}).get(column - 1)) is not None:
            for number in body.keys() & range(top, bottom + 1):
                body[number][column - 1] = value
    # A column with no name is kept too, if it holds anything.
    used = sorted({*rows[header.number], *itertools.chain(*body.values())})
    if len(used) * len(body) > MAX_CELLS:
        raise InputError(f"{file}: over the limit of {MAX_CELLS:,} cells. Split it.")
    headings = [rows[header.number].get(at, "") for at in used]
    cells = [
        str(each).strip() or f"column {at + 1}" for at, each in zip(used, headings, strict=True)
    ]
    names = column_names(cells, recognize, f"{file}, row {header.number}")
    layout = Layout(dict(zip(names, headings, strict=True)), sheet=title)
    place = f"{file}, sheet {title}" if sheet else str(file)
    return layout, [
        (
            f"{place}, row {number}",
            {name: own.get(at) for name, at in zip(names, used, strict=True)},
        )
        for number, own in body.items()
    ]


def _read_sheet(
    archive: io.BytesIO, name: str | None, recognize: Recognize, file: InputFile
) -> tuple[str, dict[int, Cells], list[tuple[int, int, int, int]]]:
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    with closing(load_workbook(archive, read_only=True, data_only=True)) as book:
        if name is not None:
            title = named_sheet([each.title for each in book.worksheets], name, file)
        else:
            visible = [each for each in book.worksheets if each.sheet_state == "visible"]
            tops = {each.title: _top(_filled_rows(each, set())) for each in visible}
            title = sheet_of_rows(tops, recognize, file)
        sheet, blank = book[title], set[str]()
        rows = dict(_filled_rows(sheet, blank))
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


def _filled_rows(sheet: Any, blank: set[str]) -> Iterator[tuple[int, Cells]]:
    """Each row that shows something, by number. Cells that may be formulas are added to `blank`."""
    for number, row in itertools.groupby(_cells(sheet), lambda cell: cell.row):
        cells = {}
        for cell in row:
            if (value := _value(cell)) != "":
                cells[cell.column - 1] = value
            elif cell.data_type == "n":
                blank.add(cell.coordinate)
        if any(str(value).strip() for value in cells.values()):
            yield number, cells


def _top(rows: Iterable[tuple[int, Cells]]) -> list[Header]:
    """The rows that may be the header."""
    return [
        Header(number, [str(cells.get(at, "")) for at in range(max(cells) + 1)])
        for number, cells in itertools.islice(rows, ROWS_ABOVE_HEADER)
    ]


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
    if type(value) not in (int, float):
        return "" if value is None else value
    shown = ShownInt(value) if isinstance(value, int) else ShownFloat(value)
    shown.number_format = cell.number_format
    if isinstance(shown, ShownInt) and _PADDED.fullmatch(shown.number_format):
        padded = PaddedNumber(_padded(shown, shown.number_format.replace("\\", "")))
        padded.number = shown
        return padded
    return shown


def _padded(number: int, pattern: str) -> str:
    digits = list(f"{number:0{pattern.count('0')}d}")
    last = [digits.pop() if mark == "0" else mark for mark in reversed(pattern)]
    return "".join(digits + last[::-1])
