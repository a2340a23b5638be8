"""Parses the command line, runs a subcommand, and turns mistakes into one message."""

import argparse
import importlib
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from guided_fairseq import __version__
from guided_fairseq.errors import InputError
from guided_fairseq.messages import Message, as_flag
from guided_fairseq.runtime.torch_extra import lacking_torch

# Each is a module here with `add_arguments(parser)`, `run(args)` and an `EXAMPLE`.
COMMANDS = {
    "summarize": "summarize documents, steered by what you say matters",
    "check": "check anyone's summary against its document, sentence by sentence",
    "read": "print a document's sentences, as they are read",
    "guide": "add guidance to rows",
    "convert": "turn a stock model into a guided checkpoint",
    "prepare": "binarize rows for fairseq-train",
    "score": "score summaries with ROUGE, BLEU and METEOR",
    "analyze": "compare systems in an HTML report",
    "serve": "steer summaries in a local page, or through a JSON API",
}


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """Only `command`'s module is imported, so that no command pays for another's libraries."""
    parser = argparse.ArgumentParser(
        prog="gsum",
        description="Guided summarization.",
        epilog='example: gsum summarize article.txt --keywords "budget, flooding"',
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        if name == command:
            module = importlib.import_module(f"guided_fairseq.cli.{name}")
            module.add_arguments(subparser)
            subparser.epilog = f"example:\n  {module.EXAMPLE}"
            subparser.set_defaults(run=module.run)
    return parser


class _FlagFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if isinstance(record.msg, Message):
            return record.msg.spelled(as_flag)
        return super().format(record)


def run_for_user(program: str, action: Callable[[], None]) -> int:
    """Runs `action` with messages on standard error, and returns the exit status."""
    logger = logging.getLogger("guided_fairseq")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_FlagFormatter())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        action()
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Keep Python's last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        reason = error.spelled(as_flag) if isinstance(error, InputError) else error
        print(f"{program}: {reason}", *getattr(error, "__notes__", ()), file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "torch":
            raise
        print(f"{program}: {lacking_torch('This command')}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"{program}: interrupted.", file=sys.stderr)
        return 130
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser(argv[0] if argv else None)
    args, rest = parser.parse_known_args(argv)
    # argparse takes only the first run of inputs, and people put flags between them.
    if isinstance(vars(args).get("input"), list) and not any(each.startswith("-") for each in rest):
        args.input += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return run_for_user("gsum", lambda: _run(argv[0], args))


def _run(command: str, args: argparse.Namespace) -> None:
    from guided_fairseq.cli.terminal import showing_progress
    from guided_fairseq.files.input_file import STANDARD_INPUT

    # The server shows its progress in the page. What a person types must not be drawn over.
    is_typed = STANDARD_INPUT in vars(args).values() and sys.stdin.isatty()
    with nullcontext() if command == "serve" or is_typed else showing_progress():
        args.run(args)
