"""What int8 costs in ROUGE, on the work that `cpu.py` times.

GSUM_DATA=... python benchmarks/precision.py WORK
"""

import argparse
from functools import partial
from pathlib import Path

from measuring import corpus_rows
from systems import decode, guidances, print_table, summarizing

from guided_fairseq.runtime.formats import PRECISIONS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rows", type=int, default=200, help="the split's first rows")
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--precisions", nargs="+", choices=PRECISIONS, default=["fp32", "int8"])
    args = parser.parse_args()
    rows = corpus_rows(f"cnn/{args.split}", args.rows)
    guide, outputs = partial(guidances, kind="sentences", oracle=False), {}
    for precision in args.precisions:
        system = summarizing(guide, precision=precision, min_len=55, max_len=140)
        outputs |= decode({precision: system}, rows, args.work / precision)
    print_table(outputs, rows, "Precision", "guided")


if __name__ == "__main__":
    main()
