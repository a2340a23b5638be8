"""The rows of a command that takes one table, or any number of documents."""

import argparse
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from guided_fairseq.cli.arguments import open_rows
from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.document_set import document_paths, document_rows
from guided_fairseq.files.documents.reading import read_document
from guided_fairseq.files.input_file import STANDARD_INPUT, InputFile
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.text.rows import Row


@dataclass(frozen=True)
class Inputs:
    rows: RowFile | list[Row]
    files: list[str | Path]
    is_a_file_a_row: bool = False


def add_input_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        nargs="*",
        default=STANDARD_INPUT,
        metavar="INPUT",
        help="documents, folders of them, or one table (default: standard input)",
    )
    parser.add_argument("--together", action="store_true", help="take them all as one document")


def open_inputs(args: argparse.Namespace, guidance: str | None = None) -> Inputs:
    """`guidance` is a file with a line for each row, or any text for one."""
    given = [args.input] if isinstance(args.input, str) else args.input
    if STANDARD_INPUT in given and sys.stdin.isatty():
        raise InputError("Name a file, or pipe a document in. See --help.")
    parallel: Mapping[str, str | None] = {} if args.together else {"guidance": guidance}
    if len(given) == 1 and not Path(given[0]).is_dir():
        table = open_rows(given[0], args, parallel=parallel)
        inputs = Inputs(table, table.files)
    else:
        _refuse_flags_of_tables(args)
        paths = document_paths(given, vars(args).get("output"))
        rows = document_rows(paths, args.encoding, args.input_format)
        if guidance and not args.together:
            rows = _with_lines_of(InputFile.at(guidance, args.encoding), rows)
        inputs = Inputs(rows, [*paths, *filter(None, parallel.values())], is_a_file_a_row=True)
    if not args.together:
        return inputs
    # A .jsonl may be its own output only where all its rows come back.
    if (output := vars(args).get("output")) and Path(output).resolve() == Path(given[0]).resolve():
        raise InputError(f"{output} is an input, and would be lost. Name another output.")
    text = Document.together((row.id or row.place, row.source) for row in inputs.rows)
    fields: dict[str, str] = {"source": text}
    if guidance:
        fields["guidance"] = read_document(guidance, encoding=args.encoding)
    place = given[0] if len(given) == 1 else f"{given[0]} and the other inputs"
    row = Row(text, guidance=fields.get("guidance"), place=place, fields=fields)
    return Inputs([row], [*inputs.files, *filter(None, [guidance])])


def _refuse_flags_of_tables(args: argparse.Namespace) -> None:
    for flag, value in vars(args).items():
        if value and (flag.endswith("_field") or flag in ("lines", "sheet")):
            raise InputError(
                f"--{flag.replace('_', '-')} is for one file of rows. "
                "Of several inputs or a folder, each file is one document."
            )


def _with_lines_of(guidance: InputFile, rows: list[Row]) -> list[Row]:
    lines = list(map(str.strip, guidance.lines()))
    if len(lines) != len(rows):
        raise InputError(
            f"There are {len(rows)} documents but {guidance} has {len(lines)} lines. "
            "Give it one line for each."
        )
    return [
        replace(row, guidance=line, fields=row.fields | {"guidance": line})
        for row, line in zip(rows, lines, strict=True)
    ]
