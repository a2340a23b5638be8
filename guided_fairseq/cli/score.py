"""`gsum score`: ROUGE, BLEU and METEOR for a file of summaries."""

import argparse
import json
from typing import Any

from tabulate import tabulate

from guided_fairseq.cli.arguments import add_encoding_argument
from guided_fairseq.cli.terminal import print_result
from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import file_format
from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.metrics import LANGUAGES, METRICS, PRESETS, Scores, compare, score
from guided_fairseq.metrics.pairs import check_aligned, check_same, read_pairs, read_rows
from guided_fairseq.text.rows import Row

EXAMPLE = "gsum score test.hypo test.target --metrics rouge,bleu --against baseline.hypo"

_LABELS = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "bleu": "BLEU",
    "bleu-headline": "BLEU-headline",
    "meteor": "METEOR",
    "meteor-exact": "METEOR-exact",
}


def add_scoring_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--lang",
        choices=LANGUAGES,
        default="en",
        help="en (the default) follows ROUGE-1.5.5; bn and any keep words of any script whole",
    )
    parser.add_argument(
        "--preset",
        choices=PRESETS,
        default="pyrouge",
        help="whose stemming and sentence splitting to follow (default: pyrouge)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "predictions",
        metavar="PREDICTIONS",
        help="one summary a line, rows with a prediction, or fairseq-generate's output",
    )
    parser.add_argument(
        "references",
        metavar="REFERENCES",
        nargs="?",
        help="one reference a line, or rows with a target (default: the target in PREDICTIONS)",
    )
    add_scoring_arguments(parser)
    parser.add_argument(
        "--metrics",
        nargs="+",
        default=["rouge"],
        metavar="NAME",
        help=f"any of {', '.join(METRICS)}, with commas or spaces (default: rouge)",
    )
    parser.add_argument("--against", metavar="FILE", help="test against a baseline's predictions")
    parser.add_argument("--per-row", metavar="FILE.jsonl", help="write each row with its scores")
    parser.add_argument("--no-split", action="store_true", help="take each line as one sentence")
    parser.add_argument(
        "--samples",
        type=int,
        default=1000,
        metavar="N",
        help="resamples for intervals and the paired test; 0 for none (default: 1000)",
    )
    add_encoding_argument(parser)
    for role in ("prediction", "target"):
        parser.add_argument(f"--{role}-field", metavar="NAME", help=f"the field with the {role}")


def _range(interval: list[float] | None, style: str = ".2f") -> str:
    return f"{interval[0]:{style}} to {interval[1]:{style}}" if interval else ""


def _columns(headers: list[str], rows: list[list[str]]) -> str:
    used = [column for column in range(len(headers)) if any(row[column] for row in rows)]
    return tabulate(
        [[row[column] for column in used] for row in rows],
        [headers[column] for column in used],
        tablefmt="plain",
        disable_numparse=True,
        colalign=["left"] + ["right"] * (len(used) - 1),
    )


def _score_table(result: dict[str, Any], names: list[str]) -> str:
    rows = []
    for name in names:
        parts = result[name]
        main = "f" if "f" in parts else "score"
        details = [f"{parts[part]:.2f}" if part in parts else "" for part in ("p", "r", "row_mean")]
        interval = _range(parts.get("interval", {}).get(main))
        rows.append([_LABELS[name], f"{parts[main]:.2f}", interval, *details])
    heading = "F1" if all(name.startswith("rouge") for name in names) else "Score"
    return _columns(["", heading, "95% interval", "Precision", "Recall", "Row mean"], rows)


def _files2rouge_report(result: dict[str, Any]) -> str:
    """ROUGE-1.5.5's own layout, which scripts search for `Average_F`."""
    lines = []
    for name in ("rouge1", "rouge2", "rougeL"):
        lines.append("-" * 45)
        for part in "rpf":
            line = f"1 {_LABELS[name]} Average_{part.upper()}: {result[name][part] / 100:.5f}"
            if "interval" in result[name]:
                low, high = result[name]["interval"][part]
                line += f" (95%-conf.int. {low / 100:.5f} - {high / 100:.5f})"
            lines.append(line)
    return "\n".join(lines)


def _comparison_table(comparison: dict[str, Any]) -> str:
    rows = [
        [
            _LABELS[name],
            f"{test['baseline']:.2f}",
            f"{test['difference']:+.2f}",
            _range(test["interval"], "+.2f"),
            f"{test['p_value']:.3g}",
        ]
        for name, test in comparison.items()
    ]
    return _columns(["", "Baseline", "Difference", "95% interval", "p"], rows)


def _report(result: dict[str, Any], names: list[str], preset: str) -> str:
    blocks = []
    if preset == "files2rouge" and "rouge1" in names:
        blocks.append(_files2rouge_report(result))
        names = [name for name in names if not name.startswith("rouge")]
    if names:
        blocks.append(_score_table(result, names))
    if "against" in result:
        blocks.append(_comparison_table(result["against"]))
    return "\n\n".join([*blocks, f"rows:{result['rows']}|{result['signature']}"])


def run(args: argparse.Namespace) -> None:
    if args.per_row and file_format(args.per_row) != ".jsonl":
        raise InputError(f"--per-row writes JSON Lines, so {args.per_row} must end in .jsonl.")
    names = {"prediction": args.prediction_field, "target": args.target_field}
    rows = read_pairs(args.predictions, args.references, names, encoding=args.encoding)
    baseline_rows = (
        read_rows(args.against, ["prediction"], names, args.encoding) if args.against else None
    )
    if baseline_rows:
        check_aligned(args.predictions, rows, args.against, baseline_rows)
        if args.references is None and not args.target_field:
            check_same("target", rows, baseline_rows)

    def scored(system: list[Row], lang: str) -> Scores:
        return score(
            [row.prediction or "" for row in system],
            [row.target or "" for row in rows],
            lang=lang,
            preset=args.preset,
            metrics=",".join(args.metrics).lower().replace(",", " ").split(),
            split=not args.no_split,
            samples=args.samples,
        )

    scores = scored(rows, args.lang)
    result = scores.to_dict()
    if baseline_rows:
        baseline = scored(baseline_rows, scores.lang)
        tests = compare(scores, baseline)
        result["against"] = {name: {"baseline": baseline[name]} | tests[name] for name in tests}
    if args.per_row:
        inputs = [args.predictions, args.references, args.against]
        with RowWriter(args.per_row, "prediction", inputs=inputs) as writer:
            for row, own in zip(rows, scores.rows(), strict=True):
                writer.write(row, row.prediction or "", **own)
    report = json.dumps(result) if args.json else _report(result, scores.names, args.preset)
    print_result(f"{report}\n")
