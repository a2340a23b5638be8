"""Scanned pages, with the `ocr` extra and without it. The texts are model-written."""

import textwrap
from importlib.util import find_spec

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from sample_pdfs import blocks, painted, read, write

from guided_fairseq import InputError, read_document
from guided_fairseq.files.documents.pdf import reading as pdf

LETTER = (
    "The ferry will not sail on 14 March, because the landing stage on the island is being "
    "rebuilt. Tickets that were bought for that day hold for the rest of the month."
)
TYPED = "This page was typed."


@pytest.fixture
def with_ocr(missing):
    if not find_spec("rapidocr"):
        missing("the ocr extra")


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(pdf, "find_spec", lambda name: None)


def typed(canvas):
    write(canvas, [TYPED])


def letter(canvas):
    write(canvas, textwrap.wrap(LETTER, 70))


def scan_of(paint, angle=0, stamp=""):
    picture = pypdfium2.PdfDocument(painted(paint))[0].render(scale=2, grayscale=True).to_pil()
    picture = picture.rotate(angle, Image.BICUBIC, expand=True, fillcolor=255)

    def scanned(canvas):
        canvas.setPageSize((picture.width / 2, picture.height / 2))
        canvas.drawImage(ImageReader(picture), 0, 0, picture.width / 2, picture.height / 2)
        canvas.drawString(40, 15, stamp)

    return scanned


def test_the_refusal_names_the_extra(tmp_path, without_ocr):
    with pytest.raises(InputError, match=r'sample\.pdf has no text.*pip install "\.\[ocr\]"'):
        read(painted(scan_of(letter)), tmp_path)


def test_pages_that_were_not_read_are_named(tmp_path, gsum, small_bart, without_ocr):
    stamped = scan_of(letter, stamp="Received by the harbour office and filed as document 12")
    (file := tmp_path / "a.pdf").write_bytes(painted(scan_of(letter), typed, stamped))
    said = gsum("read", file)
    assert TYPED in said.out and "pages 1, 3 have no readable text" in said.err
    assert 'pip install ".[ocr]"' in said.err
    assert "pages 1, 3 have no readable text" in gsum("summarize", file, "--model", small_bart).err


def test_a_logo_makes_no_scan_of_a_page(tmp_path):
    def cover(canvas):
        typed(canvas)
        canvas.drawImage(ImageReader(Image.new("L", (60, 60))), 90, 740)

    text = read(painted(cover), tmp_path)
    assert text == TYPED and not text.gaps


def test_too_many_scanned_pages_are_refused(tmp_path, monkeypatch, with_ocr):
    monkeypatch.setattr(pdf, "MAX_SCANNED_PAGES", 1)
    with pytest.raises(InputError, match="at most 1 pages"):
        read(painted(*[scan_of(letter)] * 2), tmp_path)


def test_a_scanned_page_is_read_in_its_place_with_no_download(tmp_path, monkeypatch, with_ocr):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("It went to the network."))
    monkeypatch.setattr(pdf, "_PIXELS", 1100)  # which is quicker
    text = read(painted(typed, scan_of(letter, angle=1.5)), tmp_path)
    assert text == f"{TYPED}\n\n{LETTER}"
    assert [each.page for each in text.sentences] == [1, 2, 2]
    assert [gap.partition(",")[0] for gap in text.gaps] == ["page 2 was read by OCR"]


@pytest.mark.slow
@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_scan_is_read_whichever_way_up(tmp_path, with_ocr, angle):
    assert read(painted(scan_of(letter, angle)), tmp_path) == LETTER


@pytest.mark.slow
def test_a_scans_columns_are_read_one_after_another(tmp_path, with_ocr):
    lines = textwrap.wrap(f"{LETTER} " * 4, 45)

    def paint(canvas):
        for left, column in ((60, lines[:8]), (270, lines[8:])):
            for at, line in enumerate(column):  # justified, up to a narrow gutter
                slack = (200 - canvas.stringWidth(line)) / max(1, line.count(" "))
                canvas.drawString(left, 700 - 12 * at, line, wordSpace=min(slack, 3))

    assert read(painted(scan_of(paint)), tmp_path).split() == LETTER.split() * 4


@pytest.mark.slow
def test_a_scanned_table_keeps_its_columns(tmp_path, with_ocr):
    def paint(canvas):
        columns = [["Route", "Island", "Coast"], ["Adults", "", "95"], ["Children", "48", "20"]]
        for at, column in enumerate(columns):
            write(canvas, column, left=90 + 100 * at, step=18)

    expected = ["Route: Island; Children: 48", "Route: Coast; Adults: 95; Children: 20"]
    assert blocks(painted(scan_of(paint)), tmp_path) == expected


@pytest.mark.slow
def test_a_picture_with_no_words_is_named_as_unread(tmp_path, with_ocr):
    text = read(painted(typed, scan_of(lambda canvas: canvas.circle(300, 400, 90))), tmp_path)
    assert text == TYPED and text.gaps == ["page 2 has no readable text (OCR found none)"]


@pytest.mark.slow
def test_a_real_scan(data, with_ocr):
    assert "PDF document conversion to JSON" in read_document(data / "documents/scan.pdf")
