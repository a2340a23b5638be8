"""`gsum summarize`: makes a `Request` of each row, and writes what pipeline/path.py gives."""

import argparse
import logging
import sys
from collections.abc import Iterable
from dataclasses import fields
from itertools import islice, tee
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from guided_fairseq.cli.arguments import (
    add_model_arguments,
    add_row_arguments,
    open_model,
    positive_int,
)
from guided_fairseq.cli.guidance_arguments import add_guidance_arguments, guidance_options
from guided_fairseq.cli.inputs import add_input_argument, open_inputs
from guided_fairseq.cli.summary_rows import write_summary
from guided_fairseq.cli.terminal import print_result
from guided_fairseq.errors import InputError
from guided_fairseq.files.job_keys import job_key, release_key
from guided_fairseq.files.option_fields import field_list, field_number, field_text
from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.finding.focus import is_question, parts_of
from guided_fairseq.guidance import Guide
from guided_fairseq.guidance.value import Guidance
from guided_fairseq.inference import ANSWER_WRITER, DEFAULT_MODEL, HEADLINE_WRITER
from guided_fairseq.messages import as_flag
from guided_fairseq.pipeline.request import Options, Request
from guided_fairseq.text.lists import split_list
from guided_fairseq.text.rows import Row

logger = logging.getLogger(__name__)

EXAMPLE = 'gsum summarize article.txt --focus "Who objects, and why?" --words 60'
_BY_ROW = ("focus", "keywords", "words")


def _sentence_numbers(text: str) -> list[int]:
    numbers = [positive_int(number) for number in text.replace(",", " ").split()]
    if not numbers:
        raise argparse.ArgumentTypeError("give sentence numbers, such as 2,5")
    return numbers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_argument(parser)
    parser.add_argument("--output", help=".jsonl or .xlsx for whole rows; else one line a document")
    parser.add_argument(
        "--keep-fields", action="store_true", help="a .csv or .tsv output gets every input column"
    )
    parser.add_argument("--resume", action="store_true", help="go on from an interrupted run")
    parser.add_argument(
        "--raw",
        action="store_true",
        help="the model's own output for its first window, unchecked, as papers score it",
    )

    steer = parser.add_argument_group("steering")
    steer.add_argument("--focus", metavar="TEXT", help="a topic, a list of topics or a question")
    steer.add_argument("--words", type=positive_int, metavar="N", help="about this many words")
    steer.add_argument("--bullets", type=positive_int, metavar="N", help="N points, one a line")
    steer.add_argument(
        "--keywords", help="words or phrases between commas; quote one that holds a comma"
    )
    steer.add_argument("--highlight", type=_sentence_numbers, help="sentences, counted from 1")
    steer.add_argument("--avoid", help="words or phrases whose sentences the model must not read")
    given = steer.add_mutually_exclusive_group()
    given.add_argument("--guidance", metavar="FILE", help="free text; one line a row for many rows")
    given.add_argument("--auto", metavar="KIND", help="find guidance of these kinds automatically")
    given.add_argument("--no-guidance", action="store_true", help="ignore the rows' guidance")
    steer.add_argument("--strength", type=float, help="from 0 to 1 (a stock BART's default: 0.5)")
    steer.add_argument(
        "--long", action="store_true", help="with --raw, fill the window from the whole document"
    )
    steer.add_argument(
        "--candidates", action="store_true", help="draw 16 summaries, and keep the most agreed on"
    )

    for option in _BY_ROW:
        steer.add_argument(f"--{option}-field", metavar="NAME", help=f"each row's own --{option}")

    more = parser.add_argument_group("more fields, in JSON rows")
    more.add_argument("--all-candidates", action="store_true", help="with scores and guidance")
    more.add_argument("--evidence", action="store_true", help="each sentence's sources")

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


def _check_flags(args: argparse.Namespace) -> None:
    if args.no_guidance and (args.keywords or args.keywords_field or args.highlight):
        raise InputError("--no-guidance contradicts --keywords and --highlight. Drop one.")
    if args.raw and (args.focus_field or args.words_field):
        raise InputError("--raw takes no --focus-field or --words-field. Drop one.")
    by_row = [option for option in _BY_ROW if vars(args)[f"{option}_field"]]
    if args.together and by_row:
        raise InputError(f"--together gives one summary, so it takes no --{by_row[0]}-field.")


