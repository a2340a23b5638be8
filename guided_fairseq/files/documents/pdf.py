"""Takes the lines of text out of a PDF, each with its place on its page."""

import threading
from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium
import regex

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.pdf_layout import Page, paragraphs
from guided_fairseq.files.documents.pdf_lines import page_of
from guided_fairseq.files.documents.pdf_margins import without_margins
from guided_fairseq.files.input_file import MAX_ROW_BYTES, InputFile
from guided_fairseq.files.office import whole_bytes
from guided_fairseq.text.words import one_line

MAX_PAGES = 3000
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe
_NO_LETTER = regex.compile(r"[\p{Co}\p{Cc}\p{Cn}\ufffd]")
_MOST_UNREAD = 0.3  # of a page's characters
_CAPTION = 40  # characters; a picture with no more than this is a scan with a stamp on it
_MOST_NAMED = 8


def read_pdf(file: InputFile) -> Document:
    content = whole_bytes(file)
    if b"%PDF-" not in content[:1024]:
        raise InputError(f"{file} is not a PDF, whatever its name. Download or save it again.")
    # PDFium would read what there is of it, and say nothing.
    if b"%%EOF" not in content[-65536:].rstrip(b"\0 \r\n")[-1024:]:
        raise InputError(f"{file} is cut short. Download or save it again.")
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(content)) as pdf:
            pages, unread = _pages(pdf, file)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError(f"{file} is locked with a password. Save a copy without.") from None
        raise InputError(f"{file} is damaged. Download or save it again.") from None
    text, origins = paragraphs(without_margins(pages))
    if not text or len(unread) == len(pages):
        raise InputError(f"{file} has no text that can be read. If it is a scan, run OCR on it.")
    return Document.of(text, origins, [_gap(unread)] if unread else [])


def _gap(unread: list[int]) -> str:
    named = ", ".join(map(str, unread[:_MOST_NAMED]))
    more = f" and {len(unread) - _MOST_NAMED} more" * (len(unread) > _MOST_NAMED)
    pages = f"pages {named}{more} have" if len(unread) > 1 else f"page {named} has"
    return f"{pages} no readable text, and may need OCR"


def _pages(pdf: pypdfium2.PdfDocument, file: InputFile) -> tuple[list[Page], list[int]]:
    """All pages, and the numbers of those that show something which is not text to us."""
    if len(pdf) > MAX_PAGES:
        raise InputError(
            f"{file} has {len(pdf):,} pages, and the limit is {MAX_PAGES:,}. Split it."
        )
    pages, unread, characters = [], [], 0
    for number in range(1, len(pdf) + 1):
        with closing(pdf[number - 1]) as page:
            lines, bottom, top = page_of(page)
            text = "".join(line.text for line in lines)
            characters += len(text)
            if characters > MAX_ROW_BYTES:
                raise InputError(f"{file}: its text is over the limit of 16 MiB. Split it.")
            is_garbled = len(_NO_LETTER.findall(text)) > _MOST_UNREAD * len(text)
            if is_garbled or (len(text) < _CAPTION and _has_a_picture(page)):
                unread.append(number)
            lines = [line._replace(text=one_line(_NO_LETTER.sub("", line.text))) for line in lines]
            pages.append(
                Page([line for line in lines if line.text and not is_garbled], bottom, top)
            )
    return pages, unread


def _has_a_picture(page: pypdfium2.PdfPage) -> bool:
    return next(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]), None) is not None
