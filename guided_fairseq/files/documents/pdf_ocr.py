"""Reads the words in a picture of a page, with RapidOCR from the `ocr` extra."""

import math
import statistics
from functools import cache
from importlib.resources import files
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from rapidocr import RapidOCR

from guided_fairseq.files.documents.pdf_page import Box, Run, Word

# These come in RapidOCR's wheel. Given no paths, it would download any that were missing.
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}
_SURE = 0.85  # a page's mean confidence; it is lower upside down, or in a script that is not known
_DOUBTFUL = 0.5
_LONG = 15  # characters; the box of a shorter piece does not show its slope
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
def _engine() -> RapidOCR:
    folder = files("rapidocr") / "models"
    paths = {f"{part}.model_path": str(folder / name) for part, name in _MODELS.items()}
    quiet = {"Global.log_level": "critical", "Global.text_score": 0.0, "Global.use_cls": False}
    return RapidOCR(params=paths | quiet)


def _found_in(picture: np.ndarray) -> list[_Found]:
    read = _engine()(np.ascontiguousarray(picture))
    return list(map(_Found, read.txts, read.boxes, read.scores)) if read.txts else []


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
    lines = _lines(words)
    if len(gutters := _gutters(lines)) < _COLUMN:
        return lines
    x, runs = statistics.median_low(gutters), list[Run]()
    for crosses, group in groupby(
        lines, lambda line: any(w.box.left < x < w.box.right for w in line)
    ):
        part = list(group)
        if crosses or len(_gutters(part)) < 2:
            runs += part
        else:
            runs += _in_order([word for line in part for word in line if word.box.x < x])
            runs += _in_order([word for line in part for word in line if word.box.x >= x])
    return runs


def _lines(words: list[Word]) -> list[Run]:
    lines: list[Run] = []
    for word in sorted(words, key=lambda word: -word.box.y):
        if not lines or not lines[-1][0].box.is_level_with(word.box):
            lines.append([])
        lines[-1].append(word)
    return [sorted(line, key=lambda word: word.box.left) for line in lines]


def _gutters(lines: list[Run]) -> list[float]:
    """Where two pieces of prose stand side by side."""
    return [
        max((a.box.right + b.box.left) / 2, b.box.left - b.size)
        for line in lines
        for a, b in pairwise(line)
        if min(len(a.text.split()), len(b.text.split())) >= _PROSE and a.box.gap_to(b.box) > 0
    ]
