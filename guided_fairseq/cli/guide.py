"""`gsum guide`: adds guidance to rows."""

import argparse
import logging
from contextlib import closing
from itertools import islice

from tqdm.contrib.logging import logging_redirect_tqdm

from guided_fairseq.cli.arguments import DEFAULT_DEVICE, add_row_arguments, open_rows, progress
from guided_fairseq.cli.guidance_arguments import add_guidance_arguments, guidance_options
from guided_fairseq.cli.terminal import clear_of_progress
from guided_fairseq.errors import InputError
from guided_fairseq.files.guidance_fields import kind_fields
from guided_fairseq.files.job_keys import job_key, release_key
from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.guidance import KINDS, Guide

EXAMPLE = "gsum guide keywords,sentences train.jsonl --oracle --output train.guided.jsonl"


def _shard(text: str) -> tuple[int, int]:
    number, _, count = text.partition("/")
    if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count)):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 2/8")
    return int(number), int(count)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "kind",
        metavar="KIND",
        help=f"{', '.join(KINDS)}, your own as FILE.py:CLASS, or several joined with commas",
    )
    parser.add_argument("input", metavar="INPUT", help="the rows, or - for standard input")
    parser.add_argument(
        "--output",
        metavar="FILE",
        help=".jsonl keeps whole rows; others get one line a row (default: standard output)",
    )
    parser.add_argument(
        "--oracle", action="store_true", help="choose with each row's reference, as for training"
    )
    parser.add_argument("--references", metavar="FILE", help="the references, one a line")
    parser.add_argument(
        "--shard",
        type=_shard,
        default=(1, 1),
        metavar="I/N",
        help="do only the I-th of N runs of rows; their outputs, joined in order, are the whole",
    )
    parser.add_argument("--resume", action="store_true", help="continue an interrupted run")
    parser.add_argument("--device", help=f"for --model, such as cpu {DEFAULT_DEVICE}")
    add_guidance_arguments(parser, "--model")
    add_row_arguments(parser, ["source", "target"])


def run(args: argparse.Namespace) -> None:
    if args.oracle and args.guidance_model:
        raise InputError("--oracle chooses with the references, and --model without. Drop one.")
    guide = Guide(args.kind, oracle=args.oracle, options=guidance_options(args))
    if args.references and not args.oracle:
        raise InputError("Only the oracle reads --references. Add --oracle, or leave them out.")
    need = ("source", "target") if args.oracle else ("source",)
    rows = open_rows(args.input, args, need, {"target": args.references})
    number, count = args.shard
    first, last = len(rows) * (number - 1) // count, len(rows) * number // count
    flags = ("shard", "lines", "encoding", "sheet", "input_format")
    settings = guide.settings | {flag: vars(args)[flag] for flag in flags}
    inputs = [*rows.files, args.corpus]
    key = job_key(settings | {"release": release_key()}, rows.files)
    with RowWriter(
        args.output, "guidance", inputs=inputs, key=key, resume=args.resume, beside=rows
    ) as writer:
        guided = guide.annotate(islice(rows, first + writer.done, last))
        with closing(guided), logging_redirect_tqdm([logging.getLogger("guided_fairseq")]):
            for row in progress(guided, last - first, "guide", writer.done):
                text = row.guidance or ""
                with clear_of_progress():
                    writer.write(row, text, **kind_fields(text, row.guidance_kinds))
