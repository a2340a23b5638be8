"""Drops a PDF's running headers, footers and page numbers."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from guided_fairseq.files.documents.pdf.layout import body_size
from guided_fairseq.files.documents.pdf.page import Line, Page

_MARGIN = 0.2  # of the page's height
_EDGE = 0.07  # of the page's height; hardly any body reaches so far
_SAME_PLACE = 0.01  # of the page's height
_MOST_LINES = 3
_APART = 1.7  # the distance to the body's first line, in sizes of type
_FAR_APART = 2.4
_LARGER = 1.15
_NEARBY_PAGES = 4  # a chapter has its own header, and left pages may differ from right ones
_NUMBER = regex.compile(r"\d{1,6}")
_PAGE_NUMBER = regex.compile(
    r"(?i)[-–—\[( ]*(?:page |p\. ?|seite |পৃষ্ঠা )?(?:\d{1,4}|(?-i:[ivx]{1,6}))"
    r"(?: ?(?:of|/|von) ?\d{1,4})?[-–—\]) ]*"
)
_SENTENCE = regex.compile(r"(?:.* )?(?:\p{Ll}{2,}|\p{Lo}+|\d+)\p{Sentence_Terminal}")
_NUMBERED_HEADER = regex.compile(r"\d{1,4} .*[^.]|.*[^.] \d{1,4}")


def without_margins(pages: Sequence[Page]) -> list[Page]:
    body = body_size(pages)
    outer = [list(_in_the_margins(page)) for page in pages]
    depths: dict[tuple[str, bool], dict[int, float]] = defaultdict(dict)  # by page
    for number, lines in enumerate(outer):
        for line, is_top in lines:
            for key in _keys(line, number):
                depths[key, is_top][number] = _depth(line, pages[number], is_top)

    def is_running(line: Line, is_top: bool, number: int) -> bool:
        # A year or a total is no page's number, unless those nearby count along with it.
        is_large = len(pages) > 1 and line.text.isdecimal() and len(line.text) > 2
        if _PAGE_NUMBER.fullmatch(line.text) and not is_large:
            return True
        depth = _depth(line, pages[number], is_top)
        again = {
            (key, other)
            for key in _keys(line, number)
            for other in range(number - _NEARBY_PAGES, number + _NEARBY_PAGES + 1)
            if other != number and abs(depths[key, is_top].get(other, 9) - depth) < _SAME_PLACE
        }
        if line.size > _LARGER * body:  # a heading, unless it comes again word for word
            is_repeated = any(key == line.text and other < number for key, other in again)
            return is_repeated and (depth < _EDGE or not _SENTENCE.fullmatch(line.text))
        if again:
            counts_pages = any(key != line.text for key, _ in again)
            is_small = line.size < body - 0.5
            return is_small or not _is_of_the_body(line, pages[number], is_top, counts_pages)
        is_short = len(pages) <= 2  # and so has nothing to compare with
        return (
            is_short
            and is_top
            and line.size < body - 0.5
            and bool(_NUMBERED_HEADER.fullmatch(line.text))
        )

    kept = []
    for number, (page, lines) in enumerate(zip(pages, outer, strict=True)):
        running = [line for line, is_top in lines if is_running(line, is_top, number)]
        kept.append(page._replace(lines=[line for line in page.lines if line not in running]))
    return kept if any(page.lines for page in kept) else list(pages)


def _depth(line: Line, page: Page, is_top: bool) -> float:
    """How far it is from the edge, as a share of the page's height."""
    return abs(line.bottom - (page.top if is_top else page.bottom)) / (page.top - page.bottom or 1)


def _is_of_the_body(line: Line, page: Page, is_top: bool, counts_pages: bool) -> bool:
    """Forms and reports say the same thing in the same place on page after page."""
    is_at_the_edge = _depth(line, page, is_top) < _EDGE
    if _SENTENCE.fullmatch(line.text) and not is_at_the_edge:
        return True
    if counts_pages:
        return False
    levels = sorted({round(each.bottom) for each in page.lines}, reverse=is_top)
    steps = [abs(a - b) for a, b in pairwise(levels)]
    at = levels.index(round(line.bottom))
    # A header may have several lines, so the widest gap nearby is the one that parts it.
    gap = max(steps[at:_MOST_LINES], default=_FAR_APART * line.size + 1)
    usual = min(statistics.median_low(steps), 3 * line.size) if len(steps) > _MOST_LINES else 0
    return gap < max(1.25 * usual, (_APART if is_at_the_edge else _FAR_APART) * line.size)


def _is_in_a_table(line: Line, inner: Line | None) -> bool:
    if not line.row:
        return False
    if not (inner and inner.row):
        return line.row.grid is not None and line.row.grid.height > 4 * line.size
    a, b = line.row.box, inner.row.box
    return max(a.bottom - b.top, b.bottom - a.top) < 1.5 * line.size


def _keys(line: Line, page: int) -> set[str]:
    """The text, and the text with each number in turn taken for a count of pages."""
    return {line.text} | {
        f"{line.text[: found.start()]}\0{int(found[0]) - page}\0{line.text[found.end() :]}"
        for found in _NUMBER.finditer(line.text[:200])
    }


def _in_the_margins(page: Page) -> Iterator[tuple[Line, bool]]:
    """The lines at each end that a gap parts from the rest, and whether they are at the top."""
    reach = _MARGIN * (page.top - page.bottom)
    for is_top, edge in ((True, page.top), (False, page.bottom)):
        inward = sorted(page.lines, key=lambda line: line.bottom, reverse=is_top)
        apart = 0
        for count, line in enumerate(inward[: 2 * _MOST_LINES], 1):
            inner = inward[count] if count < len(inward) else None
            if abs(line.bottom - edge) > reach or _is_in_a_table(line, inner):
                break
            gap = abs(line.bottom - inner.bottom) if inner else reach
            if gap > _APART * line.size or (_PAGE_NUMBER.fullmatch(line.text) and count == 1):
                apart = count
        yield from ((line, is_top) for line in inward[: min(apart, _MOST_LINES)])
