"""Reads the rows of tables that have lines around their cells."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, product

import regex

from guided_fairseq.files.documents.pdf.drawings import Drawings
from guided_fairseq.files.documents.pdf.page import Box, Row, Run, Word, cell_of, text_of

AMOUNT = regex.compile(r"(?:[A-Z]{3} )?[-−+(<>~±\p{Sc} ]*\d[\d\p{No}.,'’ ]*[%)\p{Sc}kmMK]{0,2}")
TALLEST_CELL = 20  # lines; a frame around more is a page's layout
_NEAR = 3.5  # points; lines that are closer are one
_MOST_RULES = 400  # each way; more are a chart's

_Place = tuple[int, int]  # a row from the top, and a column


def whole_rules(drawings: Drawings) -> Drawings:
    """Many programs draw each side of each cell by itself."""
    down = _joined([rule.turned(1) for rule in drawings.down])
    return Drawings(_joined(drawings.across), [rule.turned(3) for rule in down], drawings.shapes)


def _joined(rules: list[Box]) -> list[Box]:
    levels: list[list[Box]] = []
    for rule in sorted(rules, key=lambda rule: rule.y):
        if not levels or rule.y - levels[-1][0].y > _NEAR:
            levels.append([])
        levels[-1].append(rule)
    joined: list[Box] = []
    for level in levels:
        y = (level[0].y + level[-1].y) / 2
        for at, rule in enumerate(sorted(level)):
            if at and rule.left - joined[-1].right < _NEAR:
                joined[-1] = joined[-1]._replace(right=max(rule.right, joined[-1].right))
            else:
                joined.append(Box(rule.left, y, rule.right, y))
    return joined


def with_grids(runs: list[Run], rules: Drawings) -> list[Run | Row]:
    """A table's rows take the place of the first of its words."""
    parts: list[Run | Row] = list(runs)
    for grid in _grids(rules):
        within = [
            (at, inside)
            for at, part in enumerate(parts)
            if isinstance(part, list) and (inside := [w for w in part if grid.box.holds(w.box)])
        ]
        if rows := grid.rows([inside for _, inside in within]):
            for at, _ in reversed(within):
                outside = [
                    w for w in parts[at] if isinstance(w, Word) and not grid.box.holds(w.box)
                ]
                parts[at : at + 1] = [outside] if outside else []
            parts[within[0][0] : within[0][0]] = rows
    return parts


def _grids(rules: Drawings) -> list["_Grid"]:
    """Each is made of lines that cross. The smallest come first, since a frame may hold a table."""
    if max(len(rules.across), len(rules.down)) > _MOST_RULES:
        return []
    groups: list[tuple[set[Box], set[Box]]] = []
    for upright in rules.down:
        across, down = {rule for rule in rules.across if _meet(rule, upright)}, {upright}
        for group in [group for group in groups if not across.isdisjoint(group[0])]:
            groups.remove(group)
            across, down = across | group[0], down | group[1]
        groups.append((across, down))
    grids = [_Grid(list(across), list(down)) for across, down in groups if across]
    return sorted(grids, key=lambda grid: (grid.box.width * grid.box.height, grid.box))


def _meet(across: Box, down: Box) -> bool:
    return (
        across.left - _NEAR < down.x < across.right + _NEAR
        and down.bottom - _NEAR < across.y < down.top + _NEAR
    )


def _distinct(places: list[float]) -> list[float]:
    ordered = sorted(places)
    return ordered[:1] + [b for a, b in pairwise(ordered) if b - a > _NEAR]


