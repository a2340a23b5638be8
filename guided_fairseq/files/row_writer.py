"""Writes one result a row, so that an interrupted run can go on."""

import csv
import glob
import gzip
import io
import json
import logging
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import IO, Any, Self

from guided_fairseq.errors import InputError
from guided_fairseq.files.records import STANDARD_INPUT, file_format
from guided_fairseq.files.staging import staged
from guided_fairseq.text.rows import Row
from guided_fairseq.text.words import one_line

logger = logging.getLogger(__name__)


class RowWriter:
    """Writes one result a row: as a field of a `.jsonl` row, or else as one line.

    Rows go to `OUTPUT.KEY.partial`, which becomes the output when the block ends without an error.
    With `resume`, `done` tells how many rows an interrupted run of the same `key` left there.
    `whole_rows` asks for JSON rows on standard output too.
    Of `inputs`, only the first may be the output too, and only if its rows are kept whole.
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
    ) -> None:
        self.done = 0
        self._field = field
        self._format = file_format(path or "")
        self.keeps_fields = self._format in (".jsonl", ".ndjson")
        self._path = Path(path) if path and path != STANDARD_INPUT else None
        self._partial: Path | None = None
        self._file: IO[bytes] = sys.stdout.buffer
        if self._path is None:
            if resume:
                raise InputError("--resume needs --output.")
            self.keeps_fields = whole_rows
        elif whole_rows and not self.keeps_fields:
            raise InputError(f"{path} would hold the summaries alone. Give --output a .jsonl name.")
        elif self._path.is_dir():
            raise InputError(f"{path} is a folder. Give --output a file name.")
        elif self._format in (".parquet", ".json", ".xlsx"):
            raise InputError(f"Cannot write {path}. Use .jsonl for whole rows, or .txt for lines.")
        elif self._path.exists() and not self._path.is_file():
            self._file = self._path.open("wb")  # a pipe or a device
        else:
            self._path = self._path.resolve()
            if self._path in (Path(file).resolve() for file in inputs[self.keeps_fields :] if file):
                raise InputError(f"{path} is an input, and would be lost. Name another output.")
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._partial = self._path.with_name(f"{self._path.name}.{key}.partial")
            self._file = self._partial.open("a+b" if resume else "w+b")
            if resume:
                self._keep_whole_rows()

    def _keep_whole_rows(self) -> None:
        self._file.seek(0)
        size = 0
        for line in self._file:
            if line.endswith(b"\n"):
                size += len(line)
                self.done += 1
        self._file.truncate(size)
        if self.done:
            logger.info("Resuming after row %d.", self.done)
        elif any(file != self._partial for file in self._partials()):
            logger.warning(
                "The interrupted run had other input or settings, or another version of "
                "guided-fairseq; starting afresh."
            )
        else:
            logger.info("No interrupted run has this input and these settings; starting afresh.")

    def _partials(self) -> Iterator[Path]:
        assert self._path is not None
        return self._path.parent.glob(f"{glob.escape(self._path.name)}.{'?' * 12}.partial")

    def write(self, row: Row, value: str, **more: Any) -> None:
        self._file.write(self._line(row, value, more).encode(errors="backslashreplace") + b"\n")
        self._file.flush()
        self.done += 1

    def _line(self, row: Row, value: str, more: dict[str, Any]) -> str:
        if self.keeps_fields:
            added = {self._field: value} | more
            kept = {key: item for key, item in row.fields.items() if key.casefold() not in added}
            line = json.dumps(kept | added, ensure_ascii=False, default=str)
            # Other programs take these three for line ends.
            return line.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})
        line = one_line(value)
        if self._format in (".csv", ".tsv"):
            cell = io.StringIO()
            is_formula = line.startswith(("=", "+", "-", "@"))
            csv.writer(cell, quoting=csv.QUOTE_ALL).writerow(["'" + line if is_formula else line])
            return cell.getvalue().rstrip()
        return line

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._path is None:
            return
        self._file.close()
        if self._partial is None:
            return
        if error is not None:
            if not self.done:
                self._partial.unlink()
            return
        if self._path.suffix.lower() == ".gz":
            with (
                staged(self._path) as draft,
                self._partial.open("rb") as plain,
                gzip.open(draft, "wb") as packed,
            ):
                shutil.copyfileobj(plain, packed)
        else:
            self._partial.replace(self._path)
        for stale in self._partials():
            stale.unlink()
        self._partial.unlink(missing_ok=True)
