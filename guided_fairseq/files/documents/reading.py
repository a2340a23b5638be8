"""Reads one document of any supported format."""

import importlib
import warnings
from pathlib import Path

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.parts import TooMuchTextError
from guided_fairseq.files.formats import DOCUMENTS, LINES, TEXT, format_of
from guided_fairseq.files.input_file import MAX_ROW_BYTES, InputFile
from guided_fairseq.text.bijoy import BIJOY_NOTE, looks_like_bijoy

# Each is imported when it is needed, since its library takes a while.
_READERS = {
    TEXT: ("plain_text", "read_plain_text"),
    "pdf": ("pdf.reading", "read_pdf"),
    "docx": ("word", "read_word"),
    "pptx": ("slides", "read_slides"),
    "eml": ("mail", "read_mail"),
    "msg": ("outlook", "read_outlook"),
    "html": ("web_page", "read_web_page"),
    "markdown": ("markdown", "read_markdown"),
    "vtt": ("subtitles", "read_vtt"),
    "srt": ("subtitles", "read_srt"),
}


def read_document(path: str | Path, *, encoding: str | None = None) -> Document:
    """The text of a PDF, a Word file, slides, mail, a web page, Markdown, subtitles or plain text.

    The result is a string that also knows its pages, so that evidence can name them. `encoding` is
    for a text file that is not UTF-8. Nothing is fetched from an address in the file.
    """
    return document_of(InputFile.at(path, encoding))


def document_of(file: InputFile, format: str | None = None) -> Document:
    format = format or format_of(file)
    if format == LINES:
        return Document(file.text())
    if format not in DOCUMENTS:
        raise InputError(f"{file} is a table of rows, not one document. Summarize it by itself.")
    module, name = _READERS[format]
    with warnings.catch_warnings(action="ignore"):  # one library warns of proxies that we never use
        reader = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    too_long = InputError(
        f"{file}: its text is over the limit of 16 MiB for one document. Split it."
    )
    try:
        document = reader(file)
    except TooMuchTextError:
        raise too_long from None
    except RecursionError:
        raise InputError(f"{file}: its parts are nested too deeply. Save it as text.") from None
    if len(document) > MAX_ROW_BYTES:
        raise too_long
    if BIJOY_NOTE not in document.gaps and looks_like_bijoy(document):
        document.gaps = [*document.gaps, BIJOY_NOTE]
    return document
