"""Turns the CNN/Daily Mail `.story` files into train, valid and test rows for `gsum prepare`.

example:
  python preprocess/cnn_dm.py cnn_dm --output rows

The folder holds the `.story` files and the official URL lists, at any depth.
"""

import argparse
import hashlib
import json
import logging
import sys
from pathlib import Path

from guided_fairseq.cli.arguments import progress
from guided_fairseq.cli.main import run_for_user
from guided_fairseq.errors import InputError
from guided_fairseq.text.output import check_replaceable, staged
from guided_fairseq.text.records import read_lines

logger = logging.getLogger("guided_fairseq.preprocess")

URL_LISTS = {
    "train": ("all_train.txt", "*wayback_training_urls.txt"),
    "valid": ("all_val.txt", "*wayback_validation_urls.txt"),
    "test": ("all_test.txt", "*wayback_test_urls.txt"),
}


def read_story(path: Path) -> dict[str, str]:
    """A story is its paragraphs, and then each highlight after a line `@highlight`."""
    parts: list[list[str]] = [[]]
    for line in filter(None, map(str.strip, read_lines(path))):
        if line == "@highlight":
            parts.append([])
        else:
            parts[-1].append(line)
    paragraphs, *highlights = parts
    if not any(highlights):
        raise InputError(f"{path} has no @highlight. Is the file complete?")
    target = "\n".join(" ".join(lines) for lines in highlights if lines)
    return {"id": path.stem, "source": "\n".join(paragraphs), "target": target}


def listed_ids(folder: Path, split: str) -> list[str]:
    """A story's file is named by the SHA-1 of its URL."""
    files = (file for pattern in URL_LISTS[split] for file in sorted(folder.rglob(pattern)))
    urls = (url.strip() for file in files for url in read_lines(file) if url.strip())
    return list(dict.fromkeys(hashlib.sha1(url.encode()).hexdigest() for url in urls))


def split_stories(folder: Path) -> dict[str, list[Path]]:
    stories = {path.stem: path for path in sorted(folder.rglob("*.story"))}
    if not stories:
        raise InputError(f"{folder} holds no .story files.")
    ids = {split: listed_ids(folder, split) for split in URL_LISTS}
    for split in ("valid", "test"):
        if not ids[split]:
            raise InputError(
                f"{folder} has no URL list for {split}: {' or '.join(URL_LISTS[split])}."
            )
    unlisted = sorted(stories.keys() - {id for listed in ids.values() for id in listed})
    if not ids["train"]:
        logger.info("There is no training list, so every unlisted story is for training.")
        ids["train"] = unlisted
    elif unlisted:
        logger.warning("%d stories are in no URL list, and are left out.", len(unlisted))
    splits = {split: [stories[id] for id in ids[split] if id in stories] for split in ids}
    for split, paths in splits.items():
        logger.info("%s: found %d of %d stories.", split, len(paths), len(ids[split]))
    return splits


def write_splits(folder: Path, output: Path) -> None:
    check_replaceable(output, "test.jsonl", ["train.jsonl", "valid.jsonl"])
    splits = split_stories(folder)
    with staged(output) as draft:
        draft.mkdir()
        for split, paths in splits.items():
            with (draft / f"{split}.jsonl").open("w", encoding="utf-8") as file:
                for path in progress(paths, len(paths), split):
                    file.write(json.dumps(read_story(path), ensure_ascii=False) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--output", type=Path, required=True, help="a folder for the three files")
    args = parser.parse_args()
    sys.exit(run_for_user(parser.prog, lambda: write_splits(args.folder, args.output)))
