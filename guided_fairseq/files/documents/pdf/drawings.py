"""Finds the straight lines and the small shapes that a PDF's page draws."""

import ctypes
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from guided_fairseq.files.documents.pdf.page import Box

_THIN = 2.5  # points; a filled shape that is no thicker is a line
_SMALLEST, _LARGEST = 2.5, 22  # points, the side of a bullet or of a tick box
_MOST_POINTS = 40_000  # on a page; more are a map's or a chart's
_DEEPEST = 8  # drawings within drawings

_Point = tuple[float, float]


class Shape(NamedTuple):
    """A square or a circle."""

    box: Box
    is_round: bool


class Drawings(NamedTuple):
    across: list[Box]
    down: list[Box]
    shapes: list[Shape]


def drawings_of(page: pypdfium2.PdfPage, turns: int) -> Drawings:
    found, left = Drawings([], [], []), _MOST_POINTS
    for path, matrix in islice(_paths(page.raw, pypdfium2.PdfMatrix(), 0), _MOST_POINTS):
        if (left := left - pdfium.FPDFPath_CountSegments(path)) < 0:
            return Drawings([], [], [])
        pdfium.FPDFPath_GetDrawMode(path, ctypes.c_int(), is_stroked := ctypes.c_int())
        for points, is_curved in _outlines(path, matrix):
            box = _around(points)
            if _is_a_shape(points, box):
                found.shapes.append(Shape(box.turned(turns), is_curved))
            sides = [box]
            if is_stroked and not (is_curved and max(box.width, box.height) < _LARGEST):
                sides = [_around(list(side)) for side in pairwise(points)]
            for side in (side.turned(turns) for side in sides):
                if min(side.width, side.height) <= _THIN < max(side.width, side.height):
                    (found.across if side.width > side.height else found.down).append(side)
    return found


def _paths(
    holder: ctypes.c_void_p, outer: pypdfium2.PdfMatrix, depth: int
) -> Iterator[tuple[ctypes.c_void_p, pypdfium2.PdfMatrix]]:
    count = pdfium.FPDFFormObj_CountObjects if depth else pdfium.FPDFPage_CountObjects
    part_at = pdfium.FPDFFormObj_GetObject if depth else pdfium.FPDFPage_GetObject
    for at in range(count(holder)):
        kind = pdfium.FPDFPageObj_GetType(part := part_at(holder, at))
        if kind in (pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_FORM):
            pdfium.FPDFPageObj_GetMatrix(part, own := pdfium.FS_MATRIX())
            matrix = pypdfium2.PdfMatrix.from_raw(own).multiply(outer)
            if kind == pdfium.FPDF_PAGEOBJ_PATH:
                yield part, matrix
            elif depth < _DEEPEST:
                yield from _paths(part, matrix, depth + 1)


def _outlines(
    path: ctypes.c_void_p, matrix: pypdfium2.PdfMatrix
) -> Iterator[tuple[list[_Point], bool]]:
    """The points of each stroke of the pen, and whether it has a curve."""
    points, is_curved = list[_Point](), False
    x, y = ctypes.c_float(), ctypes.c_float()
    for at in range(pdfium.FPDFPath_CountSegments(path)):
        kind = pdfium.FPDFPathSegment_GetType(step := pdfium.FPDFPath_GetPathSegment(path, at))
        if kind == pdfium.FPDF_SEGMENT_MOVETO and points:
            yield points, is_curved
            points, is_curved = [], False
        pdfium.FPDFPathSegment_GetPoint(step, x, y)
        points.append(matrix.on_point(x.value, y.value))
        is_curved |= kind == pdfium.FPDF_SEGMENT_BEZIERTO
    if points:
        yield points, is_curved


def _around(points: list[_Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def _is_a_shape(points: list[_Point], box: Box) -> bool:
    """It is as wide as it is high, and fills most of its box, unlike a cross or an arrow."""
    if not (_SMALLEST < box.height < _LARGEST and 0.85 < box.width / box.height < 1.18):
        return False
    area = sum(a[0] * b[1] - b[0] * a[1] for a, b in pairwise([*points, points[0]])) / 2
    return abs(area) > 0.75 * box.width * box.height
