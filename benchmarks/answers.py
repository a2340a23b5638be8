"""Questions: whether the document has an answer, and whether it is given.

GSUM_DATA=... python benchmarks/answers.py WORK                # on the test rows
GSUM_DATA=... python benchmarks/answers.py WORK --split valid  # for tuning

The trained writer runs as it ships. Each baseline takes the same path, with the threshold that
suits it best on the valid rows. WORK keeps every answer, to be read.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import regex
from measuring import corpus_file, corpus_rows, hardware, seconds
from systems import PRECISION
from tabulate import tabulate

from guided_fairseq import Document, Summarizer, read_document
from guided_fairseq.finding import gate
from guided_fairseq.finding.passages import Passages
from guided_fairseq.finding.search import Search
from guided_fairseq.guidance.value import FOCUS
from guided_fairseq.inference import ANSWER_WRITER
from guided_fairseq.inference.model import Model
from guided_fairseq.text.words import words

ROOT = Path(__file__).parent.parent
TRAINED, UNTRAINED, QUOTED = "trained", "untrained", "quoted"
BASE = "google/flan-t5-base"
SETS = ("clapnq", "squad")
VALID_ROWS = 150
OPENING, FOR_EACH_FACT = 40, 30  # words
Row = dict[str, Any]


@cache
def model_of(system: str) -> Model:
    trained = Model.load(ANSWER_WRITER, PRECISION, None, compile=False)
    if system == UNTRAINED:
        stock = Model.load(BASE, PRECISION, None, compile=False)
        card = replace(stock.card.for_questions(), trained_on=(FOCUS,), search=trained.card.search)
        card = replace(card, config=replace(card.config, strength=0.0))
        return replace(stock, card=card)
    if system == QUOTED:
        vars(trained)["reader"] = None
    return trained


def peoples_rows(name: str, split: str, args: argparse.Namespace) -> list[Row]:
    """They were shuffled when they were made."""
    if not (file := args.work / f"rows/{split}.jsonl").exists():
        data, script = corpus_file("answers/squad").parent, ROOT / "examples/answers/rows.py"
        subprocess.run([sys.executable, script, data, "--output", file.parent], check=True)
    rows = [row for row in lines_of(file) if row["set"] == name]
    return rows[-args.rows :] if split == "test" else rows[:VALID_ROWS]


def lines_of(file: Path) -> list[Row]:
    return list(map(json.loads, file.read_text("utf-8").splitlines()))


def kept(file: Path, make: Callable[[], Iterator[Row]]) -> list[Row]:
    """A file that is there is not made again."""
    if not file.exists():
        file.write_text("".join(json.dumps(row) + "\n" for row in make()), "utf-8")
    return lines_of(file)


def balanced_accuracy(truths: Sequence[bool], verdicts: Sequence[bool]) -> float:
    pairs = list(zip(truths, verdicts, strict=True))
    sides = ([own == side for truth, own in pairs if truth == side] for side in (True, False))
    return 100 * statistics.fmean(map(statistics.fmean, sides))


def signals(system: str, rows: Sequence[Row]) -> Iterator[Row]:
    model = model_of(system)
    for row in rows:
        search = Search(Passages(Document(row["source"]).sentences), row["topic"], model.meaning)
        leaning = gate.Ask(search, model).leaning
        found = {"to_answer": leaning and leaning.to_answer, "relevance": search.relevance}
        yield {"has_answer": bool(row["target"]), **found}


def best_threshold(system: str, args: argparse.Namespace) -> float:
    """For the mean of both sets' balanced accuracies."""
    scored = []
    for name in SETS:
        rows = peoples_rows(name, "valid", args)
        found = kept(args.work / f"{system}.{name}.signals", lambda: signals(system, rows))  # noqa: B023
        scores = [
            row["relevance"]
            if system == QUOTED
            else gate.support(row["to_answer"], row["relevance"])
            for row in found
        ]
        scored.append(([row["has_answer"] for row in found], scores))
    return max(
        (score for _, scores in scored for score in scores),
        key=lambda least: sum(
            balanced_accuracy(t, [each > least for each in s]) for t, s in scored
        ),
    )


