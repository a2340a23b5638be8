"""Reads the words in a picture of a page, with RapidOCR from the `ocr` extra."""

import math
import statistics
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from itertools import groupby, product
from typing import Any, NamedTuple

import numpy as np
from rapidocr import RapidOCR
from rapidocr.utils.process_img import get_rotate_crop_image

from guided_fairseq.files.documents.pdf.page import Box, Run, Word

# These come in RapidOCR's wheel. Given no paths, it would download any that were missing.
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}
_SURE = 0.85  # a page's mean confidence; it is lower upside down, or in a script that is not known
_DOUBTFUL = 0.5
_LONG = 15  # characters; the box of a shorter piece does not show its slope
_GUTTER = 0.55  # heights of a line's box
_PROSE = 5  # words in a line
_COLUMN = 4  # lines of prose on each side of a gutter


class _Found(NamedTuple):
    text: str
    corners: np.ndarray  # (4, 2) in pixels, clockwise from the upper left
    score: float


def runs_in(picture: np.ndarray, scale: float) -> tuple[list[Run], float]:
    """The words, if it can be read, and the upright page's height. A point has `scale` pixels."""
    found = _found_in(picture)
    is_sideways = 2 * sum(len(e.text) for e in found if _is_tall(e)) > sum(
        len(e.text) for e in found
    )
    for turns in (1, 3) if is_sideways else (0, 2):
        found = _found_in(np.rot90(picture, turns)) if turns and found else found
        # Text that is upside down gives few letters, so each piece counts by its width.
        widths = [np.ptp(each.corners[:, 0]) + 1 for each in found]
        if found and np.average([each.score for each in found], weights=widths) > _SURE:
            sure = [each for each in found if each.score > _DOUBTFUL and each.text.strip()]
            height = picture.shape[turns % 2]
            return _in_order(_straightened(sure, scale, height)), height / scale
    return [], 0


@cache
def _engine() -> Callable[..., Any]:
    folder = files("rapidocr") / "models"
    paths = {f"{part}.model_path": str(folder / name) for part, name in _MODELS.items()}
    quiet = {"Global.log_level": "critical", "Global.text_score": 0.0, "Global.use_cls": False}
    return RapidOCR(params=paths | quiet)


def _found_in(picture: np.ndarray) -> list[_Found]:
    read = _engine()(picture := np.ascontiguousarray(picture), use_det=True)
    found = map(_Found, read.txts, read.boxes, read.scores) if read.txts else ()
    return [part for each in found for part in _parted(each, picture)]


def _parted(found: _Found, picture: np.ndarray) -> list[_Found]:
    """It reads on over a narrow gutter, so a long line is read again on each side of a wide gap."""
    if len(found.text.split()) <= _PROSE or _is_tall(found):
        return [found]
    strip = get_rotate_crop_image(picture, found.corners.astype(np.float32))
    height, width = strip.shape[:2]
    darkest = strip[height // 4 : -height // 4].min(axis=(0, 2))
    inked = np.flatnonzero(darkest < (int(darkest.min()) + int(darkest.max())) / 2)
    gaps = np.diff(inked) * (inked[:-1] > 2 * height) * (inked[1:] < width - height)
    # The spaces of a justified line can be wide too, but they are all alike.
    if gaps.size < 3 or gaps.max() < max(_GUTTER * height, 1.2 * np.sort(gaps)[-3]):
        return [found]
    start, end = inked[gaps.argmax() :][:2] + np.array([1, -1]) * (height // 4)
    a, b, c, d = found.corners
    parts = []
    for left, right in ((0, start), (end, width)):
        read = _engine()(np.ascontiguousarray(strip[:, left:right]), use_det=False)
        tops, feet = ([p + (q - p) * x / width for x in (left, right)] for p, q in ((a, b), (d, c)))
        parts.append(_Found(read.txts[0], np.array([*tops, *feet[::-1]]), read.scores[0]))
    return parts


def _is_tall(found: _Found) -> bool:
    width, height = np.ptp(found.corners, axis=0)
    return bool(height > 1.5 * width)


def _straightened(found: list[_Found], scale: float, height: int) -> list[Word]:
    """A sheet is seldom quite straight on the glass. Each piece of a line counts as one word."""
    tops = [each.corners[1] - each.corners[0] for each in found if len(each.text) > _LONG]
    angle = statistics.median([math.atan2(y, x) for x, y in tops] or [0])
    cos, sin = math.cos(angle), math.sin(angle)
    places = [each.corners @ [[cos, sin], [sin, -cos]] + [0, height] for each in found]
    boxes = [Box(*(each.min(axis=0) / scale), *(each.max(axis=0) / scale)) for each in places]
    usual = statistics.median(box.height for box in boxes)
    words = []
    for each, box in zip(found, boxes, strict=True):
        # A box has a margin, and its height varies with the letters that are in it.
        size = 0.75 * (box.height if box.height > 1.4 * usual else usual)
        tight = Box(box.left + size / 6, box.y - size / 2, box.right - size / 6, box.y + size / 2)
        words.append(Word(each.text.strip(), tight, size))
    return words


def _in_order(words: list[Word]) -> list[Run]:
    """Line by line, and each column of prose before the next."""
    if len(gutters := _gutters(words)) < _COLUMN:
        return _lines(words)
    x, runs = statistics.median_low(gutters), list[Run]()

    def crosses(line: Run) -> bool:
        return any(word.box.left + word.size < x < word.box.right - word.size for word in line)

    for is_across, lines in groupby(_lines(words), crosses):
        part = [word for line in lines for word in line]
        left, right = [w for w in part if w.box.x < x], [w for w in part if w.box.x >= x]
        is_parted = not is_across and left and right and _gutters(part)
        runs += _in_order(left) + _in_order(right) if is_parted else _lines(part)
    return runs


def _lines(words: list[Word]) -> list[Run]:
    lines: list[Run] = []
    for word in sorted(words, key=lambda word: -word.box.y):
        if not lines or not lines[-1][0].box.is_level_with(word.box):
            lines.append([])
        lines[-1].append(word)
    return [sorted(line, key=lambda word: word.box.left) for line in lines]


def _gutters(words: list[Word]) -> list[float]:
    """Where two pieces of prose stand side by side. Their lines need not be level."""
    prose = [word for word in words if len(word.text.split()) >= _PROSE]
    return [
        (a.box.right + b.box.left) / 2
        for a, b in product(prose, prose)
        if abs(a.box.y - b.box.y) < a.size and -a.size < b.box.left - a.box.right < 8 * a.size
    ]
