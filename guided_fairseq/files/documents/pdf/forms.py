"""Puts among a page's words what is not among its letters: tick boxes, bullets and answers."""

import ctypes
from collections.abc import Iterator, Sequence

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium
import regex

from guided_fairseq.files.documents.pdf.drawings import Shape
from guided_fairseq.files.documents.pdf.page import Box, Run, Word, box_of
from guided_fairseq.text.typography import TICKED, UNTICKED
from guided_fairseq.text.words import one_line

BOXES = (TICKED, UNTICKED)
_TICKED_GLYPHS = ("☑", "☒", "⊠", "⌧", "🗵", "🗹")
_BOXES_OR_BULLETS = ("□", "◻", "❏", "❐", "❑", "❒")
_TICK = regex.compile(r"[xX×✓✔✕✖✗✘√\p{Co}]")
_TYPED_BOX = regex.compile(r"^\[([ xX✓✔])\] ")
_LABEL_THEN_BOX = regex.compile(rf"([^{TICKED}{UNTICKED}]+?) ([{TICKED}{UNTICKED}]) ?")
_QUESTION = regex.compile(rf"[^{TICKED}{UNTICKED}]*[:?] (?![{TICKED}{UNTICKED}])")
_TYPED = {pdfium.FPDF_ANNOT_WIDGET: b"V", pdfium.FPDF_ANNOT_FREETEXT: b"Contents"}
_PUSH_BUTTON = 1 << 16
_SMALLEST_BOX = 6  # points; a smaller shape is a bullet
_REACH = 2.5  # sizes of type, from a box to its label
_MOST_MARKS = 600  # on a page; more are a chart's
_SCALE, _MOST_PIXELS = 3, 3000  # for each point, and along a page
_CONTRAST = 60  # of 255


def with_marks(
    runs: list[Run], page: pypdfium2.PdfPage, turns: int, shapes: Sequence[Shape]
) -> list[Run]:
    runs = _with_plain_boxes(runs)
    fields = [word._replace(box=word.box.turned(turns)) for word in _fields(page)]
    shapes = [each for each in shapes if not any(f.box.holds(each.box) for f in fields)]
    if len(shapes) > _MOST_MARKS:
        shapes = []
    for bullet in (shape.box for shape in shapes if shape.box.height < _SMALLEST_BOX):
        for run in runs:
            if _is_before(bullet, run[0]) and run[0].text[0].isalnum():
                run.insert(0, Word("•", run[0].box._replace(left=bullet.left), run[0].size))
    drawn = list(_drawn_boxes(runs, page, turns, shapes))
    # A cross that is typed into a box is part of it.
    boxes = [word.box for word in [*drawn, *fields] if word.text in BOXES]
    if boxes:
        runs = [[word for word in run if not _is_a_tick(word, boxes)] for run in runs]
        runs = [run for run in runs if run]
    for word in [*drawn, *fields]:
        if word.text not in BOXES or not _put_on_a_line(word, runs):
            _put_between_lines(word, runs)
    return runs


def boxes_first(line: str) -> str:
    """Each box before its label: "Smoker: Yes ☐ No ☒" becomes "Smoker: ☐ Yes ☒ No"."""
    line = _TYPED_BOX.sub(lambda box: f"{UNTICKED if box[1] == ' ' else TICKED} ", line)
    if not line.endswith(BOXES) or line.startswith(BOXES):
        return line
    start = question.end() if (question := _QUESTION.match(line)) else 0
    return line[:start] + _LABEL_THEN_BOX.sub(r"\2 \1 ", line[start:]).rstrip()


def _with_plain_boxes(runs: list[Run]) -> list[Run]:
    if not any(word.text in _TICKED_GLYPHS for run in runs for word in run):
        return runs
    # Slides have squares for bullets, so these are tick boxes only where another is ticked.
    plain = dict.fromkeys(_TICKED_GLYPHS, TICKED) | dict.fromkeys(_BOXES_OR_BULLETS, UNTICKED)
    return [[word._replace(text=plain.get(word.text, word.text)) for word in run] for run in runs]


def _fields(page: pypdfium2.PdfPage) -> Iterator[Word]:
    """A form's boxes and answers, and text that was typed over the page."""
    for number in range(min(pdfium.FPDFPage_GetAnnotCount(page), 10 * _MOST_MARKS)):
        note, rect = pdfium.FPDFPage_GetAnnot(page, number), pdfium.FS_RECTF()
        said = _said_by(note)
        pdfium.FPDFAnnot_GetRect(note, rect)
        pdfium.FPDFPage_CloseAnnot(note)
        if said:
            left, right = sorted((rect.left, rect.right))
            bottom, top = sorted((rect.bottom, rect.top))
            yield Word(said, Box(left, bottom, right, top), 1)  # a size of its own


