"""Reads people's verdicts on summaries, split by document, and ties each verdict to sentences."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

# No row of this source is trained or tuned on, and no document that it has.
LEFT_OUT = "cliff"
SOURCES = (LEFT_OUT, "bump", "ragtruth", "summedits")
_TRAIN, _VALID = 0.5, 0.2


class Claim(NamedTuple):
    source: str
    text: str
    follows: bool


def read(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) as file:
        return list(map(json.loads, file))


def summaries(folder: Path, name: str, split: str) -> list[dict[str, Any]]:
    """`split` is train, valid or test."""
    left_out = {_key(row["source"]) for row in read(folder / f"{LEFT_OUT}.jsonl.gz")}

    def split_of(document: str) -> str:
        share = crc32((key := _key(document)).encode()) / 2**32
        if key in left_out or share >= _TRAIN + _VALID:
            return "test"
        return "train" if share < _TRAIN else "valid"

    return [row for row in read(folder / f"{name}.jsonl.gz") if split_of(row["source"]) == split]


def _key(document: str) -> str:
    """Two sources may have one article, spaced differently and with or without its dateline."""
    return "".join(words(document))[-80:]


def claims(rows: Sequence[dict[str, Any]]) -> Iterator[Claim]:
    """A wrong summary's fault is in its marked spans, or in the sentence that no right one has."""
    right: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row["true"]:
            right[row["source"]].update(split_sentences(row["prediction"]))
    for row in rows:
        source, sentences = row["source"], split_sentences(row["prediction"])
        if row["true"]:
            yield from (Claim(source, each, True) for each in sentences)
        elif spans := row.get("wrong"):
            parts = [part for span in spans for part in split_sentences(span)]
            marked = [[each for each in sentences if part in each] for part in parts]
            if all(len(own) == 1 for own in marked):
                yield from (Claim(source, each, [each] not in marked) for each in sentences)
        elif len(new := [each for each in sentences if each not in right[source]]) == 1:
            yield Claim(source, new[0], False)
