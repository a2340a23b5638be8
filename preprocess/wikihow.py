"""Turns WikiHow into train, valid and test rows for `gsum prepare`.

example:
  python preprocess/wikihow.py wikihow --output rows

The folder holds wikihowAll.csv, and the authors' lists of titles: all_train.txt, all_val.txt and
all_test.txt. As they did, it keeps the articles whose summary has under three quarters of their
characters.

GSum's paper has 168,126 train, 6,000 valid and 6,000 test rows.
"""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from splits import Found, LeftOut, Pair, corpus_parser, find_one, run_reader, splits_by_id, tidy

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import MAX_ROW_BYTES, read_lines

LISTS = {"train": "all_train.txt", "valid": "all_val.txt", "test": "all_test.txt"}
COLUMNS = ("title", "text", "headline")
# Koupaee and Wang keep an article if its summary has less than this share of its characters.
LONGEST_SUMMARY = 0.75
# The scraper joined an article's steps with commas, in both columns.
BETWEEN_STEPS = re.compile(r";?\s*\n[,\s]*|^[,\s]+")
BETWEEN_HEADLINES = re.compile(r",+[ \t]*\n|(?<=\.),(?=\S)|,+\s*$")


def title_id(title: str) -> str:
    """The lists spell a title with its letters and digits alone."""
    return "".join(filter(str.isalnum, title))


def read_articles(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The published file has rows that stop after a cell, which `table_records` would refuse."""
    csv.field_size_limit(MAX_ROW_BYTES)
    reader = csv.reader((f"{line}\n" for line in read_lines(path)), strict=True)
    line = 1
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        if not set(COLUMNS) <= set(header):
            raise InputError(f"{path}, line 1: expected the header headline,title,text.")
        line = reader.line_num + 1
        for cells in reader:
            if "".join(cells[len(header) :]).strip():
                raise InputError(f"{path}, line {line}: more cells than columns. Quote the text.")
            if "".join(cells).strip():
                row = dict(zip(header, cells, strict=False))
                yield line, [row.get(name, "") for name in COLUMNS]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: broken quoting ({error}). Is it complete?"
        ) from None


def read_corpus(folder: Path) -> Found:
    path = find_one(folder, "wikihowAll.csv")
    lists = {split: read_lines(find_one(folder, name)) for split, name in LISTS.items()}
    splits = splits_by_id({split: filter(None, map(title_id, lists[split])) for split in lists})
    seen = set()
    for line, (title, text, headline) in read_articles(path):
        id = title_id(title) or f"line {line}"
        seen.add(id)
        if not text.strip():
            yield LeftOut(id, "has no text")
        elif len(headline) >= LONGEST_SUMMARY * len(text):
            yield LeftOut(id, "the summary is three quarters of the article's length, or more")
        elif id not in splits:
            yield LeftOut(id, "in no split's list")
        else:
            steps, headlines = BETWEEN_STEPS.split(text), BETWEEN_HEADLINES.split(headline)
            yield Pair(splits[id], id, tidy(steps), tidy(headlines))
    for id, split in splits.items():
        if id not in seen:
            yield LeftOut(id, f"listed for {split}, but not in {path.name}")


if __name__ == "__main__":
    run_reader(corpus_parser(__doc__), read_corpus)