def _said_by(note: pdfium.FPDF_ANNOTATION) -> str:
    key = _TYPED.get(pdfium.FPDFAnnot_GetSubtype(note))
    if not key or pdfium.FPDFAnnot_GetFlags(note) & pdfium.FPDF_ANNOT_FLAG_HIDDEN:
        return ""
    pdfium.FPDFAnnot_GetNumberValue(note, b"Ff", flags := ctypes.c_float())
    kind, shown = _value(note, b"FT"), _value(note, b"AS")
    if key == b"V" and (kind == "Btn" or (shown and not kind)):
        if int(flags.value) & _PUSH_BUTTON:
            return ""
        return UNTICKED if (shown or _value(note, key)) in ("", "Off") else TICKED
    is_text = pdfium.FPDFAnnot_GetValueType(note, key) == pdfium.FPDF_OBJECT_STRING
    return _value(note, key) if is_text else ""


def _value(note: pdfium.FPDF_ANNOTATION, key: bytes) -> str:
    size = pdfium.FPDFAnnot_GetStringValue(note, key, None, 0)
    pdfium.FPDFAnnot_GetStringValue(note, key, units := (ctypes.c_ushort * size)(), size)
    return one_line(bytes(units)[: size - 2].decode("utf-16-le", "replace"))


def _drawn_boxes(
    runs: list[Run], page: pypdfium2.PdfPage, turns: int, shapes: Sequence[Shape]
) -> Iterator[Word]:
    outer: list[Shape] = []
    for shape in sorted(shapes, key=lambda shape: -shape.box.width):
        if shape.box.height >= _SMALLEST_BOX and not any(o.box.holds(shape.box) for o in outer):
            outer.append(shape)
    words = [word for run in runs for word in run] if outer else []
    likely = [shape for shape in outer if _may_be_a_tick_box(shape.box, outer, words)]
    if not likely:
        return
    # A tick can be a letter, some strokes or a picture, and all of them show as ink.
    whole = Box(*page.get_bbox()).turned(turns)
    scale = min(_SCALE, _MOST_PIXELS / max(whole.width, whole.height, 1))
    picture = page.render(scale=scale, grayscale=True).to_numpy()
    states = [(shape, _state(picture, shape.box, whole, scale)) for shape in likely]
    # A circle with something in it is as often an icon.
    has_empty = any(state == UNTICKED for _, state in states)
    for shape, state in states:
        if state and (not shape.is_round or (len(states) > 1 and has_empty)):
            yield Word(state, shape.box, shape.box.height)


def _may_be_a_tick_box(box: Box, shapes: Sequence[Shape], words: Sequence[Word]) -> bool:
    others = [shape.box for shape in shapes if shape.box != box]
    # Boxes that touch are for one letter each.
    if any(box.is_level_with(other) and box.gap_to(other) < 3 for other in others):
        return False
    level = [word for word in words if box.is_level_with(word.box) and not _is_a_tick(word, [box])]
    if not level or any(box.gap_to(word.box) < -1 for word in level):
        return False
    has_company = any(
        abs(other.width - box.width) < 1 and min(abs(other.x - box.x), abs(other.y - box.y)) < 1
        for other in others
    )
    return has_company or any(_is_before(box, word) for word in level)


def _state(picture: np.ndarray, box: Box, whole: Box, scale: float) -> str | None:
    """None for a shape of one colour, such as a chart's key."""
    x, y = (box.x - whole.left) * scale, (whole.top - box.y) * scale
    reach = 0.3 * box.width * scale
    rows, columns = (slice(max(0, round(at - reach)), max(0, round(at + reach))) for at in (y, x))
    if not (inside := picture[rows, columns]).size:
        return None
    if int(inside.max()) - int(inside.min()) > _CONTRAST:
        return TICKED
    return UNTICKED if inside.min() > 255 - _CONTRAST / 2 else None


def _is_a_tick(word: Word, boxes: Sequence[Box]) -> bool:
    return bool(_TICK.fullmatch(word.text)) and any(box.holds(word.box) for box in boxes)


def _is_before(box: Box, word: Word) -> bool:
    return box.is_level_with(word.box) and -1 < word.box.left - box.right < _REACH * word.size


def _put_on_a_line(mark: Word, runs: list[Run]) -> bool:
    """Before its label, or else next to the nearest word."""
    near = [
        (not _is_before(mark.box, word), mark.box.gap_to(word.box), number, at)
        for number, run in enumerate(runs)
        if mark.box.is_level_with(run[0].box)
        for at, word in enumerate(run)
    ]
    if not near:
        return False
    *_, number, at = min(near)
    word = runs[number][at]
    box = word.box._replace(left=mark.box.left, right=mark.box.right)
    runs[number][at] = word._replace(is_spaced=True)
    runs[number].insert(at + (word.box.x < box.x), Word(mark.text, box, word.size, word.is_bold))
    return True


def _put_between_lines(word: Word, runs: list[Run]) -> None:
    """After the words on its left, or else before the first line that is lower."""
    for at in reversed(range(len(runs))):
        if word.box.is_level_with(runs[at][0].box) and box_of(runs[at]).x < word.box.left:
            return runs.insert(at + 1, [word])
    lower = (at for at, run in enumerate(runs) if run[0].box.bottom < word.box.bottom)
    return runs.insert(next(lower, len(runs)), [word])
