"""Makes the answer writer's train, valid and test rows, for `gsum prepare --focus-field topic`.

example:
  python examples/answers/rows.py DATA --output rows

DATA has the files that docs/answer_writer.md lists. No document is in two splits. An empty
target says that the document does not answer the question.
"""

import argparse
import gzip
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from guided_fairseq.document.blocks import text_of
from guided_fairseq.document.document import Document
from guided_fairseq.files.documents.reading import read_document
from guided_fairseq.finding.passages import Passages
from guided_fairseq.finding.search import READING
from guided_fairseq.guidance.terms import content_forms
from guided_fairseq.text.sentences import split_sentences

WRITTEN = Path(__file__).with_name("written")
# With the model-written rows, two cores train on these in about an hour. --scale multiplies them.
TRAINING_ROWS = {"squad": 520, "selqa": 150, "clapnq": 100, "qmsum": 220, "squality": 30}
ROWS_FOR_THE_LOSS = 64
_LONGEST_SENTENCE, _LONGEST_ANSWER, _LONGEST_PARAGRAPH = 30, 55, 150  # words
# Of a sentence's content words. With fewer in its passages, it would teach the model to invent.
_SUPPORTED = 0.6
_ASKS_FOR_THE_SUBJECT = re.compile(r"(?:Who|What) (\w+ed .*)\?")


class Row(NamedTuple):
    split: str
    source: str
    topic: str
    target: str
    answers: Sequence[str] = ()  # SQuAD's spans


def read(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) as file:
        return list(map(json.loads, file))


def split_of(document: str, train: float, valid: float) -> str:
    share = crc32(document.encode()) / 2**32
    return "train" if share < train else "valid" if share < train + valid else "test"


def squad(data: Path) -> Iterator[Row]:
    rows = read(data / "squad.jsonl.gz")
    titles = sorted({row["title"] for row in rows})
    for row in rows:
        split = ("train", "test", "valid")[titles.index(row["title"]) % 3]
        target = whole_answer(row) if row["answers"] else ""
        can_teach = bool(target) == bool(row["answers"])
        if split != "train" or (can_teach and len(row["source"].split()) <= _LONGEST_PARAGRAPH):
            target = target or " ".join(row["answers"][:1])
            yield Row(split, row["source"], row["topic"], target, row["answers"])


def whole_answer(row: dict[str, Any]) -> str:
    """SQuAD has only spans. The question with its span put in, or else the span's sentence."""
    span, question = row["answers"][0].rstrip("."), row["topic"].strip()
    if asked := _ASKS_FOR_THE_SUBJECT.fullmatch(question):
        said = f"{span} {asked[1]}."
    else:
        holders = [each for each in split_sentences(row["source"]) if span in each]
        said = max(
            holders, key=lambda each: len(content_forms(each) & content_forms(question)), default=""
        )
    return said[:1].upper() + said[1:] if len(said.split()) <= _LONGEST_SENTENCE else ""


def selqa(data: Path) -> Iterator[Row]:
    """Every third question loses the sentences that answer it."""
    for number, row in enumerate(read(data / "selqa.jsonl.gz")):
        lines, answer = row["source"].split("\n"), " ".join(row["sentences"])
        if answer and len(answer.split()) <= _LONGEST_SENTENCE and row["sentences"][0] in lines:
            at = lines.index(row["sentences"][0])
            near, is_cut = lines[max(0, at - number % 4) : at + 3], number % 3 == 0
            kept = [line for line in near if not (is_cut and line in row["sentences"])]
            if kept and all(line in near for line in row["sentences"]):
                yield Row("train", " ".join(kept), row["topic"], "" if is_cut else answer)


def clapnq(data: Path) -> Iterator[Row]:
    for row in read(data / "clapnq.jsonl.gz"):
        split = split_of(row["source"], 0.25, 0.25)
        target = " ".join(opening(split_sentences(row["target"])))
        yield Row(split, row["source"], row["topic"], target)


