"""Joins the model-written headlines to their articles.

    python examples/headlines/rows.py FOLDER OUTPUT

benchmarks/headline_splits.py writes FOLDER. Each line of written.tsv.gz has a row's id and a
headline that a large language model wrote from the row's opening. It was to keep the opening's own
words in their order, with the subject, the predicate and any negation. For half of the training
rows it saw the editor's headline too, and for the validation rows it did not.
"""

import argparse
import gzip
import json
from pathlib import Path

from guided_fairseq.files.row_file import RowFile
from guided_fairseq.text.bangla_openings import story_sentences

WRITTEN = Path(__file__).with_name("written.tsv.gz")


def main(folder: Path, output: Path) -> None:
    with gzip.open(WRITTEN, "rt", encoding="utf-8") as lines:
        written = dict(line.rstrip("\n").split("\t") for line in lines)
    output.mkdir(parents=True, exist_ok=True)
    for split, path in (("train", "raw/train.jsonl"), ("valid", "whole-valid.jsonl")):
        with (output / f"{split}.jsonl").open("w", encoding="utf-8") as file:
            for row in RowFile(folder / path):
                if headline := written.get(str(row.id)):
                    story = " ".join(story_sentences(row.source))
                    print(
                        json.dumps({"id": row.id, "source": story, "target": headline}), file=file
                    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    main(args.folder, args.output)
