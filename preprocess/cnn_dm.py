"""Turns the CNN/Daily Mail `.story` files into train, valid and test rows for `gsum prepare`.

example:
  python preprocess/cnn_dm.py cnn_dm --output rows

The folder holds the `.story` files and the official URL lists. With no training list, every
unlisted story is for training.

GSum's paper has 287,084 train, 13,367 valid and 11,489 test rows.
"""

import hashlib
from pathlib import Path

from splits import Found, corpus_parser, find_files, logger, read_listed, run_reader, splits_by_id

from guided_fairseq.errors import InputError
from guided_fairseq.files.input_file import read_lines

URL_LISTS = {
    "train": ("all_train.txt", "*wayback_training_urls.txt"),
    "valid": ("all_val.txt", "*wayback_validation_urls.txt"),
    "test": ("all_test.txt", "*wayback_test_urls.txt"),
}


def read_story(path: Path) -> tuple[str, str]:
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
    return "\n".join(paragraphs), "\n".join(" ".join(lines) for lines in highlights if lines)


def listed_ids(folder: Path, split: str) -> list[str]:
    """A story's file is named by the SHA-1 of its URL."""
    files = find_files(folder, *URL_LISTS[split])
    urls = (url.strip() for file in files for url in read_lines(file) if url.strip())
    return [hashlib.sha1(url.encode()).hexdigest() for url in urls]


def read_corpus(folder: Path) -> Found:
    stories = find_files(folder, "*.story")
    if not stories:
        raise InputError(f"{folder} holds no .story files.")
    ids = {split: listed_ids(folder, split) for split in URL_LISTS}
    for split in ("valid", "test"):
        if not ids[split]:
            raise InputError(
                f"{folder} has no URL list for {split}: {' or '.join(URL_LISTS[split])}."
            )
    splits = splits_by_id(ids)
    if not ids["train"]:
        logger.info("There is no training list, so every unlisted story is for training.")
        splits |= {path.stem: "train" for path in stories if path.stem not in splits}
    return read_listed(stories, splits, read_story)


if __name__ == "__main__":
    run_reader(corpus_parser(__doc__), read_corpus)
