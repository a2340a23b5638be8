"""Writes the two RAW folders of examples/bangla_headlines.sh that docs/headlines.md reports on.

GSUM_DATA=... python benchmarks/headline_splits.py FOLDER

FOLDER/all trains the bundled model. It leaves out 400 whole articles, in FOLDER/whole-valid.jsonl
and FOLDER/whole-test.jsonl. FOLDER/others also leaves out Bangla Tribune, the outlet of the
validation and test rows.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from guided_fairseq.files.row_file import RowFile
from guided_fairseq.text.rows import Row

WHOLE_WORDS, WHOLE_ARTICLES = 150, 200


def may_be_bangla_tribune(row: Row) -> bool:
    """No row names its outlet, but this is true of 1,993 of the 2,000 that are known to be its."""
    return row.source.endswith("...") or len(row.source) >= 300


def write(rows: Iterable[Row], path: Path) -> None:
    fields = ({"id": row.id, "source": row.source, "target": row.target} for row in rows)
    path.write_text("".join(json.dumps(each) + "\n" for each in fields), encoding="utf-8")


def main(folder: Path) -> None:
    data = Path(os.environ["GSUM_DATA"], "bangla")
    rows = list(RowFile(data / "train.jsonl.gz"))
    whole = [row for row in rows if len(row.source.split()) >= WHOLE_WORDS][: 2 * WHOLE_ARTICLES]
    # An article can also be there as a blurb, under the same headline.
    held = {row.target for row in whole}
    rows = [row for row in rows if row.target not in held]
    others = [row for row in rows if not may_be_bangla_tribune(row)]
    for name, train in (("all", rows), ("others", others)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        write(train, folder / name / "train.jsonl")
        for split in ("valid.jsonl.gz", "test.jsonl.gz"):
            shutil.copyfile(data / split, folder / name / split)
        print(f"{name}: {len(train)} training rows")
    write(whole[:WHOLE_ARTICLES], folder / "whole-valid.jsonl")
    write(whole[WHOLE_ARTICLES:], folder / "whole-test.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
