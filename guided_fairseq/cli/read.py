"""`gsum read`"""

import argparse
import logging
import sys

from guided_fairseq.cli.arguments import add_row_arguments
from guided_fairseq.cli.inputs import add_input_argument, open_inputs
from guided_fairseq.text.document import Document
from guided_fairseq.text.sentences import split_sentences

logger = logging.getLogger(__name__)

EXAMPLE = "gsum read report.pdf --numbered"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_argument(parser)
    parser.add_argument(
        "--numbered", action="store_true", help="with the numbers that --highlight takes"
    )
    add_row_arguments(parser, ["source"])


def run(args: argparse.Namespace) -> None:
    for count, row in enumerate(open_inputs(args).rows):
        lines = split_sentences(row.source)
        if args.numbered:
            lines = [f"{number}\t{line}" for number, line in enumerate(lines, 1)]
        text = "\n" * bool(count) + "".join(f"{line}\n" for line in lines)
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
        for gap in row.source.gaps if isinstance(row.source, Document) else ():
            logger.warning("%s: %s.", row.place, gap)
