"""Reads predictions with their references, and checks that they belong together."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from guided_fairseq.errors import InputError
from guided_fairseq.files.generate_output import generated_summaries, is_generate_output
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.row_file import RowFile, has_fields
from guided_fairseq.text.rows import Row

logger = logging.getLogger(__name__)

Names = Mapping[str, str | None]


def read_rows(
    path: str | Path, need: Sequence[str], names: Names, encoding: str | None = None
) -> list[Row]:
    """Rows with every role in `need`. Each line of a plain file fills the first."""
    if need[0] == "prediction" and Path(path).is_file() and not has_fields(path):
        file = InputFile(path, encoding)
        if is_generate_output(file):
            found = enumerate(generated_summaries([file]))
            return [Row(prediction=text, place=f"{path}, D-{row}") for row, text in found]
    own = {role: names.get(role) for role in need}
    rows = list(RowFile(path, lines=True, need=need, names=own, encoding=encoding))
    if not rows:
        raise InputError(f"{path} has no rows.")
    return rows


def check_aligned(path: str | Path, rows: list[Row], other: str | Path, others: list[Row]) -> None:
    """Refuses files of different lengths, and rows whose ids show that the order differs."""
    if len(rows) != len(others):
        raise InputError(
            f"{path} has {len(rows)} rows but {other} has {len(others)}. "
            "They must match row for row."
        )
    for row, theirs in zip(rows, others, strict=True):
        if row.id and theirs.id and row.id != theirs.id:
            raise InputError(
                f"{row.place} has the id {row.id!r}, but {theirs.place} has {theirs.id!r}. "
                "Put both files in the same order."
            )


def check_same(role: str, rows: list[Row], others: list[Row]) -> None:
    """Refuses to compare systems whose rows hold different sources, or different targets."""
    for row, theirs in zip(rows, others, strict=True):
        first, second = getattr(row, role), getattr(theirs, role)
        if first and second and first != second and first.split() != second.split():
            raise InputError(
                f"{row.place} and {theirs.place} have different {role}s. Compare systems on the "
                "same documents in the same order, or give the right ones as a file of their own."
            )


def read_pairs(
    path: str | Path,
    references: str | Path | None,
    names: Names,
    role: str = "prediction",
    encoding: str | None = None,
) -> list[Row]:
    """Rows with a `role` and a target, from one file or from two."""
    if references is not None:
        rows = read_rows(path, [role], names, encoding)
        targets = read_rows(references, ["target"], names, encoding)
        check_aligned(path, rows, references, targets)
        rows = [replace(row, target=t.target) for row, t in zip(rows, targets, strict=True)]
    elif has_fields(path):
        rows = read_rows(path, [role, "target"], names, encoding)
    else:
        raise InputError(f"{path} holds no references. Give them as a file of their own.")
    warn_of_empty(rows)
    return rows


def warn_of_empty(rows: list[Row]) -> None:
    for role, label in (("prediction", "prediction"), ("target", "reference")):
        if empty := [row for row in rows if getattr(row, role) == ""]:
            logger.warning(
                "%d of %d rows have an empty %s and score 0 (the first: %s).",
                *(len(empty), len(rows), label, empty[0].place),
            )
