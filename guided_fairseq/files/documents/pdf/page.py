"""The parts of a PDF's page. Places are in points, from its lower left corner."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        return cls(min(lefts), min(bottoms), max(rights), max(tops))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.bottom + self.top) / 2

    def turned(self, turns: int) -> "Box":
        """Clockwise, by quarters."""
        if not turns:
            return self
        return Box(self.bottom, -self.right, self.top, -self.left).turned(turns - 1)

    def gap_to(self, other: "Box") -> float:
        """From side to side. It is negative where one stands over the other."""
        return max(other.left - self.right, self.left - other.right)

    def is_level_with(self, other: "Box") -> bool:
        return other.bottom < self.y < other.top or self.bottom < other.y < self.top

    def holds(self, other: "Box") -> bool:
        """Its middle, at least."""
        return self.left < other.x < self.right and self.bottom < other.y < self.top


class Word(NamedTuple):
    text: str
    box: Box
    size: float
    is_bold: bool = False
    is_spaced: bool = True  # from the word before


Run = list[Word]  # words that are drawn one after another on one line, in reading order


class Cell(NamedTuple):
    lines: tuple[str, ...]
    box: Box
    is_bold: bool

    @property
    def text(self) -> str:
        return " ".join(self.lines)


class Row(NamedTuple):
    """Filled cells side by side. Without a grid, only its neighbours show that it is a table's."""

    cells: Sequence[Cell]  # from left to right
    box: Box
    size: float
    grid: Box | None = None  # of a table that has lines around its cells
    as_prose: Sequence["Line"] = ()  # how it reads if it is in no table
    is_clear: bool = True  # that its gaps are wider than those of a stretched line
    rule_above: Sequence[Box] = ()  # the parts of a line that is drawn over it


class Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    size: float
    is_bold: bool = False
    row: Row | None = None


class Page(NamedTuple):
    lines: list[Line]  # in the order in which the file draws them
    bottom: float
    top: float


def text_of(words: Iterable[Word]) -> str:
    return "".join(" " * word.is_spaced + word.text for word in words).strip()


def box_of(words: Iterable[Word]) -> Box:
    return Box.around(word.box for word in words)


def line_of(words: Sequence[Word]) -> Line:
    usual, box = sorted(words, key=lambda word: word.box.height)[len(words) // 2], box_of(words)
    is_bold = all(word.is_bold for word in words)
    return Line(text_of(words), box.left, box.right, usual.box.bottom, usual.size, is_bold)


def cell_of(lines: Sequence[Run], box: Box | None = None) -> Cell:
    words = [word for line in lines for word in line]
    return Cell(tuple(map(text_of, lines)), box or box_of(words), words[0].is_bold)
