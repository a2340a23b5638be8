"""Prints the table of examples/miniature.sh, in Markdown.

python examples/miniature_table.py WORK
"""

import argparse
import statistics
import sys
from pathlib import Path

from tabulate import tabulate

from guided_fairseq.cli.main import run_for_user
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.metrics import compare, score
from guided_fairseq.text.sentences import split_sentences

BASELINE = "Trained with no guidance"
MODELS = {
    "untrained": "Untrained",
    "oracle": "Trained on the oracle's",
    "predicted": "Trained on predicted",
}
Name = tuple[str, str]  # the guidance in the test, and the system


def summaries_in(work: Path, opening: int) -> dict[Name, list[str]]:
    def lines(path: Path) -> list[str]:
        return path.read_text("utf-8").split("\n")[:-1]

    sources = (row.source for row in RowFile(work / "oracle/test.jsonl"))
    found = {
        ("None", "The opening"): ["\n".join(split_sentences(text)[:opening]) for text in sources],
        ("None", BASELINE): lines(work / "oracle/unguided.txt"),
    }
    for guidance in ("predicted", "oracle"):
        rows, label = RowFile(work / guidance / "test.jsonl"), guidance.capitalize()
        found[label, "Quoted"] = [row.guidance or "" for row in rows]
        for model, name in MODELS.items():
            if (path := work / guidance / f"{model}.txt").exists():
                found[label, name] = lines(path)
    return found


def print_table(work: Path, opening: int) -> None:
    references = [row.target or "" for row in RowFile(work / "oracle/test.jsonl")]
    summaries = summaries_in(work, opening)
    scores = {name: score(texts, references) for name, texts in summaries.items()}

    def gain(name: Name, other: Name) -> str:
        if name == other or other not in scores:
            return ""
        found = compare(scores[name], scores[other])["rouge1"]
        return "{:+.1f} ({:+.1f} to {:+.1f})".format(found["difference"], *found["interval"])

    table = []
    for name, scored in scores.items():
        guidance = name[0]
        others = [("None", BASELINE), (guidance, MODELS["untrained"]), (guidance, "Quoted")]
        size = statistics.fmean(len(text.split()) for text in summaries[name])
        rouges = " / ".join(f"{scored[measure]:.1f}" for measure in scored.names)
        table.append([*name, rouges, round(size), *(gain(name, other) for other in others)])
    columns = ["Guidance", f"System, on {len(references)} rows", "ROUGE-1 / 2 / L", "Words"]
    columns += ["ROUGE-1 over no guidance", "Over untrained", "Over quoted"]
    print(tabulate(table, columns, "github"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--opening", type=int, default=2, help="its sentences (%(default)s)")
    args = parser.parse_args()
    sys.exit(run_for_user(parser.prog, lambda: print_table(args.work, args.opening)))
