"""Time and memory of `gsum summarize` on ten times the documents, with a small random BART.

python benchmarks/scaling.py WORK
"""

import argparse
import json
import sys
import time
from pathlib import Path

from measuring import hardware, random_model, random_rows, run_alone
from tabulate import tabulate

SMALL = {"d_model": 64, "encoder_layers": 2, "decoder_layers": 2}
SMALL |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
SMALL |= {"encoder_ffn_dim": 256, "decoder_ffn_dim": 256}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rows", type=int, default=256)
    args = parser.parse_args()
    model, file = args.work / "small", args.work / "rows.jsonl"
    words = random_model(model, 2000, **SMALL)
    table = []
    # One document gives the time of starting.
    for count in (1, args.rows, 10 * args.rows):
        file.write_text("".join(json.dumps(row) + "\n" for row in random_rows(count, words)))
        command = [sys.executable, "-m", "guided_fairseq", "summarize", file, "--model", model]
        command += ["--raw", "--precision", "int8"]  # which a model of real size gets
        start = time.perf_counter()
        _, peak = run_alone(*command, "--output", args.work / "summaries.jsonl")
        table.append([count, time.perf_counter() - start, peak])
    print(tabulate(table, [f"Documents; {hardware()}", "Seconds", "Peak GiB"], "github", ".3g"))


if __name__ == "__main__":
    main()
