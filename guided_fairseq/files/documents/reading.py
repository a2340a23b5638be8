"""Reads one document of any supported format."""

import importlib
import warnings
from pathlib import Path

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.formats import DOCUMENTS, LINES, TEXT, format_of
from guided_fairseq.files.input_file import MAX_ROW_BYTES, InputFile

# Each is imported when it is needed, since its library takes a while.
_READERS = {
    "pdf": ("pdf", "read_pdf"),
    "docx": ("word", "read_word"),
    "html": ("web_page", "read_web_page"),
    "markdown": ("markdown", "read_markdown"),
    "vtt": ("subtitles", "read_vtt"),
    "srt": ("subtitles", "read_srt"),
}


def read_document(path: str | Path, *, encoding: str | None = None) -> Document:
    """The text of a PDF, a Word file, a saved web page, Markdown, subtitles or plain text.

    The result is a string that also knows its pages, so that evidence can name them. `encoding` is
    for a text file that is not UTF-8. Nothing is fetched from an address in the file.
    """
    return document_of(InputFile.at(path, encoding))


def document_of(file: InputFile, format: str | None = None) -> Document:
    format = format or format_of(file)
    if format in (TEXT, LINES):
        return Document(file.text())
    if format not in DOCUMENTS:
        raise InputError(f"{file} is a table of rows, not one document. Summarize it by itself.")
    module, name = _READERS[format]
    with warnings.catch_warnings(action="ignore"):  # one library warns of proxies that we never use
        reader = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    document = reader(file)
    if len(document) > MAX_ROW_BYTES:
        raise InputError(
            f"{file}: its text is over the limit of 16 MiB for one document. Split it."
        )
    return document
