"""`gsum convert`"""

import argparse
import logging
from pathlib import Path

from guided_fairseq.errors import InputError
from guided_fairseq.text.data_folder import DICTIONARIES, write_dictionaries
from guided_fairseq.text.output import check_replaceable, staged

logger = logging.getLogger(__name__)

EXAMPLE = "gsum convert facebook/bart-base --output guided-bart-base"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a BART on the hub, in a folder or in a fairseq checkpoint")
    parser.add_argument("--output", type=Path, required=True, help="a folder, to hold model.pt")
    parser.add_argument(
        "--start",
        choices=["steering", "identity", "random"],
        default="steering",
        help="guidance attention's start: already steering (default), silent, or the paper's",
    )
    parser.add_argument("--tokenizer", help="for a model that has no tokenizer of its own")


def run(args: argparse.Namespace) -> None:
    from guided_fairseq.checkpoints.fairseq_file import write_fairseq_file
    from guided_fairseq.checkpoints.loading import CONVERTED_FILE, load_checkpoint, load_tokenizer

    if (args.output / CONVERTED_FILE).resolve() in (
        Path(args.model).resolve(),
        Path(args.model, CONVERTED_FILE).resolve(),
    ):
        raise InputError(f"--output would overwrite {args.model}. Use a new folder.")
    check_replaceable(args.output, DICTIONARIES["source"], [CONVERTED_FILE, DICTIONARIES["target"]])
    tokenizer = load_tokenizer(args.tokenizer) if args.tokenizer else None
    checkpoint = load_checkpoint(args.model, args.start, tokenizer)
    assert checkpoint.card.tokenizer is not None
    with staged(args.output) as folder:
        folder.mkdir()
        write_fairseq_file(checkpoint, folder / CONVERTED_FILE)
        write_dictionaries(folder, checkpoint.card.tokenizer)
    logger.info("Wrote %s.", args.output / CONVERTED_FILE)