class _Grid:
    def __init__(self, across: list[Box], down: list[Box]) -> None:
        self.box = box = Box.around([*across, *down])  # its outer sides may be left open
        self._across, self._down = across, down
        self._xs = _distinct([box.left, box.right, *(rule.x for rule in down)])
        self._depths = _distinct([-box.top, -box.bottom, *(-rule.y for rule in across)])

    def rows(self, runs: list[Run]) -> list[Row]:
        """There are none if these lines are not what parts the cells."""
        if len(self._xs) < 3 or len(self._depths) < 2 or not runs:
            return []
        firsts, lines = (
            self._merged(self._without_walls(runs)),
            defaultdict[_Place, list[Run]](list),
        )
        for run in runs:
            for first, words in groupby(run, lambda word: firsts[self._place(word.box)]):
                lines[first].append(list(words))
        if not self._are_cells(lines):
            return []
        boxes: dict[_Place, Box] = {}
        for place, first in firsts.items():
            boxes[first] = Box.around([self._box(place), boxes.get(first, self._box(place))])
        cells = {first: cell_of(own, boxes[first]) for first, own in lines.items()}
        rows, columns = [], range(len(self._xs) - 1)
        for row in range(len(self._depths) - 1):
            filled = [f for f in dict.fromkeys(firsts[row, at] for at in columns) if f in cells]
            if any(first[0] == row for first in filled):
                box = Box.around([self._box((row, 0)), self._box((row, columns[-1]))])
                rows.append(Row([cells[first] for first in filled], box, runs[0][0].size, self.box))
        is_a_table = 2 * sum(len(row.cells) > 1 for row in rows) >= len(rows)
        return rows if is_a_table else []

    def _place(self, box: Box) -> _Place:
        row = bisect(self._depths, -box.y, 1, len(self._depths) - 1)
        return row - 1, bisect(self._xs, box.x, 1, len(self._xs) - 1) - 1

    def _box(self, place: _Place) -> Box:
        """It is a little narrower than the cell, so that it touches no other."""
        (top, bottom), (left, right) = self._depths[place[0] :][:2], self._xs[place[1] :][:2]
        return Box(left + 1, -bottom, right - 1, -top)

    def _without_walls(self, runs: list[Run]) -> set[int]:
        """The rows in which only gaps part the cells, as in a style that rules every other row."""
        gaps = (
            (self._place(a.box), self._place(b.box))
            for run in runs
            for a, b in pairwise(run)
            if a.box.gap_to(b.box) > a.box.height
            and not any(a.box.x < r.x < b.box.x and r.bottom < a.box.y < r.top for r in self._down)
        )
        return {a[0] for a, b in gaps if a[1] != b[1]}

    def _merged(self, unwalled: set[int]) -> dict[_Place, _Place]:
        """For each place, the first of those that no line parts it from."""
        firsts: dict[_Place, _Place] = {}
        walls = [[r for r in self._down if abs(r.x - x) <= _NEAR] for x in self._xs]
        roofs = [[r for r in self._across if abs(r.y + at) <= _NEAR] for at in self._depths]
        for row, column in product(range(len(self._depths) - 1), range(len(self._xs) - 1)):
            box, first = self._box((row, column)), (row, column)
            is_walled = row in unwalled or any(r.bottom < box.y < r.top for r in walls[column])
            if column and not is_walled:
                first = firsts[row, column - 1]
            elif row and not any(rule.left < box.x < rule.right for rule in roofs[row]):
                first = firsts[row - 1, column]
            firsts[row, column] = first
        return firsts

    def _are_cells(self, lines: dict[_Place, list[Run]]) -> bool:
        """Some tables have lines between only a few of their rows or columns."""
        if any(len(own) > TALLEST_CELL for own in lines.values()):
            return False
        if 4 * sum(any(map(_has_columns, own)) for own in lines.values()) > len(lines):
            return False
        bands = [list(band) for _, band in groupby(sorted(lines), lambda place: place[0])]
        return not any(
            sum(_are_rows([lines[place] for place in band], len(bands))) > 1 for band in bands
        )


def _has_columns(run: Run) -> bool:
    return any(
        a.box.gap_to(b.box) > 1.5 * a.box.height and len(a.text) > 1 and len(b.text) > 1
        for a, b in pairwise(run)
    )


def _are_rows(cells: Sequence[list[Run]], bands: int) -> Iterator[bool]:
    """For each cell, whether its lines look like values of their own."""
    for lines in cells:
        texts = [text_of(line) for line in lines]
        is_a_list = bands <= 3 and len(texts) > 2 and not any(text[0].islower() for text in texts)
        yield is_a_list or (len(texts) > 1 and all(map(AMOUNT.fullmatch, texts)))
