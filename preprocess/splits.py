"""What the readers of GSum's corpora share: the command, the output, and the count of rows."""

import argparse
import json
import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

from guided_fairseq.cli.arguments import positive_int
from guided_fairseq.cli.main import run_for_user
from guided_fairseq.errors import InputError
from guided_fairseq.files.staging import check_replaceable, staged

logger = logging.getLogger("guided_fairseq.preprocess")

SPLITS = ("train", "valid", "test")
LEFT_OUT = "left_out"


@dataclass(frozen=True)
class Pair:
    split: str
    id: str
    source: str
    target: str


@dataclass(frozen=True)
class LeftOut:
    id: str
    reason: str


Found = Iterator[Pair | LeftOut]


def find_files(folder: Path, *patterns: str) -> list[Path]:
    """At any depth, and in any letter case. macOS adds the `._` files to archives."""
    return sorted(
        path
        for path in folder.rglob("[!.]*")
        if any(fnmatchcase(path.name.lower(), pattern.lower()) for pattern in patterns)
    )


def find_one(folder: Path, *patterns: str) -> Path:
    found = find_files(folder, *patterns, *(f"{pattern}.gz" for pattern in patterns))
    if not found:
        raise InputError(f"{folder} holds no {patterns[0]}. Name the unpacked corpus's folder.")
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0]} and {found[1]}. Keep one.")
    return found[0]


def tidy(lines: Iterable[str]) -> str:
    return "\n".join(filter(None, map(str.strip, lines)))


def field(record: Mapping[str, Any], name: str, kind: Any, place: str) -> Any:
    if name not in record or not isinstance(record[name], kind):
        raise InputError(
            f"{place}: {name!r} is missing or malformed. Is this the corpus's own file?"
        )
    return record[name]


def splits_by_id(lists: Mapping[str, Iterable[str]]) -> dict[str, str]:
    splits: dict[str, str] = {}
    for split, ids in lists.items():
        for id in ids:
            if splits.setdefault(id, split) != split:
                raise InputError(f"{id} is listed for both {splits[id]} and {split}. Remove one.")
    return splits


def read_listed(
    files: Iterable[Path], splits: Mapping[str, str], read: Callable[[Path], tuple[str, str]]
) -> Found:
    """For a corpus of one file a document, named by its id. Rows come in the lists' order."""
    paths = {path.stem: path for path in files}
    for id, split in splits.items():
        if id in paths:
            yield Pair(split, id, *read(paths[id]))
        else:
            yield LeftOut(id, f"listed for {split}, but there is no such file")
    yield from (LeftOut(id, "in no split's list") for id in paths if id not in splits)


def write_splits(found: Found, output: Path, limit: int | None) -> None:
    check_replaceable(output, "test.jsonl", [f"{name}.jsonl" for name in (*SPLITS, LEFT_OUT)])
    kept: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    with staged(output) as draft, ExitStack() as stack:
        draft.mkdir()
        files = {
            name: stack.enter_context((draft / f"{name}.jsonl").open("w", encoding="utf-8"))
            for name in (*SPLITS, LEFT_OUT)
        }
        for item in tqdm(found, unit="row", delay=2, mininterval=1):
            if isinstance(item, Pair) and not (item.source and item.target):
                item = LeftOut(item.id, "the summary is empty" if item.source else "has no text")
            if isinstance(item, Pair) and kept[item.split] == limit:
                item = LeftOut(item.id, "past --limit")
            fields = dict(vars(item))
            file = files[fields.pop("split", LEFT_OUT)]
            file.write(json.dumps(fields, ensure_ascii=False) + "\n")
            if isinstance(item, Pair):
                kept[item.split] += 1
            else:
                reasons[item.reason] += 1
        for reason, count in reasons.most_common():
            logger.warning("Left out %d: %s.", count, reason)
        if not kept:
            raise InputError("No row is left, so nothing was written.")
    counts = ", ".join(f"{kept[split]} {split}" for split in SPLITS)
    logger.info("Wrote %s: %s rows. %s.jsonl names the rest.", output, counts, LEFT_OUT)


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="holds the corpus's files, at any depth")
    parser.add_argument("--output", type=Path, required=True, help="a folder for the rows")
    parser.add_argument("--limit", type=positive_int, metavar="N", help="rows a split, at most")
    return parser


def run_reader(parser: argparse.ArgumentParser, read: Callable[..., Found]) -> NoReturn:
    """`read` gets the folder, and the reader's own flags."""
    flags = vars(parser.parse_args())
    output, limit = flags.pop("output"), flags.pop("limit")
    sys.exit(run_for_user(parser.prog, lambda: write_splits(read(**flags), output, limit)))
