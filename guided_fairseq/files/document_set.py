"""Several files, or the documents in a folder, as one row each."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.parts import named
from guided_fairseq.files.documents.reading import document_of
from guided_fairseq.files.formats import BY_SUFFIX, DOCUMENTS, UNREAD_DOCUMENTS
from guided_fairseq.files.input_file import InputFile, file_format
from guided_fairseq.messages import Message
from guided_fairseq.text.rows import Row

logger = logging.getLogger(__name__)

_MOST_NAMED = 5


def document_paths(inputs: Sequence[str], output: str | None = None) -> list[str]:
    """The inputs in their order, with each folder's documents in its place, by name."""
    return [
        path
        for each in inputs
        for path in (_in_folder(each, output) if Path(each).is_dir() else [each])
    ]


def document_rows(paths: Sequence[str], encoding: str | None, format: str | None) -> list[Row]:
    """All are read first, so that one message names the files that cannot be."""
    rows, errors = [], []
    for path in paths:
        # A name need not be valid text.
        name = os.fsencode(path).decode(errors="backslashreplace")
        try:
            text = document_of(InputFile.at(path, encoding), format)
        except InputError as error:
            errors.append(error)
        else:
            rows.append(Row(text, id=name, place=name, fields={"id": name, "source": text}))
    if errors:
        shown = errors[:_MOST_NAMED]
        more = f"\n{len(errors) - len(shown)} more cannot be read." * (len(errors) > len(shown))
        template = "\n".join(["{}"] * len(shown)) + more
        raise InputError.naming(template, *(error.message for error in shown))
    return rows


def _in_folder(folder: str, output: str | None) -> list[str]:
    files, written = list(_walk(Path(folder))), output and Path(output).resolve()
    found = [str(path) for path in files if _is_a_document(path)]
    if not found:
        raise InputError(
            f"{folder} holds no document: "
            "no .txt, .pdf, .docx, .pptx, .eml, .msg, .html, .md, .vtt or .srt file."
        )
    if others := [
        str(path) for path in files if not _is_a_document(path) and path.resolve() != written
    ]:
        logger.warning(Message("Left out what is not a document: {}.", named(others)))
    return found


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """But for hidden files, Word's lock files, and what a browser saves beside a page."""
    if (real := folder.resolve()) in above:  # a link back up
        return
    paths = sorted(folder.iterdir(), key=_as_people_count)
    beside_pages = {
        f"{path.stem}_files" for path in paths if BY_SUFFIX.get(file_format(path)) == "html"
    }
    for path in paths:
        if not (path.name.startswith((".", "~$")) or path.name in beside_pages):
            yield from _walk(path, above | {real}) if path.is_dir() else [path]


def _as_people_count(path: Path) -> tuple[str, str]:
    """Chapter 2 comes before chapter 10."""
    return regex.sub(r"[0-9]+", lambda number: number[0].zfill(20), path.name.casefold()), path.name


def _is_a_document(path: Path) -> bool:
    """One in a format that cannot be read counts too, so that it is refused and not missed."""
    suffix = file_format(path)
    return BY_SUFFIX.get(suffix) in DOCUMENTS or suffix in UNREAD_DOCUMENTS
