"""`gsum read`"""

import argparse
import logging

from guided_fairseq.cli.arguments import add_row_arguments
from guided_fairseq.cli.inputs import add_input_argument, open_inputs
from guided_fairseq.cli.terminal import print_result
from guided_fairseq.document.document import as_document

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
        document = as_document(row.source)
        lines = [
            f"{sentence.number}\t" * args.numbered + sentence.text
            for sentence in document.sentences
        ]
        print_result("\n" * bool(count) + "".join(f"{line}\n" for line in lines))
        for gap in document.gaps:
            logger.warning("%s: %s.", row.place, gap)
