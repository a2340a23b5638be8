"""`gsum convert`"""

import argparse
import logging
from pathlib import Path

from guided_fairseq.checkpoints.places import ADAPTER_FILE, CONVERTED_FILE
from guided_fairseq.cli.arguments import positive_int
from guided_fairseq.errors import InputError
from guided_fairseq.files.data_folder import DICTIONARIES, write_dictionaries
from guided_fairseq.files.staging import check_replaceable, staged

logger = logging.getLogger(__name__)

EXAMPLE = "gsum convert facebook/bart-base --output guided-bart-base"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        help="a BART on the hub, in a folder or in a fairseq checkpoint; "
        "or a BERT, DistilBERT or RoBERTa, to train as guided_bert_abs",
    )
    parser.add_argument("--output", type=Path, required=True, help="a folder, to hold model.pt")
    parser.add_argument(
        "--start",
        choices=["steering", "identity", "random"],
        help="a BART's guidance attention: already steering (default), silent, or the paper's",
    )
    parser.add_argument("--tokenizer", help="for a model that has no tokenizer of its own")
    small = parser.add_argument_group("saving a fine-tuned BART as a small adapter.pt")
    small.add_argument("--base", help="the BART that it started as")
    small.add_argument("--rank", type=positive_int, help="of each matrix's change (default: full)")


def run(args: argparse.Namespace) -> None:
    if args.rank and not args.base:
        raise InputError("--rank needs --base, the model that training started from.")
    if args.base and (args.start or args.tokenizer):
        raise InputError("--start and --tokenizer do not go with --base.")
    for model in filter(None, (args.model, args.base)):
        if Path(model).exists() and Path(model).resolve().is_relative_to(args.output.resolve()):
            raise InputError(f"--output would overwrite {model}. Use a new folder.")
    logger.info("Wrote %s.", args.output / (_write_adapter if args.base else _write_model)(args))


def _write_adapter(args: argparse.Namespace) -> str:
    from guided_fairseq.checkpoints.adapter import Adapter
    from guided_fairseq.checkpoints.loading import load_base, load_checkpoint

    check_replaceable(args.output, ADAPTER_FILE, [])
    tuned = load_checkpoint(args.model)
    adapter = Adapter.between(load_base(args.base, tuned.card.tokenizer), tuned, args.rank)
    with staged(args.output) as folder:
        folder.mkdir()
        adapter.write(folder / ADAPTER_FILE, args.output.resolve())
    return ADAPTER_FILE


def _write_model(args: argparse.Namespace) -> str:
    from guided_fairseq.checkpoints.bert_abs_start import start_bert_abs
    from guided_fairseq.checkpoints.fairseq_file import write_fairseq_file
    from guided_fairseq.checkpoints.loading import (
        is_encoder,
        load_checkpoint,
        load_tokenizer,
    )

    check_replaceable(args.output, DICTIONARIES["source"], [CONVERTED_FILE, DICTIONARIES["target"]])
    if is_encoder(args.model):
        if args.start or args.tokenizer:
            raise InputError(f"--start and --tokenizer are for a BART, which {args.model} is not.")
        checkpoint = start_bert_abs(args.model)
        logger.info("Its decoder is random until you train it, with --arch guided_bert_abs.")
    else:
        tokenizer = load_tokenizer(args.tokenizer) if args.tokenizer else None
        checkpoint = load_checkpoint(args.model, args.start or "steering", tokenizer)
    assert checkpoint.card.tokenizer is not None
    with staged(args.output) as folder:
        folder.mkdir()
        write_fairseq_file(checkpoint, folder / CONVERTED_FILE)
        write_dictionaries(folder, checkpoint.card.tokenizer)
    return CONVERTED_FILE
