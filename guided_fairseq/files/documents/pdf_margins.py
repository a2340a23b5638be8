"""Drops a PDF's running headers, footers and page numbers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import regex

from guided_fairseq.files.documents.pdf_layout import Line, Page, body_size

_MARGIN = 0.2  # of the page's height
_MOST_LINES = 3
_APART = 1.7  # the distance to the body's first line, in sizes of type
_LARGER = 1.15
_NEARBY_PAGES = 4  # a chapter has its own header, and left pages may differ from right ones
_NUMBER = regex.compile(r"\d{1,6}")
_PAGE_NUMBER = regex.compile(
    r"(?i)[-–—\[( ]*(?:page |p\. ?|seite |পৃষ্ঠা )?(?:\d{1,4}|(?-i:[ivx]{1,6}))"
    r"(?: ?(?:of|/|von) ?\d{1,4})?[-–—\]) ]*"
)
_NUMBERED_HEADER = regex.compile(r"\d{1,4} .*[^.]|.*[^.] \d{1,4}")


def without_margins(pages: Sequence[Page]) -> list[Page]:
    body = body_size(pages)
    outer = [list(_in_the_margins(page)) for page in pages]
    found_on: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for number, lines in enumerate(outer):
        for line, is_top in lines:
            for key in _keys(line, number):
                found_on[key, is_top].append(number)
    seen = {key: set(numbers) for key, numbers in found_on.items()}

    def is_running(line: Line, is_top: bool, number: int) -> bool:
        # A year or a total is no page's number, unless those nearby count along with it.
        is_large = len(pages) > 1 and line.text.isdecimal() and len(line.text) > 2
        if _PAGE_NUMBER.fullmatch(line.text) and not is_large:
            return True
        near = set(range(number - _NEARBY_PAGES, number + _NEARBY_PAGES + 1)) - {number}
        # A heading, or the head of a table, unless it comes again word for word.
        if line.size > _LARGER * body or (
            is_top and line.has_cells and not _NUMBER.search(line.text)
        ):
            return (
                not near.isdisjoint(seen[line.text, is_top])
                and min(seen[line.text, is_top]) < number
            )
        if any(not near.isdisjoint(seen[key, is_top]) for key in _keys(line, number)):
            return True
        is_short = len(pages) <= 2  # and so has nothing to compare with
        return (
            is_short
            and is_top
            and line.size < body - 0.5
            and bool(_NUMBERED_HEADER.fullmatch(line.text))
        )

    kept = []
    for number, (page, lines) in enumerate(zip(pages, outer, strict=True)):
        running = {line for line, is_top in lines if is_running(line, is_top, number)}
        kept.append(page._replace(lines=[line for line in page.lines if line not in running]))
    return kept if any(page.lines for page in kept) else list(pages)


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
            if abs(line.bottom - edge) > reach:
                break
            inner = inward[count : count + 1]
            gap = abs(line.bottom - inner[0].bottom) if inner else reach
            if gap > _APART * line.size or (_PAGE_NUMBER.fullmatch(line.text) and count == 1):
                apart = count
        yield from ((line, is_top) for line in inward[: min(apart, _MOST_LINES)])
