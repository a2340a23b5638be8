"""`gsum check`"""

import argparse
import logging
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from textwrap import shorten

from guided_fairseq.cli.arguments import (
    add_device_arguments,
    add_row_arguments,
    open_rows,
    progress,
)
from guided_fairseq.cli.terminal import clear_of_progress, print_result
from guided_fairseq.document.blocks import Sentence
from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.reading import document_of
from guided_fairseq.files.input_file import STANDARD_INPUT, InputFile, file_format
from guided_fairseq.files.job_keys import job_key, release_key
from guided_fairseq.files.row_file import RowFile, has_fields
from guided_fairseq.files.row_writer import RowWriter
from guided_fairseq.inference.judge import Judges, judge_name
from guided_fairseq.messages import quoted
from guided_fairseq.pipeline.checking import Check, check_with, refuse_what_is_too_long
from guided_fairseq.text.rows import Row

logger = logging.getLogger(__name__)

EXAMPLE = "gsum check report.pdf summary.txt"
_VERDICTS = {True: "Follows", False: "Does not follow", None: "Cannot be judged in this script"}
_JSON_LINES, _TABLES = (".jsonl", ".ndjson"), (".csv", ".tsv", ".xlsx")
_LONGEST_QUOTE = 400  # characters


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", metavar="DOCUMENT|ROWS", help="a document, or rows that each have a prediction"
    )
    parser.add_argument(
        "summary", nargs="?", metavar="SUMMARY", help="its summary's file, or - for standard input"
    )
    parser.add_argument("--output", help="a .jsonl, .csv, .tsv or .xlsx file for whole rows")
    parser.add_argument("--resume", action="store_true", help="go on from an interrupted run")
    add_device_arguments(parser)
    add_row_arguments(parser, ["source", "prediction"])


def run(args: argparse.Namespace) -> None:
    judges = Judges(args.precision, args.device)
    if args.summary is None:
        if not (has_fields(args.input) or args.input_format or args.input == STANDARD_INPUT):
            raise InputError(f"{args.input} is one document, so name its summary's file after it.")
        rows = open_rows(args.input, args, need=("source", "prediction"))
        return _write_rows(rows, rows.files, judges, args)
    document, summary = _one_pair(args)
    if args.output or args.resume:
        fields = {"source": document, "prediction": str(summary)}
        row = Row(document, prediction=summary, place=args.summary, fields=fields)
        return _write_rows([row], [args.input, args.summary], judges, args)
    print_result("\n".join([*_report(document, check_with(judges, document, summary)), ""]))


def _one_pair(args: argparse.Namespace) -> list[Document]:
    if args.input == args.summary == STANDARD_INPUT:
        raise InputError("Only one of the document and the summary can come from standard input.")
    if " " in args.summary and not os.path.lexists(args.summary):
        raise InputError(
            "SUMMARY names a file, and this is none. Save the text, or pipe it in with -."
        )
    for flag in ("lines", "sheet", "source_field", "prediction_field"):
        if vars(args)[flag]:
            raise InputError(f"--{flag.replace('_', '-')} is for a file of rows, with no SUMMARY.")
    texts = []
    for path, format in ((args.input, args.input_format), (args.summary, None)):
        if has_fields(path) and not format:
            raise InputError(f"{path} has rows. Check it alone, with a prediction in each row.")
        texts.append(text := document_of(InputFile.at(path, args.encoding), format))
        if not text.strip():
            raise InputError(f"{path} has no text.")
        for gap in text.gaps:
            logger.warning("Could not read all of %s: %s.", path, gap)
    return texts


def _write_rows(
    rows: RowFile | list[Row],
    files: Sequence[str | Path],
    judges: Judges,
    args: argparse.Namespace,
) -> None:
    if args.output and file_format(args.output) not in (*_JSON_LINES, *_TABLES):
        raise InputError(f"Give --output a .jsonl, .csv, .tsv or .xlsx name, not {args.output}.")
    for row in rows:
        refuse_what_is_too_long(row.source, row.prediction, f"{row.place}: ")
    settings = {flag: value for flag, value in vars(args).items() if flag not in ("run", "resume")}
    with RowWriter(
        args.output,
        "follows",
        # Only a file of rows comes back whole, and so may be its own output.
        inputs=[None, *files] if args.summary else files,
        key=job_key(settings | {"release": release_key(), "judge": judge_name()}, files),
        resume=args.resume,
        whole_rows=True,
        table=rows,
        keep_fields=file_format(args.output or "") in _TABLES,
    ) as output:
        for row in progress(islice(rows, output.done, None), len(rows), "check", output.done):
            found = check_with(judges, row.source, row.prediction or "")
            evidence = [each.as_json() for each in found.evidence]
            with clear_of_progress():
                output.write(row, found.follows, evidence=evidence)


def _report(document: Document, found: Check) -> Iterator[str]:
    for each in found.evidence:
        yield f"{_VERDICTS[each.follows]}: {each.sentence}"
        if lacking := [text for text in each.unsupported if text != each.sentence]:
            yield f"  Did not find {quoted(lacking)} in the document."
        elif not each.sources:
            yield "  No sentence of the document is close to it."
        for source in (document.sentences[number - 1] for number in each.sources):
            quote = shorten(source.text, _LONGEST_QUOTE, placeholder=" …")
            yield f"  [{_place_of(source)}] {quote}"
        yield ""
    passed = sum(each.follows is True for each in found.evidence)
    yield f"Sentences that follow: {passed} of {len(found.evidence)}. The checker can be wrong."


def _place_of(sentence: Sentence) -> str:
    block = sentence.block
    parts = (
        f"sentence {sentence.number}",
        block.heading and f'under "{block.heading}"',
        block.speaker and f"by {block.speaker}",
        sentence.page and f"page {sentence.page}",
        sentence.slide and f"slide {sentence.slide}",
    )
    return ", ".join(map(str, filter(None, parts)))
