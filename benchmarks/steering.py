"""What each guidance signal is worth to the training-free model: GSum's Table 3.

    GSUM_DATA=... python benchmarks/steering.py WORK

It runs `gsum guide` and `gsum summarize`, and goes on from what WORK already holds.
"""

import argparse
import json
import os
import subprocess
import sys
from itertools import islice, product
from pathlib import Path

from guided_fairseq.metrics import compare, score
from guided_fairseq.text.rows import Row, RowFile

KINDS = ("sentences", "keywords", "relations", "retrieved")
MEASURES = ("rouge1", "rouge2", "rougeL")


def gsum(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "guided_fairseq", *map(str, arguments)], check=True)


def write(path: Path, rows: list[dict]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def guided_rows(system: str, rows: Path, corpus: Path) -> list[dict]:
    kind, _, mode = system.partition(".")
    if mode:
        flags = ["--oracle"] * (mode == "oracle") + ["--corpus", str(corpus)] * (
            kind == "retrieved"
        )
        gsum("guide", kind, rows, *flags, "--output", rows := rows.with_name("guided.jsonl"))
    return [row.fields | {"system": system} for row in RowFile(rows)]


def summaries(
    systems: list[str], rows: list[Row], corpus: Path, work: Path
) -> dict[str, list[Row]]:
    """Decodes what is missing in one run, in which a document is encoded once for all systems."""
    files = {system: work / f"{system}.jsonl" for system in systems}
    done = {system: list(RowFile(file)) if file.exists() else [] for system, file in files.items()}
    place = {row.id: number for number, row in enumerate(rows)}
    todo = []
    for system in systems:
        if missing := [row.fields for row in rows[len(done[system]) :]]:
            todo += guided_rows(system, write(work / "rows.jsonl", missing), corpus)
    if todo:
        write(work / "todo.jsonl", sorted(todo, key=lambda row: place[row["id"]]))
        gsum(
            "summarize",
            work / "todo.jsonl",
            "--min-len",
            30,
            "--output",
            work / "new.jsonl",
            "--resume",
        )
        for row in RowFile(work / "new.jsonl"):
            done[row.fields["system"]].append(row)
        for system, file in files.items():
            write(file, [row.fields for row in done[system]])
    return {system: found[: len(rows)] for system, found in done.items()}


def print_table(outputs: dict[str, list[Row]]) -> None:
    scores = {
        system: score([row.prediction or "" for row in rows], [row.target or "" for row in rows])
        for system, rows in outputs.items()
    }
    print("| Guidance | Mode | R-1 (95% interval) | R-2 | R-L | R-1 gain (paired 95% interval) |")
    print("| --- | --- | --- | --- | --- | --- |")
    for system, scored in scores.items():
        kind, _, mode = system.partition(".")
        first, second, longest = (f"{scored[measure]:.1f}" for measure in MEASURES)
        low, high = scored.to_dict()["rouge1"]["interval"]["f"]
        gain = compare(scored, scores["none"])["rouge1"]
        change = "{:+.1f} ({:+.1f} to {:+.1f})".format(gain["difference"], *gain["interval"])
        cells = [
            kind,
            mode,
            f"{first} ({low:.1f} to {high:.1f})",
            second,
            longest,
            change if mode else "",
        ]
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--rows", type=int, default=100, help="the first rows of cnn/test")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument(
        "--modes", nargs="+", choices=["auto", "oracle"], default=["auto", "oracle"]
    )
    args = parser.parse_args()
    corpora = Path(os.environ["GSUM_DATA"], "cnn")
    rows = list(islice(RowFile(corpora / "test.jsonl.gz"), args.rows))
    systems = ["none", *map(".".join, product(args.kinds, args.modes))]
    args.work.mkdir(parents=True, exist_ok=True)
    print_table(summaries(systems, rows, corpora / "train.jsonl.gz", args.work))


if __name__ == "__main__":
    main()
