"""Makes words of a PDF page's letters, whichever way up they are."""

import ctypes
import math
import statistics
from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium
import regex

from guided_fairseq.files.documents.pdf.page import Box, Run, Word
from guided_fairseq.files.documents.pdf.right_to_left import RIGHT_TO_LEFT, in_reading_order
from guided_fairseq.text.typography import raised

# PDFium puts one of these for a hyphen and the line break after it. A tick box is a word by itself.
_WORD = regex.compile(r"[^\s\ufffe\x02☐-☒]++[\ufffe\x02]?|[\ufffe\x02☐-☒]")
_SPELLING = str.maketrans(
    {"\ufffe": "-", "\x02": "-", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_DIGIT = regex.compile("[0-9]")
_BOLD = regex.compile(rb"(?i)bold|black|heavy|demi|-medi\b|(?:cm|sf)bx")
# These fonts draw tick boxes in the place of letters.
_WINGDINGS = dict(zip("¨opqrxýþ", "☐☐☐❑❑☒☒☒", strict=True))
_WINGDINGS_2 = dict(zip("£QRST", "☐☒☒☒☒", strict=True))
_STAMP = 24  # points; slanting text that is larger is a watermark
_SAMPLE = 15  # letters, which show which way up a page is


def runs_of(page: pypdfium2.PdfPage) -> tuple[list[Run], int]:
    """The words, and by how many quarters the page is now turned to have them upright."""
    # PDFium orders the letters as they are shown, so it would scramble a page on its side.
    page.set_rotation(0)
    with closing(page.get_textpage()) as text:
        if not (turns := _Letters(text, 0).usual_turns()):
            return _Letters(text, 0).runs(), 0
    page.set_rotation(90 * turns)
    with closing(page.get_textpage()) as text:
        return _Letters(text, turns).runs(), turns


class _Letters:
    """A letter is known by its place in PDFium's text, which counts in UTF-16."""

    def __init__(self, text: pypdfium2.PdfTextPage, turns: int) -> None:
        self._text, self._turns = text, turns
        self._rect, self._name = pdfium.FS_RECTF(), ctypes.create_string_buffer(256)
        self._styles: dict[tuple[bytes, float], tuple[float, bool]] = {}
        self._is_whole = False  # whether the text has every letter, which saves asking for places

    def usual_turns(self) -> int:
        count = self._text.count_chars()
        angles = [self._type(at)[1] for at in range(0, count, count // _SAMPLE + 1)]
        return statistics.mode([round(angle / 90) % 4 for angle in angles] or [0])

    def runs(self) -> list[Run]:
        text = self._text.get_text_range(errors="replace")
        self._is_whole = _units(text) == self._text.count_chars()
        has_right_to_left = bool(RIGHT_TO_LEFT.search(text))
        found_runs: list[list[tuple[Word, int]]] = []
        read = units = 0
        is_new = True
        for found in _WORD.finditer(text):
            said, between = found[0], text[read : found.start()]
            at, read = units + len(between), found.end()
            units = at + _units(said)
            is_new |= "\n" in between or "\r" in between
            if not (word := self._word(said, at)):
                continue
            if found_runs:
                before, box = found_runs[-1][-1][0].box, word.box
                size = max(before.height, box.height, 1)
                gap = (box.left - before.right) / size
                drop = abs(before.bottom - box.bottom) / size
                if is_new:  # PDFium may end a line at a raised or a lowered mark
                    is_part = has_right_to_left and RIGHT_TO_LEFT.search(said)  # in any order
                    is_new = not (drop < 0.6 and (is_part or -0.3 < gap < 1.5))
                    word = word._replace(is_spaced=is_new or gap > 0.1)
                else:  # and it ends none on a page that it takes for vertical writing
                    is_back = gap < -2 and not has_right_to_left
                    is_new = is_back or (drop > 0.8 and abs(gap) > 1.5)
            if is_new:
                found_runs.append([])
            found_runs[-1].append((word, at))
            is_new = said[-1] in "\ufffe\x02"
        return [self._spelt(run, has_right_to_left) for run in found_runs]

    def _word(self, said: str, at: int) -> Word | None:
        first, last = self._box(at), self._box(at + _units(said[:-1]))
        if first.height > _STAMP and 20 < self._type(at)[1] % 90 < 70:
            return None
        self._name.value = b""
        pdfium.FPDFText_GetFontInfo(self._text.raw, self._index(at), self._name, 256, None)
        font = self._name.value
        if not (style := self._styles.get(key := (font, round(first.height, 1)))):
            style = self._type(at)[0], bool(_BOLD.search(font))
            if (full := self._full(first, at, style[0])) == first:
                self._styles[key] = style
            first = full
        if len(said) == 1 and b"wingdings" in font.lower():
            boxes = _WINGDINGS_2 if b"2" in font.rpartition(b"+")[2] else _WINGDINGS
            said = boxes.get(chr(ord(said) & ~0xF000), said)
        box = Box(min(first.left, last.left), first.bottom, max(first.right, last.right), first.top)
        return Word(said, box, *style)

    def _full(self, box: Box, at: int, size: float) -> Box:
        """As high as its line. Some fonts give no height, and then a box only fits the ink."""
        if box.height > 0.85 * size:
            return box
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._text.raw, self._index(at), x, y)
        base = Box(x.value, y.value, x.value, y.value).turned(self._turns).bottom
        return box._replace(bottom=base - 0.22 * size, top=base + 0.93 * size)

    def _spelt(self, run: list[tuple[Word, int]], has_right_to_left: bool) -> Run:
        if has_right_to_left and any(RIGHT_TO_LEFT.search(word.text) for word, _ in run):
            return in_reading_order([self._letters_of(word, at) for word, at in run])
        usual = sorted((word.box for word, _ in run), key=lambda box: box.height)[len(run) // 2]
        return [
            word if word.text.isascii() and word.text.isalpha() else self._as_drawn(word, at, usual)
            for word, at in run
        ]

    def _letters_of(self, word: Word, at: int) -> list[Word]:
        return [
            word._replace(text=letter, box=self._box(at + _units(word.text[:count])))
            for count, letter in enumerate(word.text)
        ]

    def _as_drawn(self, word: Word, at: int, usual: Box) -> Word:
        def is_up(box: Box) -> bool:
            return box.bottom > usual.bottom + usual.height / 6 and box.height < 0.9 * usual.height

        def spelt(digit: regex.Match) -> str:
            box = self._box(own := at + _units(word.text[: digit.start()]))
            if is_up(box) and is_up(self._full(box, own, self._type(own)[0])):
                return raised(digit[0])
            return digit[0]

        return word._replace(text=_DIGIT.sub(spelt, word.text).translate(_SPELLING))

    def _index(self, at: int) -> int:
        if self._is_whole:
            return at
        return max(0, pdfium.FPDFText_GetCharIndexFromTextIndex(self._text.raw, at))

    def _box(self, at: int) -> Box:
        pdfium.FPDFText_GetLooseCharBox(self._text.raw, self._index(at), rect := self._rect)
        return Box(rect.left, rect.bottom, rect.right, rect.top).turned(self._turns)

    def _type(self, at: int) -> tuple[float, float]:
        """A letter's size, and its angle in degrees."""
        pdfium.FPDFText_GetMatrix(self._text, index := self._index(at), way := pdfium.FS_MATRIX())
        size = pdfium.FPDFText_GetFontSize(self._text, index) * math.hypot(way.c, way.d)
        return abs(size) or 1, math.degrees(math.atan2(way.b, way.a))


def _units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
