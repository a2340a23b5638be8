"""Reads a PDF: its text where it has some, and its scanned pages if OCR is installed."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

import pypdfium2
import pypdfium2.raw as pdfium
import regex

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.pdf.drawings import Drawings, drawings_of
from guided_fairseq.files.documents.pdf.forms import with_marks
from guided_fairseq.files.documents.pdf.layout import paragraphs
from guided_fairseq.files.documents.pdf.line_numbers import LineNumbers
from guided_fairseq.files.documents.pdf.lines import lines_of
from guided_fairseq.files.documents.pdf.margins import without_margins
from guided_fairseq.files.documents.pdf.page import Box, Page, Run
from guided_fairseq.files.documents.pdf.tables import with_tables
from guided_fairseq.files.documents.pdf.words import runs_of
from guided_fairseq.files.input_file import MAX_ROW_BYTES, InputFile
from guided_fairseq.files.office import whole_bytes
from guided_fairseq.progress import counted, stage

MAX_PAGES = 3000
MAX_SCANNED_PAGES = 200  # each takes seconds
_INSTALL_OCR = 'pip install ".[ocr]"'
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe
_NO_LETTER = regex.compile(r"[\p{Co}\p{Cc}\p{Cn}\ufffd]")
_SYMBOL = regex.compile(r"\p{Co}")
_MOST_UNREAD = 0.3  # of a page's characters
_CAPTION = 40  # characters; a picture with no more than this is a scan with a stamp on it
_MARGIN = 0.1  # of a page's height, where a longer stamp stands
_LOGO = 0.15  # of a page's area; smaller pictures beside some text are no scan
_OUTLINES = 100  # shapes; on a page with no text, so many may be its letters
_PIXELS = 2000  # along a page, for OCR
_MOST_NAMED = 8


def read_pdf(file: InputFile) -> Document:
    content = whole_bytes(file)
    if b"%PDF-" not in content[:1024]:
        raise InputError(f"{file} is not a PDF, whatever its name. Download or save it again.")
    # PDFium would read what there is of it, and say nothing.
    if b"%%EOF" not in content[-65536:].rstrip(b"\0 \r\n")[-1024:]:
        raise InputError(f"{file} is cut short. Download or save it again.")
    with _opened(content, file) as pdf:
        pages, unread = _pages(pdf, file)
    gaps, cause = [], f"OCR needs an extra: {_INSTALL_OCR}"
    if len(unread) > MAX_SCANNED_PAGES and find_spec("rapidocr"):
        cause = f"OCR reads at most {MAX_SCANNED_PAGES} pages of a file, so split it"
    elif unread and find_spec("rapidocr"):
        scanned = _scanned(content, file, {number: pages[number - 1] for number in unread})
        pages = [scanned.get(number, page) for number, page in enumerate(pages, 1)]
        unread, cause = [number for number in unread if number not in scanned], "OCR found none"
        if scanned:
            named = _named(list(scanned), "was", "were")
            gaps.append(f"{named} read by OCR, which may misread figures and miss tick boxes")
    text, origins = paragraphs(with_tables(without_margins(pages)))
    if not text or len(unread) == len(pages):
        why = f" It may be a scan, and {cause}" if unread else ""
        raise InputError(f"{file} has no text that can be read.{why}")
    if unread:
        gaps.append(f"{_named(unread, 'has', 'have')} no readable text ({cause})")
    return Document.of(text, origins, gaps)


@contextmanager
def _opened(content: bytes, file: InputFile) -> Iterator[pypdfium2.PdfDocument]:
    """Its forms are never started, so none of its scripts can run."""
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(content)) as pdf:
            yield pdf
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError(f"{file} is locked with a password. Save a copy without.") from None
        raise InputError(f"{file} is damaged. Download or save it again.") from None


def _named(pages: list[int], singular: str, plural: str) -> str:
    named = ", ".join(map(str, pages[:_MOST_NAMED]))
    more = f" and {len(pages) - _MOST_NAMED} more" * (len(pages) > _MOST_NAMED)
    return f"pages {named}{more} {plural}" if len(pages) > 1 else f"page {named} {singular}"


@stage("Reading pages")
def _pages(pdf: pypdfium2.PdfDocument, file: InputFile) -> tuple[list[Page], list[int]]:
    """All pages, and the numbers of those that show something which is not text to us."""
    if len(pdf) > MAX_PAGES:
        raise InputError(
            f"{file} has {len(pdf):,} pages, and the limit is {MAX_PAGES:,}. Split it."
        )
    pages, unread, characters, line_numbers = [], [], 0, LineNumbers()
    for number in counted(range(1, len(pdf) + 1)):
        with closing(pdf[number - 1]) as page:
            runs, turns = runs_of(page)
            box, drawings = Box(*page.get_bbox()).turned(turns), drawings_of(page, turns)
            runs = with_marks(runs, page, turns, drawings.shapes)
            text = " ".join(word.text for run in runs for word in run)
            characters += len(text)
            if characters > MAX_ROW_BYTES:
                raise InputError(f"{file}: its text is over the limit of 16 MiB. Split it.")
            if unknown := len(_NO_LETTER.findall(text)):
                is_garbled = unknown > _MOST_UNREAD * (len(text) - text.count(" "))
                runs = [] if is_garbled else _readable(runs)
            if (unknown and not runs) or _is_a_scan(page, runs, len(text), box):
                unread.append(number)
            lines = lines_of(line_numbers.left_out(runs), drawings)
            pages.append(Page(lines, box.bottom, box.top))
    return pages, unread


def _readable(runs: list[Run]) -> list[Run]:
    """A symbol of a font's own at the start of a line is a bullet."""
    kept = []
    for run in runs:
        texts = [_NO_LETTER.sub("", word.text) for word in run]
        if len(run) > 1 and _SYMBOL.fullmatch(run[0].text):
            texts[0] = "•"
        kept.append([w._replace(text=text) for w, text in zip(run, texts, strict=True) if text])
    return [run for run in kept if run]


def _is_a_scan(page: pypdfium2.PdfPage, runs: list[Run], characters: int, box: Box) -> bool:
    is_in_margins = all(abs(run[0].box.y - box.y) > (0.5 - _MARGIN) * box.height for run in runs)
    if characters >= _CAPTION and not is_in_margins:
        return False
    if not runs and pdfium.FPDFPage_CountObjects(page) > _OUTLINES:
        return True
    pictures = page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])
    # A picture within a form is measured on another scale, so it counts as large.
    sides = (box if each.level else Box(*each.get_bounds()) for each in pictures)
    covered = sum(each.width * each.height for each in sides)
    return covered > (_LOGO * box.width * box.height if runs else 0)


@stage("Reading scanned pages")
def _scanned(content: bytes, file: InputFile, unread: dict[int, Page]) -> dict[int, Page]:
    """The pages on which OCR finds more than they had, by their numbers."""
    from guided_fairseq.files.documents.pdf.ocr import runs_in

    pages, line_numbers = {}, LineNumbers()
    for number, known in counted(unread.items()):
        # It is opened for each page, so that other files need not wait for the OCR.
        with _opened(content, file) as pdf, closing(pdf[number - 1]) as page:
            scale = _PIXELS / max(*page.get_size(), 1)
            with closing(page.render(scale=scale)) as bitmap:
                picture = bitmap.to_numpy().copy()
        runs, height = runs_in(picture, scale)
        lines = lines_of(line_numbers.left_out(runs), Drawings([], [], []))
        if sum(len(line.text) for line in lines) > sum(len(line.text) for line in known.lines):
            pages[number] = Page(lines, 0, height)
    return pages
