"""Puts the summaries that `fairseq-generate` printed, in any number of shards, in row order.

example:
  python examples/merge_shards.py data-bin shards/*/generate-test.txt --output test.hypo
"""

import argparse
import re
import sys
from pathlib import Path

from guided_fairseq.cli.main import run_for_user
from guided_fairseq.errors import InputError
from guided_fairseq.files.data_folder import row_count
from guided_fairseq.files.staging import staged

# A line that lacks its end was cut short, and is no summary.
SUMMARY = re.compile(rb"D-(\d+)\t[^\t]*\t(.*?)\r?\n")


def merge(folder: Path, split: str, shards: list[Path], output: Path) -> None:
    if output.resolve() in (shard.resolve() for shard in shards):
        raise InputError(f"{output} is a shard, and would be lost. Name another output.")
    rows = row_count(folder, split)
    summaries: dict[int, bytes] = {}
    for shard in shards:
        with shard.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not (found := SUMMARY.fullmatch(line)):
                    continue
                row, place = int(found[1]), f"{shard}, line {number}: D-{int(found[1])}"
                if row >= rows:
                    raise InputError(f"{place}, but {split} has {rows} rows. Is it of another run?")
                if row in summaries:
                    raise InputError(
                        f"{place} comes a second time. Give each shard its own --distributed-rank "
                        "and no --nbest; fairseq-generate ignores --shard-id."
                    )
                summaries[row] = found[2]
    if missing := [row for row in range(rows) if row not in summaries]:
        raise InputError(
            f"{len(missing)} of {rows} rows have no summary, the first being D-{missing[0]}. "
            "Name every shard, and decode again any that stopped early."
        )
    with staged(output) as draft:
        draft.write_bytes(b"".join(summaries[row] + b"\n" for row in range(rows)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="the binarized folder that was decoded")
    parser.add_argument("shards", type=Path, nargs="+", help="what fairseq-generate printed")
    parser.add_argument("--split", default="test")
    parser.add_argument("--output", type=Path, required=True, help="gets one summary a line")
    arguments = parser.parse_args()
    sys.exit(run_for_user(parser.prog, lambda: merge(**vars(arguments))))
