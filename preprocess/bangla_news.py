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
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from guided_fairseq.cli.arguments import add_row_arguments, open_rows, positive_int
from guided_fairseq.cli.main import run_for_user
from guided_fairseq.errors import InputError
from guided_fairseq.files.data_folder import MANIFEST, Manifest, write_manifest
from guided_fairseq.files.guidance_fields import kind_fields
from guided_fairseq.files.input_file import read_text
from guided_fairseq.files.row_file import RowFile
from guided_fairseq.files.staging import check_replaceable, staged
from guided_fairseq.guidance.terms import STOP_WORDS
from guided_fairseq.guidance.value import KEYWORDS
from guided_fairseq.text.bangla import ARTICLE_WORDS, clean_lightly
from guided_fairseq.text.cleaning import Cleaning
from guided_fairseq.text.inflections import base_form, base_forms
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
MOST_KEYWORDS = 3


def opening(article: str) -> str:
    """About as much as a headline model reads."""
    return " ".join(clean_lightly(article).split()[:ARTICLE_WORDS])


def training_rows(rows: Iterable[Row], args: argparse.Namespace) -> Iterator[Row]:
    """The rows whose openings hold enough of their headlines, each with keywords."""
    generator = random.Random(0)
    for row in rows:
        read, wanted = words(opening(row.source)), base_forms(row.target or "")
        forms = set(map(base_form, read))
        if sum(form in forms for form in wanted) < args.min_overlap * len(wanted):
            continue
        # A person gives a few words, in any order. All the shared words would spell the headline.
        shared = sorted({word for word in read if base_form(word) in wanted} - STOP_WORDS)
        count = min(len(shared), generator.randint(1, MOST_KEYWORDS))
        yield replace(row, guidance=", ".join(generator.sample(shared, count)))


def learn_tokenizer(train: RowFile, args: argparse.Namespace) -> Tokenizer:
    if args.preset == "copy":
        cleaning = Cleaning("bangla-light")
        texts = (opening(text) for row in train for text in (row.source, row.target or ""))
        # Unlike BPE, it tends to part a stem from its ending, so more of a headline can be copied.
        pieces = SentencePieces.train(texts, args.vocab_size, "unigram")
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
    splits["train"] = training_rows(splits["train"], args)
    with staged(args.output) as draft:
        draft.mkdir()
        for split, rows in splits.items():
            with (draft / f"{split}.jsonl").open("w", encoding="utf-8") as file:
                for row in rows:
                    fields = {"id": row.id, "source": row.source, "target": row.target}
                    if args.keywords and split != "test":
                        # Validation stays unguided, as most use is.
                        keywords = (row.guidance or "") if split == "train" else ""
                        fields |= {"guidance": keywords} | kind_fields(keywords, [KEYWORDS])
                    file.write(json.dumps(fields, ensure_ascii=False) + "\n")
        if not (draft / "train.jsonl").stat().st_size:
            raise InputError("No training row is left. Lower --min-overlap.")
        train = RowFile(draft / "train.jsonl")
        write_manifest(draft, Manifest(learn_tokenizer(train, args), []))
        count = len(train)
    logger.info("Wrote %s, with %d training rows.", args.output, count)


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
    parser.add_argument(
        "--min-overlap",
        type=float,
        default=0.0,
        metavar="SHARE",
        help="drop a training row whose opening holds less of its headline's words",
    )
    parser.add_argument(
        "--keywords", action="store_true", help="guide each training row by a few of those words"
    )
    add_row_arguments(parser, ["source", "target"])
    arguments = parser.parse_args()
    sys.exit(run_for_user(parser.prog, lambda: write_splits(arguments)))
