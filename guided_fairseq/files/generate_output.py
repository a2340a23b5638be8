"""Reads the summaries out of what `fairseq-generate` printed, which is not in row order."""

from collections.abc import Iterable
from itertools import islice

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import InputFile

_HYPOTHESIS = regex.compile(r"H-\d+\t-?(?:[\d.e+-]+|inf|nan)\t")
_SUMMARY = regex.compile(r"D-(\d+)\t[^\t]*\t(.*)")
_SCORES = regex.compile(r"P-(\d+)\t")
_LINES_OF_LOG = 2000  # before the first summary


def is_generate_output(file: InputFile) -> bool:
    return any(map(_HYPOTHESIS.match, islice(file.lines(), _LINES_OF_LOG)))


def generated_summaries(files: Iterable[InputFile], rows: int | None = None) -> list[str]:
    """Of one run's shards. With no number of `rows`, the last row that they have is the last."""
    summaries: dict[int, str] = {}
    for file in files:
        found = None
        for number, line in enumerate(file.lines(), 1):
            # Its scores follow each summary. Without them, it may have been cut short.
            if not (found and _SCORES.match(line)):
                found = _SUMMARY.match(line) or found
                continue
            row, place = int(found[1]), f"{file}, line {number - 1}: D-{found[1]}"
            if rows is not None and row >= rows:
                raise InputError(f"{place}, but there are {rows} rows. Is it of another run?")
            if row in summaries:
                raise InputError(
                    f"{place} comes a second time. Give each shard its own --distributed-rank "
                    "and no --nbest; fairseq-generate ignores --shard-id."
                )
            summaries[row], found = found[2].rstrip("\r"), None
    rows = max(summaries, default=0) + 1 if rows is None else rows
    if len(summaries) < rows:
        first = next(row for row in range(rows) if row not in summaries)
        raise InputError(
            f"{rows - len(summaries)} of {rows} rows have no summary, the first being D-{first}. "
            "Name every shard, and decode again any that stopped early."
        )
    return [summaries[row] for row in range(rows)]
