"""Puts the summaries that `fairseq-generate` printed, in any number of shards, in row order.

example:
  python examples/merge_shards.py data-bin shards/*/generate-test.txt --output test.hypo
"""

import argparse
import sys
from pathlib import Path

from guided_fairseq.cli.main import run_for_user
from guided_fairseq.errors import InputError
from guided_fairseq.files.data_folder import row_count
from guided_fairseq.files.generate_output import generated_summaries
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.staging import staged


def merge(folder: Path, split: str, shards: list[Path], output: Path) -> None:
    if output.resolve() in (shard.resolve() for shard in shards):
        raise InputError(f"{output} is a shard, and would be lost. Name another output.")
    summaries = generated_summaries(map(InputFile, shards), row_count(folder, split))
    with staged(output) as draft:
        draft.write_text("".join(f"{summary}\n" for summary in summaries), "utf-8", newline="")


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
