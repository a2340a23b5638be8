"""Writes the rows that docs/headlines.md reports on.

GSUM_DATA=... python benchmarks/headline_splits.py FOLDER

FOLDER/raw trains the bundled model, as the RAW of examples/bangla_headlines.sh. It leaves out two
files of whole articles, and every row that shares a headline or much wording with one of them:

  whole-valid.jsonl  by the outlets of the training rows, for tuning
  whole-test.jsonl   all that were crawled, while the training rows come from feeds

No row names its outlet, but only the crawler put a long text on one line. A few outlets, such as
Samakal, were both crawled and fed. signed-test.jsonl holds the test articles whose own text shows
an outlet that no feed carries.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import regex

from guided_fairseq.files.row_file import RowFile
from guided_fairseq.text.rows import Row
from guided_fairseq.text.words import normalize, words

LONGEST_BLURB, SHORTEST_TEST, SHORTEST_VALID = 60, 100, 150  # words
HELD_OUT = 400  # whole articles, of which those from feeds are for tuning
RUN, SHARED_RUNS = 5, 0.3
# BBC Bangla, Jago News and Dhaka Post name themselves, and Risingbd ends in its list of topics.
SIGNED = regex.compile(normalize("বিবিসি (?:নিউজ )?বাংলা|জাগো নিউজ|ঢাকা পোস্ট|সম্পর্কিত বিষয়:$"))


def length(row: Row) -> int:
    return len(row.source.split())


def may_be_crawled(row: Row) -> bool:
    is_cut = row.source.endswith("...")
    return length(row) > LONGEST_BLURB and "\n" not in row.source and not is_cut


def runs(text: list[str]) -> set[tuple[str, ...]]:
    return {tuple(text[at : at + RUN]) for at in range(len(text) - RUN + 1)}


def apart_from(held: list[Row], rows: Iterable[Row]) -> Iterable[Row]:
    """An article can also be there as a blurb, or as another outlet's copy of a wire story."""
    headlines = {tuple(words(row.target or "")) for row in held}
    wording = set().union(*(runs(words(row.source)) for row in held))
    for row in rows:
        own = runs(words(row.source[:1000])[:LONGEST_BLURB])
        is_copy = len(own & wording) > SHARED_RUNS * len(own)
        if not is_copy and tuple(words(row.target or "")) not in headlines:
            yield row


def write(rows: Iterable[Row], path: Path) -> None:
    fields = [{"id": row.id, "source": row.source, "target": row.target} for row in rows]
    path.write_text("".join(json.dumps(each) + "\n" for each in fields), encoding="utf-8")
    print(f"{path.name}: {len(fields)} rows")


def main(folder: Path) -> None:
    data = Path(os.environ["GSUM_DATA"], "bangla")
    rows = list(RowFile(data / "train.jsonl.gz"))
    crawled = [row for row in rows if may_be_crawled(row) and length(row) >= SHORTEST_TEST]
    test = list({tuple(words(row.target or "")): row for row in crawled}.values())
    whole = [row for row in rows if length(row) >= SHORTEST_VALID][:HELD_OUT]
    valid = list(apart_from(test, (row for row in whole if not may_be_crawled(row))))
    (folder / "raw").mkdir(parents=True, exist_ok=True)
    fed = (row for row in rows if not may_be_crawled(row))
    write(apart_from(test + valid, fed), folder / "raw" / "train.jsonl")
    for split in ("valid.jsonl.gz", "test.jsonl.gz"):
        shutil.copyfile(data / split, folder / "raw" / split)
    write(valid, folder / "whole-valid.jsonl")
    write(test, folder / "whole-test.jsonl")
    signed = (row for row in test if SIGNED.search(normalize(row.source)))
    write(signed, folder / "signed-test.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
