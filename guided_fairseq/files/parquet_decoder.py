"""A program that turns the Parquet file on its standard input into pickled lists of rows."""

import pickle
import sys
from typing import Any
from uuid import UUID


def _cells(column: Any) -> list[Any]:
    if column.field.metadata_str.get("ARROW:extension:name") == "arrow.uuid":
        return [cell and UUID(bytes=cell) for cell in column.to_pylist()]
    return column.to_pylist()


def main() -> None:
    from arro3.io import read_parquet

    for batch in read_parquet(sys.stdin.buffer, batch_size=256):
        rows = zip(*map(_cells, batch.columns), strict=True)
        names = batch.column_names
        pickle.dump([dict(zip(names, row, strict=True)) for row in rows], sys.stdout.buffer)


if __name__ == "__main__":
    main()
