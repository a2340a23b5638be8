"""A file or a pipe, as bytes, as lines or as one text. Bytes become text here and nowhere else."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self, cast

import regex

from guided_fairseq.errors import InputError

STANDARD_INPUT = "-"
MAX_ROW_BYTES = 16 * 2**20
# Bytes that did not decode, and the NUL that UTF-16 leaves when it is read as anything else.
_NOT_TEXT = regex.compile("[\0\udc80-\udcff]")


def file_format(path: str | Path) -> str:
    """The lower-case suffix, ignoring a final `.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def read_lines(path: str | Path) -> Iterator[str]:
    return InputFile(path).lines()


def read_text(path: str | Path) -> str:
    return InputFile(path).text()


@dataclass(frozen=True)
class InputFile:
    path: str | Path
    encoding: str | None = None
    content: bytes | None = field(default=None, repr=False)  # of a pipe or an upload

    def __post_init__(self) -> None:
        try:
            b"a".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, ValueError):
            raise InputError.naming(
                "{encoding} takes a name such as cp1252 or utf-16, not {!r}.", self.encoding
            ) from None

    def __str__(self) -> str:
        return str(self.path)

    @classmethod
    def at(cls, path: str | Path, encoding: str | None = None) -> Self:
        """One that can be read many times, which a pipe cannot."""
        if path == STANDARD_INPUT:
            return cls(path, encoding, sys.stdin.buffer.read())
        if Path(path).is_file():
            return cls(path, encoding)
        with _naming_failures(path):
            return cls(path, encoding, Path(path).read_bytes())

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with (
            _naming_failures(self.path),
            open(self.path, "rb") if self.content is None else io.BytesIO(self.content) as file,
        ):
            is_packed = str(self.path).lower().endswith(".gz")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_packed else file

    def first_bytes(self, count: int) -> bytes:
        with self.open() as file:
            return file.read(count)

    def exact_lines(self, newline: str = "\n") -> Iterator[str]:
        """Each with its ending as it was saved. `newline` is that of `open`."""
        number = 0
        with self.open() as file:
            text = io.TextIOWrapper(file, self.encoding or "utf-8", "surrogateescape", newline)
            try:
                while line := text.readline(MAX_ROW_BYTES + 1):
                    number += 1
                    if len(line) > MAX_ROW_BYTES:
                        raise InputError(f"{self}, line {number}: longer than the limit of 16 MiB.")
                    if _NOT_TEXT.search(line):
                        raise self._not_text(number)
                    yield line.removeprefix("\ufeff") if number == 1 else line
            except UnicodeError:
                raise self._not_text(number + 1) from None

    def lines_with_ends(self) -> Iterator[str]:
        """Only a line feed ends a line: not U+2028, a form feed or a lone CR."""
        # Files that were joined end to end have a BOM each.
        return (line.removeprefix("\ufeff").replace("\r\n", "\n") for line in self.exact_lines())

    def lines(self) -> Iterator[str]:
        """Every line, empty ones included, without its ending."""
        for number, line in enumerate(self.lines_with_ends(), 1):
            if number == 1 and not line.endswith("\n"):  # with no line feed, a CR ends its lines
                yield from line.removesuffix("\r").split("\r")
            else:
                yield line.removesuffix("\n")

    def text(self, limit: int = MAX_ROW_BYTES) -> str:
        if len(self.first_bytes(limit + 1)) > limit:
            raise InputError.naming(
                "{}: over the limit of {} MiB for one document. "
                "Split it, or if it holds one document a line, use {lines:True}.",
                *(self, limit >> 20),
            )
        return "".join(self.lines_with_ends()).replace("\r", "\n").strip()

    def _not_text(self, line: int) -> InputError:
        return InputError.naming(
            "{}, line {}: not {} text. Save it as UTF-8, or name its encoding: Excel saves CSV "
            "for {encoding:cp1252} in the West, and Unicode text for {encoding:utf-16}.",
            *(self, line, codecs.lookup(self.encoding or "utf-8").name.upper()),
        )


@contextmanager
def _naming_failures(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from None
