"""Turns XSum's files into train, valid and test rows for `gsum prepare`.

example:
  python preprocess/xsum.py xsum --output rows

The folder holds XSum-TRAINING-DEV-TEST-SPLIT-90-5-5.json, and either the authors' `.summary`
files or the `.data` files that their download script makes. The BBC's share menu is removed.

GSum's paper has 203,028 train, 11,273 valid and 11,332 test rows.
"""

import re
from pathlib import Path

from splits import (
    Found,
    corpus_parser,
    field,
    find_files,
    find_one,
    read_listed,
    run_reader,
    splits_by_id,
    tidy,
)

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import InputFile, read_lines
from guided_fairseq.files.records import json_records

LISTS = {"train": "train", "valid": "validation", "test": "test"}
HEADING = re.compile(r"\[(SN|XSUM)\](?P<name>[A-Z-]+)\[\1\]")
# The BBC's buttons, which the usual copies of the corpus lack too.
SHARE_MENU = {
    *("share this with", "email", "facebook", "messenger", "twitter", "pinterest", "whatsapp"),
    *("linkedin", "copy this link", "these are external links and will open in a new window"),
}


def read_article(path: Path) -> tuple[str, str]:
    parts: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in map(str.strip, read_lines(path)):
        if heading := HEADING.fullmatch(line):
            lines = parts.setdefault(heading["name"].replace("INTRODUCTION", "FIRST-SENTENCE"), [])
        elif line.lower() not in SHARE_MENU:
            lines.append(line)
    for name in ("FIRST-SENTENCE", "RESTBODY"):
        if name not in parts:
            raise InputError(f"{path} has no line [SN]{name}[SN]. Is the file complete?")
    return tidy(parts["RESTBODY"]), tidy(parts["FIRST-SENTENCE"])


def read_corpus(folder: Path) -> Found:
    articles = find_files(folder, "*.summary", "*.data")
    if not articles:
        raise InputError(f"{folder} holds no .summary or .data files.")
    path = find_one(folder, "*SPLIT*.json")
    _, lists = next(json_records(InputFile(path)), ("", {}))
    ids = {split: map(str, field(lists, name, list, str(path))) for split, name in LISTS.items()}
    return read_listed(articles, splits_by_id(ids), read_article)


if __name__ == "__main__":
    run_reader(corpus_parser(__doc__), read_corpus)
