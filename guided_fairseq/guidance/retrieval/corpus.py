"""The training rows that summaries are retrieved from, and what a search back end does."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from guided_fairseq.errors import InputError
from guided_fairseq.files.job_keys import job_key
from guided_fairseq.files.row_file import RowFile, files_beside, has_fields
from guided_fairseq.guidance.options import GuideOptions
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.text.words import words

# Raise this whenever an index would come out differently, as with new stop words.
INDEX_FORMAT = 1


class Entry(NamedTuple):
    source_key: str
    summary_key: str
    summary: str
    terms: list[str]  # of the text that is searched


class Query(NamedTuple):
    terms: dict[str, int]  # each with its weight
    barred: set[str]  # the keys of summaries that must not be found


class Index(Protocol):
    def prepare(self) -> None:
        """Builds the index, unless that of the same corpus is already there."""

    def summary_keys(self, source_keys: list[str]) -> list[set[str]]:
        """For each source, the keys of all the summaries that the corpus has for it."""

    def search(self, queries: list[Query], count: int) -> list[list[str]]:
        """For each query, the best `count` different summaries. The earlier row wins a tie."""


def text_key(text: str) -> str:
    """The same for copies that differ only in case, spacing, punctuation or Unicode form."""
    return hashlib.sha256(" ".join(words(text)).encode()).hexdigest()[:24]


class Corpus:
    def __init__(self, options: GuideOptions) -> None:
        if not options.corpus:
            raise InputError.naming(
                "Retrieved guidance needs {corpus}: a file of documents with their summaries."
            )
        self.path = Path(options.corpus)
        self.names = {"source": options.source_field, "target": options.target_field}
        reading = {"encoding": options.encoding, "sheet": options.corpus_sheet}
        # Only what is given goes into the key, so the indexes of earlier releases still serve.
        self._reading: dict[str, Any] = {name: value for name, value in reading.items() if value}
        self.files = [self.path]
        if not has_fields(self.path):
            if not (summaries := files_beside(self.path).get("target")):
                raise InputError.naming(
                    "{}: {corpus} needs summaries too. Use a file with fields, such as .jsonl, or"
                    " NAME.source with NAME.target beside it.",
                    self.path,
                )
            self.files.append(summaries)
        for path in self.files:
            if not path.is_file():
                raise InputError(f"Cannot read the corpus: {path} is not a file.")

    def key(self, side: str) -> str:
        """Changes with the corpus's contents. `side` is the searched one: source or target."""
        settings = {"format": INDEX_FORMAT, "side": side, "names": self.names}
        return job_key(settings | self._reading, self.files)

    def entries(self, side: str) -> Iterator[Entry]:
        """The rows that have a summary. The file is checked before this returns."""
        if has_fields(self.path):
            rows = RowFile(self.path, need=("source", "target"), names=self.names, **self._reading)
        else:
            rows = RowFile(
                self.path, lines=True, parallel={"target": self.files[1]}, **self._reading
            )
        if not any(row.target and content_words(getattr(row, side)) for row in rows):
            raise InputError(f"{self.path}: no row has both a summary and words to search.")
        return (
            Entry(
                text_key(row.source),
                text_key(row.target),
                row.target,
                content_words(getattr(row, side)),
            )
            for row in rows
            if row.target
        )
