"""`gsum convert`"""

import argparse
import logging
from dataclasses import asdict, replace
from pathlib import Path

from guided_fairseq.checkpoints.places import ADAPTER_FILE, CONVERTED_FILE
from guided_fairseq.cli.arguments import positive_int
from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError
from guided_fairseq.files.data_folder import DICTIONARIES, write_dictionaries
from guided_fairseq.files.staging import check_replaceable, staged

logger = logging.getLogger(__name__)

EXAMPLE = "gsum convert facebook/bart-base --output guided-bart-base"
_EXPORTED_FILES = ["config.json", "generation_config.json", "tokenizer*.json"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        help="a BART, T5, mT5, mBART or Pegasus on the hub or in a folder; a fairseq checkpoint; "
        "or a BERT, DistilBERT, RoBERTa or trained extractor, to train as guided_bert_abs",
    )
    parser.add_argument("--output", type=Path, required=True, help="a folder")
    parser.add_argument(
        "--to",
        choices=["fairseq", "transformers"],
        default="fairseq",
        help="a model.pt with guidance (default), or a plain model that transformers loads",
    )
    parser.add_argument(
        "--start",
        choices=["steering", "identity", "random"],
        help="the guidance attention: already steering (default), silent, or the paper's",
    )
    parser.add_argument("--tokenizer", help="for a model that has no tokenizer of its own")
    parser.add_argument("--language", help="the code that an mBART reads and writes, as bn_IN")
    parser.add_argument("--prefix", help='what starts each input (a T5\'s own: "summarize: ")')
    parser.add_argument(
        "--average", nargs="+", default=[], metavar="FILE", help="more checkpoints, for their mean"
    )
    small = parser.add_argument_group("saving a fine-tuned model as a small adapter.pt")
    small.add_argument("--base", help="the model that it started as")
    small.add_argument("--rank", type=positive_int, help="of each matrix's change (default: full)")


def run(args: argparse.Namespace) -> None:
    if args.rank and not args.base:
        raise InputError("--rank needs --base, the model that training started from.")
    if args.base and (args.start or args.tokenizer or args.language):
        raise InputError("--start, --tokenizer and --language do not go with --base.")
    if (args.prefix is not None or args.average) and (args.base or args.to == "transformers"):
        raise InputError("--prefix and --average do not go with --base or --to transformers.")
    if args.to == "transformers" and (args.base or args.start):
        raise InputError("--base and --start do not go with --to transformers.")
    for model in filter(None, (args.model, args.base, *args.average)):
        if Path(model).exists() and Path(model).resolve().is_relative_to(args.output.resolve()):
            raise InputError(f"--output would overwrite {model}. Use a new folder.")
    write = _export if args.to == "transformers" else _write_adapter if args.base else _write_model
    logger.info("Wrote %s.", args.output / write(args))


def _export(args: argparse.Namespace) -> str:
    from guided_fairseq.checkpoints.loading import load_checkpoint, load_tokenizer
    from guided_fairseq.checkpoints.transformers_export import export_transformer

    check_replaceable(args.output, "model.safetensors", _EXPORTED_FILES)
    tokenizer = load_tokenizer(args.tokenizer) if args.tokenizer else None
    checkpoint = load_checkpoint(args.model, "steering", tokenizer, args.language)
    search = asdict(SearchSettings(**checkpoint.card.search))
    with staged(args.output) as folder:
        folder.mkdir()
        losses = export_transformer(checkpoint, search, folder)
    for loss in losses:
        logger.warning(loss)
    return "model.safetensors"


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
    from guided_fairseq.checkpoints.averaging import averaged
    from guided_fairseq.checkpoints.bert_abs_start import start_bert_abs
    from guided_fairseq.checkpoints.fairseq_file import write_fairseq_file
    from guided_fairseq.checkpoints.loading import (
        is_encoder,
        load_checkpoint,
        load_tokenizer,
    )

    check_replaceable(args.output, DICTIONARIES["source"], [CONVERTED_FILE, DICTIONARIES["target"]])
    if is_encoder(args.model):
        if args.start or args.tokenizer or args.language:
            raise InputError(
                "--start, --tokenizer and --language are for a BART or another encoder-decoder, "
                f"which {args.model} is not."
            )
        checkpoint = start_bert_abs(args.model)
        logger.info("Its decoder is random until you train it, with --arch guided_bert_abs.")
    else:
        tokenizer = load_tokenizer(args.tokenizer) if args.tokenizer else None
        checkpoint = load_checkpoint(args.model, args.start or "steering", tokenizer, args.language)
    if others := [name for name in args.average if not _is_same_file(name, args.model)]:
        checkpoint = averaged(checkpoint, map(load_checkpoint, others))
    if args.prefix is not None:
        checkpoint = replace(checkpoint, card=checkpoint.card.with_prefix(args.prefix))
    assert checkpoint.card.tokenizer is not None
    with staged(args.output) as folder:
        folder.mkdir()
        write_fairseq_file(checkpoint, folder / CONVERTED_FILE)
        write_dictionaries(folder, checkpoint.card.tokenizer)
    return CONVERTED_FILE


def _is_same_file(name: str, other: str) -> bool:
    """A pattern such as checkpoint*.pt names the first model again."""
    return Path(name).resolve() == Path(other).resolve()
