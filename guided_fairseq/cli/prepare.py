"""`gsum prepare`"""

import argparse
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from guided_fairseq.cli.arguments import add_row_arguments, open_rows, positive_int, progress
from guided_fairseq.cli.guidance_arguments import add_guidance_arguments, guidance_options
from guided_fairseq.document.document import as_document
from guided_fairseq.errors import InputError
from guided_fairseq.files.binarizing import binarize
from guided_fairseq.files.data_folder import (
    FILE_PATTERNS,
    MANIFEST,
    Manifest,
    write_manifest,
)
from guided_fairseq.files.option_fields import field_text
from guided_fairseq.files.row_file import RowFile, files_beside
from guided_fairseq.files.staging import check_replaceable, staged
from guided_fairseq.guidance import Guide, version_1
from guided_fairseq.guidance.signals import require
from guided_fairseq.guidance.value import FOCUS, GIVEN, Guidance
from guided_fairseq.text.rows import Row
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import SentencePieces, Words
from guided_fairseq.text.words import one_line

logger = logging.getLogger(__name__)

EXAMPLE = "gsum prepare --train train.csv --valid valid.csv --guidance keywords --output data-bin"
_INSTALL_FAIRSEQ = 'pip install ".[train]" (in a clone, with a C++ compiler)'
_MODES = ("oracle", "auto")
_ROWS_TO_TELL_A_KIND = 1_000
_LEARNED: dict[str, type[SentencePieces | Words]] = {
    "sentencepiece": SentencePieces,
    "words": Words,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--train", required=True, help="rows, or X.source beside X.target")
    parser.add_argument("--valid", required=True)
    parser.add_argument("--test", help="needs no targets")
    parser.add_argument("--output", type=Path, required=True, help="a folder for fairseq-train")
    parser.add_argument(
        "--guidance",
        metavar="KIND|none",
        help="(default: the rows' own guidance if they have it, and else sentences)",
    )
    parser.add_argument(
        "--train-guidance",
        choices=_MODES,
        help="how it is found for train and valid (default: oracle, from the references)",
    )
    parser.add_argument(
        "--test-guidance",
        choices=_MODES,
        help="how it is found for test (default: auto, from the document alone)",
    )
    parser.add_argument(
        "--tokenizer",
        default="facebook/bart-base",
        help="a model, a SentencePiece .model file, or `sentencepiece` or `words` to learn one "
        "from the training rows (default: BART's)",
    )
    parser.add_argument(
        "--vocab-size", type=positive_int, default=8000, help="of a learned tokenizer (%(default)s)"
    )
    parser.add_argument(
        "--focus-field",
        metavar="NAME",
        help="the field with each row's question; an empty target says that it has no answer",
    )
    add_row_arguments(parser, ["source", "target", "guidance"])
    add_guidance_arguments(parser)


def _is_oracle(split: str, args: argparse.Namespace) -> bool:
    return args.test_guidance == "oracle" if split == "test" else args.train_guidance != "auto"


def _open_split(split: str, path: str, args: argparse.Namespace) -> RowFile:
    need = ("source",) if split == "test" and not _is_oracle(split, args) else ("source", "target")
    rows = open_rows(path, args, need, files_beside(path))
    if not rows:
        raise InputError(f"{path} has no rows.")
    return rows


def _guides(files: dict[str, RowFile], args: argparse.Namespace) -> dict[str, Guide]:
    is_asked_for = args.guidance or args.guidance_model or args.train_guidance or args.test_guidance
    if args.focus_field and is_asked_for:
        raise InputError("With --focus-field, the question is the guidance. Ask for no other.")
    if args.guidance == "none" or args.focus_field:
        return {}
    if not is_asked_for and "guidance" in files["train"].roles:
        for rows in files.values():
            if "guidance" not in rows.roles:
                raise InputError(
                    f"{args.train} has guidance but {rows.path} has none. "
                    "Add it with `gsum guide`, or pass --guidance KIND."
                )
        return {}
    options = guidance_options(args)
    if not options.corpus:
        options = replace(options, corpus=args.train, corpus_sheet=args.sheet)
    kinds = args.guidance or "sentences"
    if options.model and all(_is_oracle(split, args) for split in files):
        logger.warning("--guidance-model is not used: every split has oracle guidance.")
    return {
        split: Guide(kinds, oracle=True, options=replace(options, model=None))
        if _is_oracle(split, args)
        else Guide(kinds, options=options)
        for split in files
    }


def _own_kinds(rows: RowFile) -> list[str]:
    """The kinds of the guidance that came with the rows."""
    kinds = dict.fromkeys(kind for row in rows for kind in Guidance.from_row(row).kinds)
    if GIVEN not in kinds:
        return list(kinds) or [GIVEN]
    plain = ((row.source, row.guidance) for row in rows if row.guidance and not row.guidance_kinds)
    found = version_1.kind_of_corpus(islice(plain, _ROWS_TO_TELL_A_KIND))
    return list(dict.fromkeys(found if kind == GIVEN else kind for kind in kinds))


def _as_questions(rows: Iterable[Row], field: str) -> Iterator[Row]:
    """Each as the reader of `gsum summarize --focus` is given it, with what it should write."""
    from guided_fairseq.finding.focus import without_orders
    from guided_fairseq.finding.passages import Passages
    from guided_fairseq.finding.search import Search
    from guided_fairseq.inference.meaning import Meaning
    from guided_fairseq.inference.reader import DECLINE

    meaning = Meaning()
    for row in rows:
        if not (focus := one_line(without_orders(field_text(row, field, "focus")).text)):
            raise InputError(f"{row.place}: the field {field!r} has no question. Remove the row.")
        search = Search(Passages(as_document(row.source).sentences), focus, meaning)
        target = row.target and row.target.strip()
        yield replace(
            row, source=search.prompt(search.reading), guidance=focus, target=target or DECLINE
        )


def _tokenizer(train: RowFile, args: argparse.Namespace) -> Tokenizer:
    if args.tokenizer not in _LEARNED:
        from guided_fairseq.checkpoints.loading import load_tokenizer

        return load_tokenizer(args.tokenizer)
    rows = _as_questions(train, args.focus_field) if args.focus_field else train
    texts = (text for row in rows for text in (row.source, row.target, row.guidance) if text)
    vocabulary = _LEARNED[args.tokenizer].train(texts, args.vocab_size)
    return Tokenizer(vocabulary, vocabulary)


def run(args: argparse.Namespace) -> None:
    require("fairseq", "Preparing data for training", _INSTALL_FAIRSEQ)
    check_replaceable(args.output, MANIFEST, FILE_PATTERNS)
    paths = {"train": args.train, "valid": args.valid, "test": args.test}
    files = {split: _open_split(split, path, args) for split, path in paths.items() if path}
    guides = _guides(files, args)
    if guides:
        kinds = guides["train"].kinds
    elif args.focus_field:
        kinds = [FOCUS]
    else:
        kinds = [] if args.guidance == "none" else _own_kinds(files["train"])
    tokenizer = _tokenizer(files["train"], args)

    def rows_of(split: str) -> Iterable[Row]:
        rows = guides[split].annotate(files[split]) if guides else files[split]
        given = _as_questions(rows, args.focus_field) if args.focus_field else rows
        yield from progress(given, len(files[split]), split)

    def streams_of(split: str) -> list[str]:
        guidance = ["guidance"] if kinds else []
        return ["source", *guidance, *({"target"} & files[split].roles)]

    with staged(args.output) as folder:
        folder.mkdir()
        binarize({split: (rows_of(split), streams_of(split)) for split in files}, tokenizer, folder)
        write_manifest(folder, Manifest(tokenizer, kinds))
    counts = ", ".join(f"{len(rows)} {split}" for split, rows in files.items())
    logger.info("Wrote %s: %s rows.", args.output, counts)