def answers(system: str, rows: Sequence[Row], args: argparse.Namespace) -> Iterator[Row]:
    least = gate.THRESHOLD if system == TRAINED else best_threshold(system, args)
    summarizer = Summarizer(model_of(system))
    with patch.multiple(gate, THRESHOLD=least, RERANKER_ALONE=least):
        for row in rows:
            document = read_document(row["path"]) if "path" in row else row["source"]
            summary = summarizer.explain(document, focus=row["topic"])
            yield row | {"prediction": summary.text, "is_answered": summary.answered}


def people(system: str, args: argparse.Namespace) -> Iterator[tuple[str, str]]:
    for name in SETS:
        rows = peoples_rows(name, args.split, args)
        file = args.work / f"{system}.{name}.{args.split}.jsonl"
        found = kept(file, lambda: answers(system, rows, args))  # noqa: B023
        truths, verdicts = ([bool(row[key]) for row in found] for key in ("target", "is_answered"))
        yield (
            f"{name}, {len(found)} rows: answerable or not",
            f"{balanced_accuracy(truths, verdicts):.1f}",
        )
        if spanned := [row for row in found if row["answers"]]:
            share = 100 * statistics.fmean(map(opens_with_a_span, spanned))
            yield f"{name}, {len(spanned)} rows: in the first {OPENING} words, %", f"{share:.1f}"


def opens_with_a_span(row: Row) -> bool:
    opening = f" {' '.join(words(' '.join(row['prediction'].split()[:OPENING])))} "
    return any(f" {' '.join(words(span))} " in opening for span in row["answers"])


def case_rows(file: Path) -> list[Row]:
    """A document is beside the file, or else in the repository."""
    paths = ((row, [file.parent / row["file"], ROOT / row["file"]]) for row in lines_of(file))
    return [
        row | {"topic": row["focus"], "path": str(next(filter(Path.exists, own)))}
        for row, own in paths
    ]


def is_right(row: Row) -> bool:
    said = row["prediction"]
    found = [bool(regex.search(f"(?i){each}", said)) for each in (*row["must"], *row["must_not"])]
    is_short = len(said.split()) <= OPENING + FOR_EACH_FACT * len(row["must"])
    wanted = [True] * len(row["must"]) + [False] * len(row["must_not"])
    return row["is_answered"] == row["answered"] and found == wanted and is_short


def cases(system: str, args: argparse.Namespace) -> Iterator[tuple[str, str]]:
    files = {
        "cases": corpus_file("answers/squad").parent.with_name("cases") / "questions.jsonl",
        args.split: ROOT / "benchmarks/questions" / args.split / "questions.jsonl",
    }
    for name, file in files.items():
        rows = case_rows(file)
        found = kept(args.work / f"{system}.{name}.jsonl", lambda: answers(system, rows, args))  # noqa: B023
        yield f"Model-written, {name}: right of {len(found)}", str(sum(map(is_right, found)))


def speed() -> None:
    """Each article is new to both, and all models have been loaded."""
    summarize, times = Summarizer.from_pretrained(precision=PRECISION).summarize, []
    with patch.object(gate, "THRESHOLD", -float("inf")):  # a refusal would be quicker
        for row in corpus_rows("cnn/test", 9):
            question = f"What is said about {' '.join((row.target or '').split()[:4])}?"
            asks = ({"raw": True}, {"focus": question})
            times.append([seconds(partial(summarize, row.source, **each)) for each in asks])
    plain, asked = map(sum, zip(*times[1:], strict=True))
    print(f"{hardware()}: an answer takes {asked / plain:.2f} times as long as --raw.")


def main() -> None:
    parts = {part.__name__: part for part in (people, cases)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--split", choices=("valid", "test"), default="test")
    parser.add_argument("--rows", type=int, default=200, help="of each set's test rows")
    parser.add_argument("--systems", nargs="*", default=[TRAINED, UNTRAINED, QUOTED])
    parser.add_argument("--only", nargs="*", choices=[*parts, "speed"], default=[*parts, "speed"])
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    table: dict[str, list[str]] = {}
    for system in args.systems:
        if args.split == "valid" and "people" in args.only:
            print(f"The best threshold for {system} is {best_threshold(system, args):.2f}.")
        for part in (parts[name] for name in args.only if name in parts):
            for measure, figure in part(system, args):
                table.setdefault(measure, []).append(figure)
    rows = [[measure, *figures] for measure, figures in table.items()]
    print(tabulate(rows, [PRECISION, *args.systems], "github"))
    if "speed" in args.only:
        speed()


if __name__ == "__main__":
    main()