def _request(row: Row, args: argparse.Namespace, options: Options, is_guided: bool) -> Request:
    return Request.of(
        row.source,
        row.place,
        options,
        guidance=Guidance.from_row(row) if is_guided else None,
        keywords=_keywords(row, args),
        focus=field_text(row, args.focus_field, "focus") or args.focus,
        words=field_number(row, args.words_field, "words") or args.words,
        bullets=args.bullets,
        is_automatic=bool(args.auto),
        highlight=args.highlight,
        avoid=args.avoid,
    )


def _keywords(row: Row, args: argparse.Namespace) -> list[str]:
    """The flag's, and then the row's own."""
    return split_list(args.keywords or "") + field_list(row, args.keywords_field, "keywords")


def _model_needed(request: Request) -> str:
    """Where the user has named none."""
    if request.wants_a_bangla_model:
        return HEADLINE_WRITER
    parts = parts_of(request.focus)
    return ANSWER_WRITER if parts and all(map(is_question, parts)) else DEFAULT_MODEL


def _job(args: argparse.Namespace, guide: Guide | None) -> dict:
    """What must not change between a run and its resumption."""
    free = ("run", "resume", "batch_size", "device", "compile", "workers")
    flags = {flag: value for flag, value in vars(args).items() if flag not in free}
    model = Path(args.model)
    saved = [
        file.stat().st_mtime_ns for file in (model, *sorted(model.glob("*"))) if file.is_file()
    ]
    return flags | {"saved": saved, "auto": guide and guide.settings, "release": release_key()}


def run(args: argparse.Namespace) -> None:
    args.candidates |= args.all_candidates
    _check_flags(args)
    options = Options(**{field.name: vars(args)[field.name] for field in fields(Options)})
    guide = Guide(args.auto, options=guidance_options(args)) if args.auto else None
    inputs = open_inputs(args, args.guidance)
    rows = inputs.rows
    # A highlight past the end should not wait for the model.
    is_guided = not (args.no_guidance or guide)
    needed = {_model_needed(_request(row, args, options, is_guided)) for row in rows}
    # Where the default model would not be used, its download is saved.
    is_default = args.model == DEFAULT_MODEL and args.writer_url is None
    if is_default and needed == {ANSWER_WRITER}:
        args.model = ANSWER_WRITER

    with RowWriter(
        args.output,
        "prediction",
        inputs=[*inputs.files, args.corpus],
        key=job_key(_job(args, guide) | {"files": inputs.files}, inputs.files),
        resume=args.resume,
        whole_rows=args.all_candidates or args.evidence,
        table=rows,
        keep_fields=args.keep_fields,
    ) as output:
        from guided_fairseq.inference.judge import Judges
        from guided_fairseq.inference.model import load_stand_in
        from guided_fairseq.pipeline.path import Pipeline
        from guided_fairseq.writers import writers_for

        model = load_stand_in() if is_default and needed == {HEADLINE_WRITER} else open_model(args)
        remaining: Iterable[Row] = islice(rows, output.done, None)
        to_write, to_read = tee(guide.annotate(remaining) if guide else remaining)
        is_many = len(rows) > 1
        # A program gets one line a document. A person needs to see which is which.
        names_files = inputs.is_a_file_a_row and not args.output and sys.stdout.isatty()
        bar = tqdm(
            None, "summarize", len(rows), initial=output.done, unit="row", disable=not is_many
        )
        pipeline = Pipeline(
            model,
            writers_for,
            Judges(model.precision, model.device),
            bar.update,
            finds_evidence=args.evidence,
            logs_notes=is_many or output.keeps_fields,
            spelling=as_flag,
        )
        with bar, logging_redirect_tqdm([logging.getLogger("guided_fairseq")]):
            requests = (_request(row, args, options, not args.no_guidance) for row in to_read)
            for summary, row in zip(pipeline.run(requests), to_write, strict=True):
                if names_files:
                    print_result(f"{row.id}:\n")
                write_summary(output, row, summary, args, keeps_lines=not is_many or names_files)
