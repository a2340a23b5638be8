"""Makes lines of a PDF page's letters, whichever way up they are."""

import ctypes
import math
import statistics
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium
import regex

from guided_fairseq.files.documents.pdf_layout import Line, Page
from guided_fairseq.text.typography import CELL, raised
from guided_fairseq.text.words import one_line

# PDFium puts one of these for a hyphen and the line break after it.
_WORD = regex.compile(r"[^\s\ufffe\x02]++[\ufffe\x02]?|[\ufffe\x02]")
_SPELLING = str.maketrans(
    {"\ufffe": "-", "\x02": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_SYMBOL_BULLET = regex.compile(r"^\p{Co} ")
_DIGIT = regex.compile("[0-9]")
_MARKER = regex.compile(r"[\d.]{1,5}|o")  # of a heading, a line or an item
_STAMP = 24  # points; slanting text that is larger is a watermark
_SAMPLE = 15  # letters, which show which way up a page is
_TYPED = {pdfium.FPDF_ANNOT_WIDGET: b"V", pdfium.FPDF_ANNOT_FREETEXT: b"Contents"}


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def turned(self, turns: int) -> "_Box":
        """Clockwise, by quarters."""
        if not turns:
            return self
        return _Box(self.bottom, -self.right, self.top, -self.left).turned(turns - 1)


class _Word(NamedTuple):
    text: str
    at: int  # in PDFium's text, which counts in UTF-16
    box: _Box
    is_spaced: bool


def page_of(page: pypdfium2.PdfPage) -> Page:
    # PDFium orders the letters as they are shown, so it would scramble a page on its side.
    page.set_rotation(0)
    with closing(page.get_textpage()) as text:
        if not (turns := _Letters(text, 0).usual_turns()):
            return _page(page, _Letters(text, 0))
    page.set_rotation(90 * turns)
    with closing(page.get_textpage()) as text:
        return _page(page, _Letters(text, turns))


def _page(page: pypdfium2.PdfPage, letters: "_Letters") -> Page:
    rows = letters.rows()
    gaps = [[], *map(_wide_gaps, rows), []]
    lines = [
        letters.line(words, _gaps(words, 0.6) if _is_a_row(own, above + below) else ())
        for words, above, own, below in zip(rows, gaps, gaps[1:], gaps[2:], strict=False)
    ]
    for said, box in _typed_in(page):
        box = box.turned(letters.turns)
        at = next((at for at, line in enumerate(lines) if line.bottom < box.bottom), len(lines))
        lines.insert(at, Line(said, box.left, box.right, box.bottom, 1))  # a size of its own
    box = _Box(*page.get_bbox()).turned(letters.turns)
    return Page(lines, box.bottom, box.top)


class _Letters:
    def __init__(self, text: pypdfium2.PdfTextPage, turns: int) -> None:
        self._text, self.turns, self._rect = text, turns, pdfium.FS_RECTF()

    def usual_turns(self) -> int:
        count = self._text.count_chars()
        angles = [self._type(at)[1] for at in range(0, count, count // _SAMPLE + 1)]
        return statistics.mode([round(angle / 90) % 4 for angle in angles] or [0])

    def rows(self) -> list[list[_Word]]:
        text, rows = self._text.get_text_range(errors="replace"), list[list[_Word]]()
        read = units = 0
        is_new = True
        for found in _WORD.finditer(text):
            said, between = found[0], text[read : found.start()]
            at, read = units + len(between), found.end()
            units = at + _units(said)
            is_new |= "\n" in between or "\r" in between
            first, last = self._box(at), self._box(at + _units(said[:-1]))
            if first.height > _STAMP and 20 < self._type(at)[1] % 90 < 70:
                continue
            box = first._replace(
                left=min(first.left, last.left), right=max(first.right, last.right)
            )
            is_spaced = True
            if is_new and rows:  # PDFium may end a line at a raised or a lowered mark
                before = rows[-1][-1].box
                size = max(before.height, box.height, 1)
                gap = (box.left - before.right) / size
                is_new = not (abs(before.bottom - box.bottom) < 0.6 * size and -0.3 < gap < 1.5)
                is_spaced = is_new or gap > 0.1
            if is_new:
                rows.append([])
            rows[-1].append(_Word(said, at, box, is_spaced))
            is_new = said[-1] in "\ufffe\x02"
        return rows

    def line(self, words: Sequence[_Word], cell_starts: Collection[int]) -> Line:
        by_height = sorted(words, key=lambda word: word.box.height)
        usual = by_height[len(words) // 2]
        text = "".join(
            (CELL if at in cell_starts else " " * word.is_spaced) + self._spelt(word, usual.box)
            for at, word in enumerate(words)
        )
        text = _SYMBOL_BULLET.sub("• ", text.strip().translate(_SPELLING))
        left, right = min(word.box.left for word in words), max(word.box.right for word in words)
        return Line(text, left, right, usual.box.bottom, self._type(usual.at)[0], bool(cell_starts))

    def _spelt(self, word: _Word, usual: _Box) -> str:
        def as_drawn(digit: regex.Match) -> str:
            box = self._box(word.at + _units(word.text[: digit.start()]))
            is_up = box.bottom > usual.bottom + usual.height / 6 and box.height < 0.9 * usual.height
            return raised(digit[0]) if is_up else digit[0]

        return _DIGIT.sub(as_drawn, word.text)

    def _index(self, at: int) -> int:
        return max(0, pdfium.FPDFText_GetCharIndexFromTextIndex(self._text.raw, at))

    def _box(self, at: int) -> _Box:
        pdfium.FPDFText_GetLooseCharBox(self._text.raw, self._index(at), rect := self._rect)
        return _Box(rect.left, rect.bottom, rect.right, rect.top).turned(self.turns)

    def _type(self, at: int) -> tuple[float, float]:
        """A letter's size, and its angle in degrees."""
        pdfium.FPDFText_GetMatrix(self._text, index := self._index(at), way := pdfium.FS_MATRIX())
        size = pdfium.FPDFText_GetFontSize(self._text, index) * math.hypot(way.c, way.d)
        return abs(size) or 1, math.degrees(math.atan2(way.b, way.a))


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _gaps(words: Sequence[_Word], least: float) -> dict[int, tuple[float, float]]:
    """The ends of those that are wider than so many heights of a line, by the word that follows."""
    return {
        at: (a.box.right, b.box.left)
        for at, (a, b) in enumerate(pairwise(words), 1)
        if b.box.left - a.box.right > least * b.box.height
    }


def _wide_gaps(words: Sequence[_Word]) -> list[tuple[float, float]]:
    """But for those of a justified line, which are all alike, or follow a stop."""
    wide = {at: gap for at, gap in _gaps(words, 0.9).items() if words[at - 1].text[-1].isalnum()}
    widths = [b.box.left - a.box.right for a, b in pairwise(words)]
    if len(widths) > 1 and max(widths) < min(1.1 * min(widths), 1.5 * words[0].box.height):
        return []
    return [] if wide.keys() == {1} and _MARKER.fullmatch(words[0].text) else list(wide.values())


def _is_a_row(own: list[tuple[float, float]], near: list[tuple[float, float]]) -> bool:
    """A table's gaps stand above one another."""
    return any(a < right and left < b for left, right in own[:20] for a, b in near)


def _typed_in(page: pypdfium2.PdfPage) -> Iterator[tuple[str, _Box]]:
    """A form's answers, and text that was typed over the page, are not among its letters."""
    for number in range(pdfium.FPDFPage_GetAnnotCount(page)):
        note, rect, said = pdfium.FPDFPage_GetAnnot(page, number), pdfium.FS_RECTF(), ""
        key = _TYPED.get(pdfium.FPDFAnnot_GetSubtype(note))
        if key and pdfium.FPDFAnnot_GetValueType(note, key) == pdfium.FPDF_OBJECT_STRING:
            size = pdfium.FPDFAnnot_GetStringValue(note, key, None, 0)
            pdfium.FPDFAnnot_GetStringValue(note, key, units := (ctypes.c_ushort * size)(), size)
            said = one_line(bytes(units)[: size - 2].decode("utf-16-le", "replace"))
        pdfium.FPDFAnnot_GetRect(note, rect)
        pdfium.FPDFPage_CloseAnnot(note)
        if said:
            yield said, _Box(rect.left, rect.bottom, rect.right, rect.top)
