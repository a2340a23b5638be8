"""Makes the checker's train and valid rows, for `gsum prepare --guidance none`.

example:
  python examples/checks/rows.py DATA --output rows

DATA has the files that docs/checking.md lists. A row's source is what the checker reads.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from random import Random

from errors import ERRORS
from slots import entries, versions
from verdicts import LEFT_OUT, SOURCES, Claim, claims, read, summaries

from guided_fairseq.document.document import Document
from guided_fairseq.files.documents.reading import read_document
from guided_fairseq.guidance.terms import content_forms
from guided_fairseq.inference.judge import NO, YES, prompt
from guided_fairseq.pipeline.premises import Premises

WRITTEN = Path(__file__).with_name("written")
ANSWERS = Path(__file__).parents[1] / "answers" / "written"
# Short premises are quicker to learn from. One must hold nearly all that its document does.
SIZES, MOST_LOST_WORDS = (130, 180, 230), 1
ROWS_OF_EACH_ERROR, ROWS_FOR_THE_LOSS = 130, 96


@lru_cache(1)
def premises_of(document: str) -> Premises:
    return Premises(Document(document))


def as_read(claim: Claim, sizes: Iterable[int] = SIZES) -> Claim | None:
    """With its premise in the place of its document."""
    premises = premises_of(claim.source)
    held = content_forms(claim.text) & content_forms(" ".join(premises.passages.lines))
    for size in sizes:
        premise = premises.of(claim.text, size)
        if len(held - content_forms(premise)) <= MOST_LOST_WORDS:
            return claim._replace(source=premise)
    return None


def labelled(data: Path, name: str, split: str) -> list[Claim]:
    found = dict.fromkeys(claims(summaries(data / "checks", name, split)))
    return list(filter(None, map(as_read, found)))


@cache
def documents(data: Path, corpus: str) -> dict[str, str]:
    return {str(row["id"]): row["source"] for row in read(data / f"{corpus}.jsonl.gz")}


def passage(data: Path, name: str) -> str:
    """Its name is "CORPUS ID FIRST-LAST", in characters, or "answers FILE NAME"."""
    corpus, _, rest = name.partition(" ")
    key, _, place = rest.rpartition(" ")
    if corpus != "answers":
        first, last = map(int, place.split("-"))
        return documents(data, corpus)[key][first:last]
    entry = (ANSWERS / f"{key}.txt").read_text("utf-8").partition(f"=== {place}\n")[2]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "document.txt")).write_text(entry.partition("\n???\n")[0], "utf-8")
        return str(read_document(path))


def written(data: Path, path: Path) -> Iterator[Claim]:
    for name, lines in entries(path):
        passages = premises_of(passage(data, name)).passages
        premise = passages.text(range(len(passages.lines)))
        yield from (Claim(premise, *each) for line in lines for each in versions(line))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--share", type=float, default=1.0, help="of the rows to train on")
    args, chance = parser.parse_args(), Random(0)
    names = [name for name in SOURCES if name != LEFT_OUT]
    sets = {name: labelled(args.data, name, "train") for name in names}
    sets |= {path.stem: list(written(args.data, path)) for path in sorted(WRITTEN.glob("*.txt"))}
    # Nine in ten of RAGTruth's sentences follow, so the errors are made from those.
    true = [claim for claim in sets["ragtruth"] if claim.follows]
    for error in ERRORS:
        spoiled = (error(claim, chance) for claim in chance.sample(true, len(true)))
        sets[error.__name__] = list(filter(None, spoiled))[:ROWS_OF_EACH_ERROR]
    valid = [(name, claim) for name in names for claim in labelled(args.data, name, "valid")]
    train = [(name, claim) for name, own in sets.items() for claim in own]
    splits = {
        "train": chance.sample(train, round(args.share * len(train))),
        "valid": chance.sample(valid, min(len(valid), ROWS_FOR_THE_LOSS)),
    }
    args.output.mkdir(parents=True, exist_ok=True)
    for split, found in splits.items():
        rows = (
            {
                "set": name,
                "source": prompt(own.source, own.text),
                "target": YES if own.follows else NO,
            }
            for name, own in found
        )
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (args.output / f"{split}.jsonl").write_text("".join(lines), "utf-8")
        print(split, dict(Counter(name for name, _ in found)))


if __name__ == "__main__":
    main()
