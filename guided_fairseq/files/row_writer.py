"""Writes one result a row, so that an interrupted run can go on."""

import csv
import gzip
import io
import json
import logging
import math
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import IO, Any, Self, cast

from guided_fairseq.errors import InputError
from guided_fairseq.files.added_fields import AddedNames, fold, newest
from guided_fairseq.files.guidance_fields import KIND_FIELDS
from guided_fairseq.files.input_file import STANDARD_INPUT, file_format
from guided_fairseq.files.partial_output import PartialOutput
from guided_fairseq.files.staging import naming_the_output, staged
from guided_fairseq.files.table_output import Table, as_text_cell
from guided_fairseq.text.rows import Row
from guided_fairseq.text.words import one_line

logger = logging.getLogger(__name__)

_JSON_LINES, _DELIMITED = (".jsonl", ".ndjson"), (".csv", ".tsv")
_NOT_WRITTEN = (".parquet", ".json", ".xlsx", ".xls", ".ods", ".pdf", ".docx", ".doc")


class RowWriter:
    """Writes one result a row: as a field of a `.jsonl` row, as a new column, or as one line.

    The output is replaced only when the block ends without an error.
    With `resume`, `done` tells how many rows an interrupted run of the same `key` left.
    `whole_rows` asks for JSON rows on standard output too.
    `table` has all the rows that will be written, for an `.xlsx` or for `keep_fields`.
    No field of a row is replaced: ours then gets another name. That name is the same in all the
    rows of `table`, or of `beside` where a table is not to be written.
    Of `inputs`, only the first may be the output too, and only if that is a `.jsonl`.
    """

    def __init__(
        self,
        path: str | Path | None,
        field: str,
        *,
        inputs: Sequence[str | Path | None] = (),
        key: str = "new",
        resume: bool = False,
        whole_rows: bool = False,
        table: Iterable[Row] | None = None,
        beside: Iterable[Row] | None = None,
        keep_fields: bool = False,
    ) -> None:
        self.done, self._field, self._format = 0, field, file_format(path or "")
        self._path = Path(path) if path and path != STANDARD_INPUT else None
        self._name = str(path) if self._path else "standard output"
        self._partial: PartialOutput | None = None
        self._file: IO[bytes] = sys.stdout.buffer
        self.writes_json = self._format in _JSON_LINES or (whole_rows and not self._path)
        is_table = self._format == ".xlsx" or (keep_fields and self._format in _DELIMITED)
        self._table = Table(table, self._format) if is_table and table is not None else None
        self.keeps_fields = self.writes_json or bool(self._table)
        if keep_fields and not self.keeps_fields:
            raise InputError("--keep-fields needs an --output that ends in .csv, .tsv or .xlsx.")
        self._names: AddedNames | None = None
        if self.keeps_fields and (rows := beside if table is None else table) is not None:
            self._names = AddedNames((row.fields for row in rows), field == "prediction")
        self._told: set[str] = set()
        if self._path is None:
            if resume:
                raise InputError("--resume needs --output.")
        elif whole_rows and not self.keeps_fields:
            raise InputError(f"{path} would hold the summaries alone. Give --output a .jsonl name.")
        elif self._path.is_dir():
            raise InputError(f"{path} is a folder. Give --output a file name.")
        elif self._format in _NOT_WRITTEN and not self._table:
            raise InputError(f"Cannot write {path}. Use .jsonl for whole rows, or .txt for lines.")
        elif self._path.exists() and not self._path.is_file():
            if self._table:
                raise InputError(f"{path} is not a file, and a table needs one. Name another.")
            self._file = self._path.open("wb")  # a pipe or a device
        else:
            self._path = self._path.resolve()
            if self._path in (Path(file).resolve() for file in inputs[self.writes_json :] if file):
                raise InputError(f"{path} is an input, and would be lost. Name another output.")
            with naming_the_output(self._name):
                self._partial = PartialOutput(self._path, key, resume)
            self._file, self.done = self._partial.file, self._partial.kept
        if self._names:  # before any slow work
            self._tell_of(field, self._names.of(field))

    def write(self, row: Row, value: Any, **more: Any) -> None:
        self._put(self._line(row, value, more))

    def write_lines(self, row: Row, value: str) -> None:
        """As `write`, but plain text keeps its line breaks."""
        is_plain = not self.keeps_fields and self._format not in _DELIMITED
        self._put(value if is_plain else self._line(row, value, {}))

    def _put(self, text: str) -> None:
        with naming_the_output(self._name):
            self._file.write(text.encode(errors="backslashreplace") + b"\n")
            self._file.flush()
        self.done += 1

    def _line(self, row: Row, value: Any, more: dict[str, Any]) -> str:
        if self.keeps_fields:
            added = self._named(row, {self._field: value} | more)
            return _json_line(added if self._table else row.fields | added)
        if self._format not in _DELIMITED:
            return one_line(value)
        cell = io.StringIO()
        csv.writer(cell, quoting=csv.QUOTE_ALL).writerow([as_text_cell(one_line(value))])
        return cell.getvalue().rstrip()

    def _named(self, row: Row, added: dict[str, Any]) -> dict[str, Any]:
        names = self._names
        if names is None:
            if _holds(row, self._field, added[self._field]):
                del added[self._field]
            names = AddedNames([row.fields], adds_prediction="prediction" in added)
        for name in added:
            if name not in KIND_FIELDS:
                self._tell_of(name, names.of(name))
        return names.rename(added)

    def _tell_of(self, name: str, ours: str) -> None:
        if ours != name and name not in self._told:
            self._told.add(name)
            logger.warning(
                "The new %r is named %r, so that the input's own fields are kept.", name, ours
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._path is None:
            return
        try:
            with suppress(OSError):  # every row was flushed, or has failed already
                self._file.close()
            if self._partial and error is None:
                with naming_the_output(self._name):
                    self._finish(self._partial.path, self._path)
                self._partial.remove_all()
            elif self._partial and not self.done:
                self._partial.path.unlink()
            elif self._partial and isinstance(error, InputError):
                error.add_note(f"Kept the rows up to row {self.done}. Add --resume to go on.")
        finally:
            if self._partial:
                self._partial.release()

    def _finish(self, partial: Path, output: Path) -> None:
        def added() -> Iterator[dict[str, Any]]:
            with partial.open("rb") as lines:
                yield from map(json.loads, lines)

        is_packed = output.suffix.lower() == ".gz"
        if not (is_packed or self._table):
            partial.replace(output)
            return
        with staged(output) as draft, (gzip.open if is_packed else open)(draft, "wb") as opened:
            file = cast(IO[bytes], opened)
            if self._table and self._names:
                self._table.write(file, added, self._names.of(self._field), draft.parent)
            else:
                with partial.open("rb") as lines:
                    shutil.copyfileobj(lines, file)


def _holds(row: Row, role: str, text: str) -> bool:
    """Whether the row has this very text as its role, so that a copy would add nothing."""
    fields = {fold(name): value for name, value in row.fields.items()}
    name = newest(role, fields)
    return name is not None and str(fields[name] or "").split() == text.split()


def _json_line(fields: dict[str, Any]) -> str:
    try:
        line = json.dumps(fields, ensure_ascii=False, default=str, allow_nan=False)
    except ValueError:
        line = json.dumps(_finite(fields), ensure_ascii=False, default=str)
    # Other programs take these three for line ends.
    return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})


def _finite(value: Any) -> Any:
    """Parquet can hold NaN and infinity, and JSON cannot."""
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