def qmsum(data: Path) -> Iterator[Row]:
    for row in read(data / "qmsum-train.jsonl.gz"):
        lines = row["source"].split("\n")
        for each in row["questions"]:
            talk = "\n".join(
                line for first, last in each["lines"] for line in lines[first - 1 : last]
            )
            yield from with_oracle_passages(talk, each["topic"], each["target"])


def squality(data: Path) -> Iterator[Row]:
    for row in read(data / "squality-train.jsonl.gz"):
        story = " ".join(row["source"].split())
        for each in row["questions"][1:]:  # the first asks for the whole plot
            yield from with_oracle_passages(story, each["topic"], min(each["targets"], key=len))


def with_oracle_passages(text: str, topic: str, target: str) -> Iterator[Row]:
    """As in GSum, the writer trains on the passages that hold the most of its target."""
    passages, claims = Passages(Document(text).sentences), opening(split_sentences(target))
    held, wanted = list(map(content_forms, passages.texts)), content_forms(" ".join(claims))
    places, known = list[int](), content_forms(topic)
    unread = list(range(len(held)))
    while unread:
        best = max(unread, key=lambda at: len(held[at] & wanted - known))
        if passages.size([*places, *passages.spans[best]]) > READING:
            break
        unread.remove(best)
        places += passages.spans[best]
        known |= held[best]
    kept = [
        each
        for each in claims
        if len(content_forms(each) & known) >= _SUPPORTED * len(content_forms(each))
    ]
    if places and kept and kept[0] == claims[0]:
        source = text_of(passages.sentences[place] for place in sorted(places))
        yield Row("train", source, topic, " ".join(kept))


def opening(sentences: list[str]) -> list[str]:
    while len(sentences) > 1 and len(" ".join(sentences).split()) > _LONGEST_ANSWER:
        sentences = sentences[:-1]
    return sentences


def written(path: Path) -> Iterator[Row]:
    """Model-written: "=== name", a document, "???", and then lines of "Q: " and "A: " in turn."""
    for entry in re.split(r"(?m)^=== .*\n", path.read_text("utf-8"))[1:]:
        text, _, questions = entry.partition("\n???\n")
        # The reader is shown a file's name as a heading.
        source = as_read(re.sub(r"(?m)^--- (\S+)$", r"\n# \1\n", text))
        for topic, target in re.findall(r"(?m)^Q: (.*)\nA: (.*)$", questions):
            yield Row(split_of(text, 0.97, 0.03), source, topic, "" if target == "-" else target)


def as_read(text: str) -> str:
    """What `gsum read` prints for it."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "document.txt")).write_text(text, "utf-8")
        return str(read_document(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--scale", type=float, default=1.0, help="of the rows from each corpus")
    args = parser.parse_args()
    sets = {
        each.__name__: list(each(args.data)) for each in (squad, selqa, clapnq, qmsum, squality)
    }
    sets |= {path.stem: list(written(path)) for path in sorted(WRITTEN.glob("*.txt"))}

    chance, splits = random.Random(0), {"train": [], "valid": [], "test": []}
    for name, rows in sets.items():
        chance.shuffle(rows)
        training = [row for row in rows if row.split == "train"]
        if name == "squad":  # more of its answerable rows were left out
            sides = ([row for row in training if bool(row.target) == side] for side in (1, 0))
            training = [row for pair in zip(*sides, strict=False) for row in pair]
        count = round(args.scale * TRAINING_ROWS.get(name, len(training)))
        for row in (*training[:count], *(row for row in rows if row.split != "train")):
            splits[row.split].append({"set": name, **row._asdict()})
    own = [row for row in splits["valid"] if row["set"] not in TRAINING_ROWS]
    splits["loss"] = chance.sample(own, min(len(own), ROWS_FOR_THE_LOSS))
    args.output.mkdir(parents=True, exist_ok=True)
    for split, found in splits.items():
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in found)
        (args.output / f"{split}.jsonl").write_text("".join(lines), "utf-8")
        print(split, dict(Counter(row["set"] for row in found)))


if __name__ == "__main__":
    main()
