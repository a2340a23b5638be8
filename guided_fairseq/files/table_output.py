"""Writes the user's own table again, with the new columns beside it."""

import codecs
import csv
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import regex

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.formats import TABLES
from guided_fairseq.files.headers import Layout
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.files.workbook import PaddedNumber, ShownInt
from guided_fairseq.text.rows import Row

_MOST_CHARACTERS, _MOST_ROWS, _MOST_COLUMNS = 32_767, 1_048_575, 16_380  # Excel's own
_EXACT_DIGITS = 15
_FORMULA = regex.compile(r"\s*[=+\-@]")
_NUMBER = regex.compile(r"[+-]?[\d.,]*(?:[eE][+-]?\d+)?%?")
_SHEET_TITLE = regex.compile(r"(?!')[^][:*?/\\]{1,31}(?<!')")  # as Excel allows
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
_WIDE, _NARROW = 70, 18  # characters

Added = Callable[[], Iterable[dict[str, Any]]]  # each row's new fields, as often as it is called


def as_text_cell(text: str) -> str:
    """A spreadsheet shows no formula after an apostrophe. A negative number is none."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


class Table:
    def __init__(self, rows: Iterable[Row], format: str) -> None:
        """`rows` can be read many times. Whatever a workbook cannot hold is refused here."""
        self._rows, self._format = rows, format
        self._origin = rows if isinstance(rows, RowFile) and rows.format in TABLES else None
        self._layout = _layout_for(format, self._origin)
        self._columns = dict.fromkeys(self._layout.headings)
        for number, row in enumerate(rows, 1):
            for name, value in _own_fields(row).items():
                self._columns[name] = None
                if format == ".xlsx":
                    _check_cell(value, name, row)
            if format == ".xlsx" and (number > _MOST_ROWS or len(self._columns) > _MOST_COLUMNS):
                raise InputError(f"{row.place}: more than a workbook holds. Write a .csv instead.")

    def write(self, file: IO[bytes], added: Added, field: str, scratch: Path) -> None:
        new = dict.fromkeys([field, *(name for fields in added() for name in fields)])
        columns = list(self._columns | new)

        def rows() -> Iterator[list[Any]]:
            yield [self._layout.headings.get(name, name) for name in columns]
            for row, ours in zip(self._rows, added(), strict=True):
                # Rows that were no table have no cells of the user's: we wrote the files' names.
                own = row.fields if self._origin else self._guarded(_own_fields(row))
                yield list(map((own | self._guarded(ours)).get, columns))

        if self._format == ".xlsx":
            _write_workbook(file, rows(), len(self._columns), self._layout.sheet, scratch)
            return
        # Without a BOM, Excel shows every accent wrongly. Other programs may not expect one.
        if isinstance(self._rows, RowFile) and self._rows.is_from_excel:
            file.write(codecs.BOM_UTF8)
        for row in rows():
            line = _delimited_line(list(map(_text, row)), self._layout)
            file.write(line.encode(errors="backslashreplace"))

    def _guarded(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A workbook marks a cell as text, so it needs no guard."""
        if self._format == ".xlsx":
            return fields
        return {name: as_text_cell(_text(value)) for name, value in fields.items()}


def _layout_for(format: str, origin: RowFile | None) -> Layout:
    """The input's own, but for a separator that the output's name rules out."""
    layout = origin.layout if origin else Layout()
    if format == ".tsv":
        return replace(layout, separator="\t")
    is_csv = origin and origin.format == "csv"
    return layout if is_csv else replace(layout, separator=",", is_quoted=True)


def _delimited_line(cells: list[str], layout: Layout) -> str:
    if not layout.is_quoted:
        return "\t".join(regex.sub("[\t\n]", " ", cell) for cell in cells) + layout.line_end
    # With any other ending than its own, the module leaves a lone CR or LF unquoted.
    csv.writer(line := io.StringIO(), delimiter=layout.separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n") + layout.line_end


def _own_fields(row: Row) -> dict[str, Any]:
    """A whole file's text was never a cell, and would not fit in one."""
    return {name: value for name, value in row.fields.items() if not isinstance(value, Document)}


def _check_cell(value: Any, name: str, row: Row) -> None:
    if len(_text(value).encode("utf-16-le", "replace")) > 2 * _MOST_CHARACTERS:
        raise InputError.naming(
            "{}: the field {!r} is longer than the {:,} characters of an Excel cell. "
            "Write a .jsonl, or a .csv with {keep_fields:True}.",
            *(row.place, name, _MOST_CHARACTERS),
        )


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None or value != value else str(value)  # the second is NaN


def _write_workbook(
    file: IO[bytes], rows: Iterable[list[Any]], first_new: int, title: str | None, scratch: Path
) -> None:
    import xlsxwriter

    book = xlsxwriter.Workbook(
        file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
    )
    sheet, formats = book.add_worksheet(title if _SHEET_TITLE.fullmatch(title or "") else None), {}
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, max(0, first_new - 1), _NARROW)
    sheet.set_column(first_new, first_new + 3, _WIDE, book.add_format({"text_wrap": True}))
    bold = book.add_format({"bold": True})
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            value = cell.number if isinstance(cell, PaddedNumber) else cell
            shown = getattr(value, "number_format", None) or _TIME_FORMATS.get(type(value))
            if shown and shown not in formats:
                formats[shown] = book.add_format({"num_format": shown})
            if isinstance(value, bool):
                sheet.write_boolean(number, column, value)
            elif _fits_as_it_is(value):
                sheet.write(number, column, value, formats.get(shown))
            elif text := _text(value).encode(errors="backslashreplace").decode():
                if len(text) > _MOST_CHARACTERS:
                    raise InputError(
                        f"Row {number} has a result too long for an Excel cell. Write a .jsonl."
                    )
                if text.startswith("<r>") and text.endswith("</r>"):  # or it is taken for XML
                    sheet.write_rich_string(number, column, text[0], text[1], text[2:])
                else:
                    sheet.write_string(number, column, text, None if number else bold)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _fits_as_it_is(value: Any) -> bool:
    """Excel would round a long id, and has no time zones and no dates before 1900."""
    if isinstance(value, ShownInt):  # it was a workbook's number
        return True
    if isinstance(value, int | Decimal):
        return len(str(value).lstrip("-")) <= _EXACT_DIGITS
    if isinstance(value, float):
        return math.isfinite(value)
    is_time = type(value) in _TIME_FORMATS
    return is_time and not getattr(value, "tzinfo", None) and getattr(value, "year", 1901) > 1900
