"""Splits scraped Bangla news, and learns the tokenizer of a headline model from it.

example:
  python preprocess/bangla_news.py news.csv --preset paper --output rows
  gsum prepare --train rows/train.jsonl --valid rows/valid.jsonl --tokenizer rows ...

The rows keep their raw text. The cleaning is part of the tokenizer, so a checkpoint remembers it.
"""

import argparse
import json
import logging
import random
import sys
from collections.abc import Iterable
from pathlib import Path

from guided_fairseq.cli.arguments import add_row_arguments, open_rows, positive_int
from guided_fairseq.cli.main import run_for_user
from guided_fairseq.errors import InputError
from guided_fairseq.files.data_folder import MANIFEST, Manifest, write_manifest
from guided_fairseq.files.input_file import read_text
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.files.staging import check_replaceable, staged
from guided_fairseq.text.cleaning import Cleaning
from guided_fairseq.text.rows import Row
from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.vocabularies import SentencePieces, Words
from guided_fairseq.text.words import words

logger = logging.getLogger("guided_fairseq.preprocess")

SPLITS = ("train", "valid", "test")
# Amin et al. 2021, section III.
VALIDATION_SHARE = 0.15
ARTICLE_VOCABULARY, HEADLINE_VOCABULARY = 10_000, 4_000


def learn_tokenizer(train: RowFile, args: argparse.Namespace) -> Tokenizer:
    if args.preset == "copy":
        cleaning = Cleaning("bangla-light")
        texts = (cleaning.source(text) for row in train for text in (row.source, row.target or ""))
        pieces = SentencePieces.train(texts, args.vocab_size)
        return Tokenizer(pieces, pieces, cleaning)
    stops = frozenset(words(read_text(args.stop_words))) if args.stop_words else stop_words("bn")
    cleaning = Cleaning("bangla-paper", stops)
    articles = Words.train((cleaning.source(row.source) for row in train), ARTICLE_VOCABULARY)
    headlines = Words.train(
        (cleaning.target(row.target or "") for row in train), HEADLINE_VOCABULARY
    )
    return Tokenizer(articles, headlines, cleaning)


def split_rows(args: argparse.Namespace) -> dict[str, Iterable[Row]]:
    paths = {split: path for split in SPLITS if (path := getattr(args, split))}
    files = {split: open_rows(path, args, ("source", "target")) for split, path in paths.items()}
    train = files["train"]
    if len(train) < 2:
        raise InputError(f"{train.path} has {len(train)} rows. Training needs more.")
    if "valid" in files:
        return dict(files)
    held = set(
        random.Random(0).sample(range(len(train)), max(1, round(VALIDATION_SHARE * len(train))))
    )
    return files | {
        "train": (row for number, row in enumerate(train) if number not in held),
        "valid": (row for number, row in enumerate(train) if number in held),
    }


def write_splits(args: argparse.Namespace) -> None:
    if args.stop_words and args.preset != "paper":
        raise InputError("Only --preset paper removes stop words. Drop --stop-words.")
    inputs = [Path(path).resolve() for split in SPLITS if (path := getattr(args, split))]
    if any(path.parent == args.output.resolve() for path in inputs):
        raise InputError(f"{args.output} holds the input. Give --output a new folder.")
    check_replaceable(args.output, MANIFEST, [f"{split}.jsonl" for split in SPLITS])
    splits = split_rows(args)
    with staged(args.output) as draft:
        draft.mkdir()
        for split, rows in splits.items():
            with (draft / f"{split}.jsonl").open("w", encoding="utf-8") as file:
                for row in rows:
                    fields = {"id": row.id, "source": row.source, "target": row.target}
                    file.write(json.dumps(fields, ensure_ascii=False) + "\n")
        write_manifest(draft, Manifest(learn_tokenizer(RowFile(draft / "train.jsonl"), args), []))
    logger.info("Wrote %s.", args.output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("train", help="articles and headlines: CSV, JSON, JSON Lines or Parquet")
    parser.add_argument("--valid", help="default: a random 15%% of the training rows")
    parser.add_argument("--test")
    parser.add_argument("--output", type=Path, required=True, help="a folder")
    parser.add_argument("--preset", choices=["paper", "copy"], default="copy")
    parser.add_argument("--stop-words", metavar="FILE", help="for paper (default: a packaged list)")
    parser.add_argument("--vocab-size", type=positive_int, default=8000, help="subwords, for copy")
    add_row_arguments(parser, ["source", "target"])
    arguments = parser.parse_args()
    sys.exit(run_for_user(parser.prog, lambda: write_splits(arguments)))
