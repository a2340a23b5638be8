"""`gsum summarize`"""

import argparse
import logging
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import islice, tee
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from guided_fairseq.cli.arguments import (
    add_model_arguments,
    add_row_arguments,
    open_model,
    open_rows,
    positive_int,
)
from guided_fairseq.cli.guidance_arguments import add_guidance_arguments, guidance_options
from guided_fairseq.decoding.settings import SearchSettings, check_draws
from guided_fairseq.errors import InputError
from guided_fairseq.files.job_keys import job_key
from guided_fairseq.files.records import STANDARD_INPUT
from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.guidance import Guide
from guided_fairseq.summarizing.evidence import find_evidence
from guided_fairseq.summarizing.steering import Steering, check_strength, compose_steering
from guided_fairseq.text.rows import Row
from guided_fairseq.text.sentences import split_sentences

if TYPE_CHECKING:
    from guided_fairseq.summarizing.candidates import Candidate

logger = logging.getLogger(__name__)

EXAMPLE = 'gsum summarize article.txt --keywords "budget, flooding"'
_SEARCH_FLAGS = ("beam", "min_len", "max_len", "lenpen", "no_repeat_ngram_size")


def _sentence_numbers(text: str) -> list[int]:
    numbers = [positive_int(number) for number in text.replace(",", " ").split()]
    if not numbers:
        raise argparse.ArgumentTypeError("give sentence numbers, such as 2,5")
    return numbers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="?", default=STANDARD_INPUT, help="a file (default: standard input)"
    )
    parser.add_argument("--output", help=".jsonl for whole rows; else one line a document")
    parser.add_argument("--resume", action="store_true", help="go on from an interrupted run")

    steer = parser.add_argument_group("steering")
    steer.add_argument("--keywords", help="words or phrases, separated by commas")
    steer.add_argument("--highlight", type=_sentence_numbers, help="sentences, counted from 1")
    steer.add_argument("--avoid", help="words or phrases whose sentences the model must not read")
    given = steer.add_mutually_exclusive_group()
    given.add_argument("--guidance", metavar="FILE", help="free text; one line a row for many rows")
    given.add_argument("--auto", metavar="KIND", help="find guidance of these kinds automatically")
    given.add_argument("--no-guidance", action="store_true", help="ignore the rows' guidance")
    steer.add_argument("--strength", type=float, help="from 0 to 1 (a stock BART's default: 0.5)")
    steer.add_argument(
        "--long", action="store_true", help="fill the model's window from the whole document"
    )
    steer.add_argument(
        "--candidates", action="store_true", help="draw 16 summaries, and keep the most agreed on"
    )

    fields = parser.add_argument_group("more fields, in JSON rows")
    fields.add_argument("--all-candidates", action="store_true", help="with scores and guidance")
    fields.add_argument("--evidence", action="store_true", help="each sentence's sources")

    search = parser.add_argument_group("decoding (the defaults are the model's own)")
    search.add_argument("--beam", type=positive_int)
    search.add_argument("--min-len", type=int, help="in tokens")
    search.add_argument("--max-len", type=positive_int, help="in tokens")
    search.add_argument("--lenpen", type=float, help="higher favours longer summaries")
    search.add_argument("--no-repeat-ngram-size", type=int, metavar="N", help="0 allows repeats")
    search.add_argument("--batch-size", type=positive_int, help="most documents decoded at a time")
    add_model_arguments(parser)
    add_row_arguments(parser, ["source", "guidance"])
    add_guidance_arguments(parser)


def _check_flags(args: argparse.Namespace, search: dict) -> None:
    if args.no_guidance and (args.keywords or args.highlight):
        raise InputError("--no-guidance contradicts --keywords and --highlight. Drop one.")
    if args.input == STANDARD_INPUT and sys.stdin.isatty():
        raise InputError("Name a file, or pipe a document in. See `gsum summarize --help`.")
    check_strength(args.strength)
    check_draws(args.candidates, search)
    replace(SearchSettings(min_len=0, max_len=sys.maxsize), **search)


def _pairs(rows: Iterable[Row], args: argparse.Namespace) -> Iterator[tuple[str, Steering]]:
    wishes = {flag: vars(args)[flag] for flag in ("keywords", "highlight", "avoid")}
    for row in rows:
        text = None if args.no_guidance else row.guidance
        yield row.source, compose_steering(row.source, row.place, text=text, **wishes)


def _job(args: argparse.Namespace) -> dict:
    """What must not change between a run and its resumption."""
    free = ("run", "resume", "batch_size", "device", "compile", "workers")
    model = Path(args.model)
    saved = [
        file.stat().st_mtime_ns for file in (model, *sorted(model.glob("*"))) if file.is_file()
    ]
    return {flag: value for flag, value in vars(args).items() if flag not in free} | {
        "saved": saved
    }


def _write(writer: RowWriter, row: Row, found: list["Candidate"], args: argparse.Namespace) -> None:
    summary, more = found[0].summary, {}
    if args.all_candidates:
        more["candidates"] = list(map(asdict, found))
    if args.evidence:
        more["evidence"] = list(map(asdict, find_evidence(row.source, summary)))
    writer.write(
        row, "\n".join(split_sentences(summary)) if writer.keeps_fields else summary, **more
    )


def run(args: argparse.Namespace) -> None:
    search = {flag: vars(args)[flag] for flag in _SEARCH_FLAGS if vars(args)[flag] is not None}
    args.candidates |= args.all_candidates
    _check_flags(args, search)
    guide = Guide(args.auto, options=guidance_options(args)) if args.auto else None
    rows = open_rows(args.input, args, parallel={"guidance": args.guidance})
    if args.highlight:
        for _ in _pairs(rows, args):  # a highlight past the end should not wait for the model
            pass

    inputs = [*rows.files, args.corpus]
    key = job_key(_job(args) | {"auto": guide and guide.settings}, rows.files)
    whole_rows = args.all_candidates or args.evidence
    with RowWriter(
        args.output, "prediction", inputs=inputs, key=key, resume=args.resume, whole_rows=whole_rows
    ) as writer:
        summarizer = open_model(args)
        if guide and "retrieved" in guide.kinds and not summarizer.trained_on:
            logger.warning(
                "%s was not trained on retrieved summaries, and will copy other articles' facts.",
                args.model,
            )
        remaining: Iterable[Row] = islice(rows, writer.done, None)
        to_write, to_read = tee(guide.annotate(remaining) if guide else remaining)
        with tqdm(
            desc="summarize",
            total=len(rows),
            initial=writer.done,
            unit="row",
            disable=len(rows) < 2,
        ) as bar:
            ranked = summarizer.ranked(
                _pairs(to_read, args),
                strength=args.strength,
                long=args.long,
                candidates=args.candidates,
                batch_size=args.batch_size,
                on_progress=bar.update,
                **search,
            )
            for found, row in zip(ranked, to_write, strict=True):
                _write(writer, row, found, args)
