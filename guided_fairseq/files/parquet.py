"""Reads the records of a Parquet file."""

import io
from collections.abc import Iterator
from typing import IO, Any
from uuid import UUID

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.records import Record

_LAST_BYTES = b"PAR1"


def parquet_records(file: InputFile) -> Iterator[Record]:
    with file.open() as stream:
        # The library would print a report of its own on these, the commonest faults.
        stream.seek(max(stream.seek(0, io.SEEK_END) - len(_LAST_BYTES), 0))
        if stream.read() != _LAST_BYTES:
            raise InputError(f"Cannot read {file} as Parquet: it is not that, or is cut short.")
        stream.seek(0)
        for number, row in enumerate(_rows(stream, file), 1):
            yield f"{file}, row {number}", row


def _rows(stream: IO[bytes], file: InputFile) -> Iterator[dict[str, Any]]:
    from arro3.io import read_parquet

    try:
        for batch in read_parquet(stream, batch_size=256):
            names = batch.column_names
            for cells in zip(*map(_cells, batch.columns), strict=True):
                yield dict(zip(names, cells, strict=True))
    except BaseException as error:
        # Rust's panic is no `Exception`, and its class cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"Cannot read {file} as Parquet: {error}") from None


def _cells(column: Any) -> list[Any]:
    if column.field.metadata_str.get("ARROW:extension:name") == "arrow.uuid":
        return [cell and UUID(bytes=cell) for cell in column.to_pylist()]
    return column.to_pylist()
