"""Turns Reddit TIFU into the train, valid and test rows of TIFU-long, for `gsum prepare`.

example:
  python preprocess/reddit.py tifu --output rows

The folder holds tifu_all_tokenized_and_filtered.json, which has one post a line. The corpus has
no splits, so posts are held out by a hash of their id, in the shares of GSum's Table 2.

GSum's paper has 41,675 train, 645 valid and 645 test rows.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from splits import Found, LeftOut, Pair, corpus_parser, field, find_one, run_reader

from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.records import json_lines_records

HELD_OUT_SHARE = 645 / 42_965


def read_posts(path: Path) -> Iterator[tuple[str, str, str]]:
    for place, post in json_lines_records(InputFile(path)):
        text, tldr = (
            (field(post, name, str | None, place) or "").strip()
            for name in ("selftext_without_tldr", "tldr")
        )
        yield field(post, "id", str, place), text, tldr


def read_corpus(folder: Path) -> Found:
    path = find_one(folder, "tifu*.json", "tifu*.jsonl")
    ids = {id for id, text, tldr in read_posts(path) if text and tldr}
    shuffled = sorted(ids, key=lambda id: hashlib.sha1(id.encode()).digest())
    held = max(1, round(HELD_OUT_SHARE * len(ids)))
    splits = dict(zip(shuffled, ["test"] * held + ["valid"] * held, strict=False))
    for id, text, tldr in read_posts(path):
        if tldr:
            yield Pair(splits.get(id, "train"), id, text, tldr)
        else:
            yield LeftOut(id, "has no TL;DR, so it is only in TIFU-short")


if __name__ == "__main__":
    run_reader(corpus_parser(__doc__), read_corpus)
