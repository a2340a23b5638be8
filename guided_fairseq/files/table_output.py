"""Writes the user's own table again, with the new columns beside it."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import regex

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.notes_field import NOTES, OTHER_NOTES, SUBJECT
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.text.rows import Row

_MOST_CHARACTERS, _MOST_ROWS, _MOST_COLUMNS = 32_767, 1_048_575, 16_380  # Excel's own
_EXACT_DIGITS = 15
_FORMULA = regex.compile(r"\s*[=+\-@]")
_NUMBER = regex.compile(r"[+-]?[\d.,]*(?:[eE][+-]?\d+)?%?")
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
        self._columns: dict[str, None] = {}
        has_own_notes = set()
        for number, row in enumerate(rows, 1):
            for name, value in _own_fields(row).items():
                self._columns[name] = None
                is_an_earlier_runs = "prediction" in row.fields and SUBJECT in str(value or SUBJECT)
                if not is_an_earlier_runs:
                    has_own_notes.add(name.casefold())
                if format == ".xlsx":
                    _check_cell(value, name, row)
            if format == ".xlsx" and (number > _MOST_ROWS or len(self._columns) > _MOST_COLUMNS):
                raise InputError(f"{row.place}: more than a workbook holds. Write a .csv instead.")
        self._notes = OTHER_NOTES if NOTES in has_own_notes else NOTES
        self._folded = set(map(str.casefold, self._columns))

    def write(self, file: IO[bytes], added: Added, field: str, scratch: Path) -> None:
        new = dict.fromkeys([field, *(self._named(name) for fields in added() for name in fields)])
        stale = {*new, self._notes}
        own = [name for name in self._columns if name.casefold() not in stale]

        def rows() -> Iterator[list[Any]]:
            yield [*own, *new]
            for row, fields in zip(self._rows, added(), strict=True):
                named = {self._named(name): value for name, value in fields.items()}
                named[self._notes] = "\n".join(named.get(self._notes, ()))
                yield [*map(row.fields.get, own), *map(named.get, new)]

        if self._format == ".xlsx":
            _write_workbook(file, rows(), len(own), scratch)
            return
        # Without a BOM, Excel shows every accent wrongly. Other programs may not expect one.
        is_for_excel = isinstance(self._rows, RowFile) and self._rows.is_from_excel
        encoding = "utf-8-sig" if is_for_excel else "utf-8"
        text = io.TextIOWrapper(file, encoding, "backslashreplace", "", write_through=True)
        writer = csv.writer(text, delimiter="\t" if self._format == ".tsv" else ",")
        writer.writerows([as_text_cell(_text(value)) for value in row] for row in rows())
        text.detach()

    def _named(self, name: str) -> str:
        """A new column never takes the place of the user's own "notes" or "evidence"."""
        is_taken = name in self._folded and (
            "prediction" not in self._folded or f"prediction_{name}" in self._folded
        )
        return self._notes if name == NOTES else f"prediction_{name}" if is_taken else name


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
    file: IO[bytes], rows: Iterable[list[Any]], first_new: int, scratch: Path
) -> None:
    import xlsxwriter

    book = xlsxwriter.Workbook(
        file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
    )
    sheet, formats = book.add_worksheet(), {}
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, max(0, first_new - 1), _NARROW)
    sheet.set_column(first_new, first_new + 3, _WIDE, book.add_format({"text_wrap": True}))
    bold = book.add_format({"bold": True})
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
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
                sheet.write_string(number, column, text, None if number else bold)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _fits_as_it_is(value: Any) -> bool:
    """Excel would round a long id, and has no time zones and no dates before 1900."""
    if isinstance(value, int | Decimal):
        return len(str(value).lstrip("-")) <= _EXACT_DIGITS
    if isinstance(value, float):
        return math.isfinite(value)
    is_time = type(value) in _TIME_FORMATS
    return is_time and not getattr(value, "tzinfo", None) and getattr(value, "year", 1901) > 1900
