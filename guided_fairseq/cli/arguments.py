"""Flags that several commands share."""

import argparse
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from tqdm import tqdm

from guided_fairseq.files.formats import DOCUMENTS, TABLES
from guided_fairseq.files.row_file import FIELD_NAMES, RowFile
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.progress import stage
from guided_fairseq.runtime.allocator import keep_freed_memory
from guided_fairseq.runtime.formats import PRECISIONS

if TYPE_CHECKING:
    from guided_fairseq.inference.chat_model import AnyModel

Item = TypeVar("Item")

DEFAULT_DEVICE = "(default: cuda if this build of torch can use it, else cpu)"


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    group.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        help="a model on the hub or in a folder, or a checkpoint (default: %(default)s)",
    )
    group.add_argument(
        "--writer-url",
        metavar="URL",
        help="a chat server that writes instead, such as http://localhost:11434/v1; "
        "--model names its model, and GSUM_WRITER_KEY holds any key",
    )
    add_device_arguments(group)
    group.add_argument(
        "--compile", action="store_true", help="torch.compile the feed-forward blocks"
    )


def add_device_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--precision", choices=PRECISIONS, default="auto")
    parser.add_argument("--device", help=f"such as cpu, cuda:1 or mps {DEFAULT_DEVICE}")


@stage("Loading the model")
def open_model(args: argparse.Namespace) -> "AnyModel":
    from guided_fairseq.inference.chat_model import load_any

    model = load_any(args.model, args.precision, args.device, args.compile, args.writer_url)
    keep_freed_memory()
    return model


def add_encoding_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--encoding", metavar="NAME", help="of text files, such as cp1252 (default: UTF-8)"
    )


def add_row_arguments(parser: argparse.ArgumentParser, roles: Iterable[str]) -> None:
    group = parser.add_argument_group("reading the input")
    add_encoding_argument(group)
    group.add_argument(
        "--input-format",
        choices=(*DOCUMENTS, *TABLES),
        metavar="NAME",
        help=f"where the file's name does not tell: {', '.join((*DOCUMENTS, *TABLES))}",
    )
    group.add_argument("--sheet", metavar="NAME", help="the sheet to read of a workbook")
    group.add_argument("--lines", action="store_true", help="a text file has one document a line")
    for role in roles:
        group.add_argument(f"--{role}-field", metavar="NAME", help=f"the field with the {role}")


def open_rows(
    path: str | Path,
    args: argparse.Namespace,
    need: Collection[str] = ("source",),
    parallel: Mapping[str, str | Path | None] | None = None,
) -> RowFile:
    """Opens `path` as the flags of `add_row_arguments` say."""
    fields = {
        flag.removesuffix("_field"): name
        for flag, name in vars(args).items()
        if flag.endswith("_field")
    }
    return RowFile(
        path,
        lines=args.lines,
        need=need,
        names={role: name for role, name in fields.items() if role in FIELD_NAMES},
        parallel=parallel,
        encoding=args.encoding,
        format=args.input_format,
        sheet=args.sheet,
        taken=list(filter(None, fields.values())),
    )


def progress(items: Iterable[Item], total: int, label: str, done: int = 0) -> Iterable[Item]:
    """A bar on standard error, for more than one row."""
    return tqdm(items, label, total, initial=done, unit="row", disable=total < 2, mininterval=1)
