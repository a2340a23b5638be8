"""Parses each file format into records: a place in the file, and the fields found there."""

import csv
import gzip
import io
import json
import sys
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from pathlib import Path
from typing import IO, Any

from guided_fairseq.errors import InputError

Record = tuple[str, dict[str, Any]]

STANDARD_INPUT = "-"
MAX_ROW_BYTES = 16 * 2**20
_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_CELL_LIMIT = threading.Lock()


def file_format(path: str | Path) -> str:
    """The lower-case suffix, ignoring a final `.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def _open(path: str | Path) -> AbstractContextManager[IO[bytes] | gzip.GzipFile]:
    if path == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer)
    return gzip.open(path) if str(path).lower().endswith(".gz") else open(path, "rb")


def _open_document(path: str | Path) -> IO[bytes]:
    with _open(path) as file:
        content = file.read(MAX_ROW_BYTES + 1)
    if len(content) > MAX_ROW_BYTES:
        raise InputError(
            f"{path}: over the limit of 16 MiB for one document. "
            "If it holds one document a line, pass --lines."
        )
    return io.BytesIO(content)


def _lines_with_ends(path: str | Path, is_one_document: bool = False) -> Iterator[str]:
    # Split as bytes, so that only a line feed ends a line: not U+2028, a form feed or a lone CR.
    number = 0
    try:
        with (_open_document if is_one_document else _open)(path) as file:
            while raw := file.readline(MAX_ROW_BYTES + 1):
                number += 1
                if len(raw) > MAX_ROW_BYTES:
                    raise InputError(f"{path}, line {number}: longer than the limit of 16 MiB.")
                if b"\0" in raw:
                    raise InputError(
                        f"{path}, line {number}: not UTF-8 text, as it holds a NUL byte. "
                        "If it is UTF-16, save it as UTF-8."
                    )
                yield raw.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeError:
        raise InputError(f"{path}, line {number}: not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from None


def read_lines(path: str | Path) -> Iterator[str]:
    """Every line of a text file, empty ones included, without its ending."""
    for number, line in enumerate(_lines_with_ends(path), 1):
        if number == 1 and not line.endswith("\n") and "\r" in line.strip():
            raise InputError(
                f"{path}: its lines end in a lone CR. Save it with LF or CRLF endings."
            )
        yield line.removesuffix("\n")


def read_text(path: str | Path) -> str:
    """A whole file as one document."""
    return "".join(_lines_with_ends(path, is_one_document=True)).strip()


def _parse_json(text: str, path: str | Path, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False, parse_constant=lambda not_a_number: None)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"{path}, line {line}: not valid JSON ({error.msg}).") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}, line {first_line}: JSON too deep or too large.") from None


def _json_record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise InputError(f'{place}: expected a JSON object, such as {{"source": "..."}}.')
    return place, value


def json_lines_records(path: str | Path) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            yield _json_record(f"{path}, line {number}", _parse_json(line, path, number))


def json_records(path: str | Path) -> Iterator[Record]:
    """A JSON list of objects, or one object. Unlike the other formats it is read whole."""
    content = _parse_json("".join(_lines_with_ends(path)), path, 1)
    for number, value in enumerate(content if isinstance(content, list) else [content], 1):
        yield _json_record(f"{path}, item {number}", value)


def parquet_records(path: str | Path) -> Iterator[Record]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            rows = (row for batch in file.iter_batches(256) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield f"{path}, row {number}", row
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from None


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    # The limit on a cell's size is the whole process's, so it is raised for this row alone.
    with _CELL_LIMIT:
        before = csv.field_size_limit(MAX_ROW_BYTES)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(before)


def _find_header(
    path: str | Path, count_known: Callable[[Iterable[str]], int]
) -> tuple[int, str, list[str]]:
    """The header's line number, separator and names."""
    separators = sorted(
        _SEPARATORS, key=lambda mark: (mark == "\t") != (file_format(path) == ".tsv")
    )
    headers: list[tuple[int, str, list[str]]] = []
    for number, line in enumerate(islice(read_lines(path), _LINES_ABOVE_HEADER), 1):
        cells = {
            mark: _next_row(
                csv.reader([line.replace("\r", " ")], delimiter=mark, skipinitialspace=True)
            )
            or []
            for mark in separators
        }
        separator = max(cells, key=lambda mark: count_known(cells[mark]))
        if known := count_known(names := cells[separator]):
            if known > 1 or (not headers and sum(map(bool, names)) > 1):
                return number, separator, names
            # One word, such as "Summary", may be a title. It is the header if no better follows.
            headers.append((number, separator, names))
    if not headers:
        raise InputError.naming(
            "{}: no header that names a known column, such as source or target. "
            "Add one, or name your column with an option such as {source_field}.",
            path,
        )
    return headers[0]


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


def table_records(
    path: str | Path, count_known: Callable[[Iterable[str]], int]
) -> Iterator[Record]:
    """CSV or TSV. `count_known` tells how many of a line's cells are names of known columns."""
    header_line, separator, header = _find_header(path, count_known)
    names = [name.strip() or f"column {number}" for number, name in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(map(str.casefold, names)).items() if count > 1]:
        raise InputError(f"{path}, line {header_line}: two columns are named {min(repeated)!r}.")

    def body() -> Iterator[str]:
        return islice(_lines_with_ends(path), header_line, None)

    def bare_body() -> Iterator[str]:
        return (line.removesuffix("\n") for line in body())

    numbered: Iterator[tuple[int, list[str]]]
    if separator == "\t" and len(names) > 1 and _is_unquoted(bare_body(), len(names)):
        numbered = enumerate((line.split("\t") for line in bare_body()), header_line + 1)
    else:
        numbered = _quoted_rows(body(), separator, path, header_line)
    for number, cells in numbered:
        # In a one-column file, a quoted empty cell is the only way to write an empty document.
        if not "".join(cells).strip() and not (cells == [""] and len(names) == 1):
            continue
        if len(cells) < len(names) or "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{path}, line {number}: {len(cells)} cells under {len(names)} columns. "
                f"Give every row all its cells, and quote those that hold {separator!r}."
            )
        yield f"{path}, line {number}", dict(zip(names, cells, strict=False))


def _quoted_rows(
    lines: Iterator[str], separator: str, path: str | Path, lines_above: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = lines_above + 1
    try:
        while (cells := _next_row(reader)) is not None:
            yield number, cells
            number = lines_above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: broken quoting ({error}). "
            "Put the cell in double quotes, and double those inside it."
        ) from None
