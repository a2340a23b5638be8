"""Word's automatic numbers, which a file stores only as rules for counting."""

from collections import defaultdict
from typing import NamedTuple

import regex

from guided_fairseq.files.documents.counting import counted
from guided_fairseq.files.documents.word_boxes import box_in_font
from guided_fairseq.files.documents.word_styles import (
    Element,
    Styles,
    attribute,
    child,
    is_on,
    value,
)

LEVELS = 9
_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_PLACE = regex.compile(r"%([1-9])")
_LONGEST_PATTERN = 200  # characters


class Item(NamedTuple):
    mark: str  # such as "4.2" or "(a)". A bullet is "", unless it is a tick box
    depth: int  # from 1


class _List(NamedTuple):
    shared_id: str | None  # lists with the same one count on from each other
    levels: dict[int, Element]
    restarts: dict[int, int]  # the number at which a level starts, the first time it is used


class Numbering:
    def __init__(self, root: Element | None, styles: Styles) -> None:
        self._styles = styles
        self._counts = defaultdict[str | None, dict[int, int]](dict)
        definitions = _by_id(root, "abstractNum", "abstractNumId")
        lists = _by_id(root, "num", "numId")
        self._lists = {}
        for list_id, own in lists.items():
            shared_id = value(own, "abstractNumId")
            if style := styles.chain(value(definitions.get(shared_id), "numStyleLink")):
                shared_id = value(lists.get(value(style[0], "pPr/numPr/numId")), "abstractNumId")
            self._lists[list_id] = _list(own, shared_id, definitions.get(shared_id))

    def next_item(self, paragraph: Element) -> Item | None:
        """It is to be called once for each paragraph, in their order."""
        own = self._lists.get(self._styles.of_paragraph(paragraph, "numPr/numId"))
        if own is None or (at := self._level_of(paragraph, own)) not in own.levels:
            return None
        level, counts = own.levels[at], self._counts[own.shared_id]
        for outer in range(at):
            counts.setdefault(outer, _start(own.levels.get(outer)))
        counts[at] = own.restarts.pop(at, counts[at] + 1 if at in counts else _start(level))
        for inner in range(at + 1, LEVELS):
            if at < int(value(own.levels.get(inner), "lvlRestart") or inner):
                counts.pop(inner, None)
        pattern = (value(level, "lvlText") or "")[:_LONGEST_PATTERN]
        if value(level, "numFmt") == "bullet":
            font = value(level, "rPr/rFonts", "ascii") or ""
            return Item(box_in_font(pattern, font, is_bullet=True) or "", at + 1)

        def number(place: regex.Match) -> str:
            shown = own.levels.get(int(place[1]) - 1)
            style = "decimal" if is_on(child(level, "isLgl")) else _style(shown)
            return _written(counts.get(int(place[1]) - 1, _start(shown)), style)

        return Item(_PLACE.sub(number, pattern).strip(), at + 1)

    def _level_of(self, paragraph: Element, own: _List) -> int:
        """A level may name its paragraph style, and the style then need not name its level."""
        if given := value(paragraph, "pPr/numPr/ilvl"):
            return int(given)
        linked = {value(level, "pStyle"): at for at, level in own.levels.items()}
        for style in self._styles.chain(value(paragraph, "pPr/pStyle")):
            if (style_id := attribute(style, "styleId")) in linked:
                return linked[style_id]
            if given := value(style, "pPr/numPr/ilvl"):
                return int(given)
        return 0


def _by_id(root: Element | None, tag: str, name: str) -> dict[str | None, Element]:
    return {} if root is None else {attribute(e, name): e for e in root.iterfind(f"{{*}}{tag}")}


def _list(own: Element, shared_id: str | None, definition: Element | None) -> _List:
    levels = {int(at or 0): level for at, level in _by_id(definition, "lvl", "ilvl").items()}
    restarts = {}
    for at, change in _by_id(own, "lvlOverride", "ilvl").items():
        if (level := child(change, "lvl")) is not None:
            levels[int(at or 0)] = level
        if start := value(change, "startOverride"):
            restarts[int(at or 0)] = int(start)
    return _List(shared_id, {at: levels[at] for at in range(LEVELS) if at in levels}, restarts)


def _start(level: Element | None) -> int:
    return 1 if level is None else int(value(level, "start") or 0)


def _style(level: Element | None) -> str | None:
    """Word 2010 and later wrap some in an element that gives a choice of two."""
    return None if level is None else attribute(level.find(".//{*}numFmt"))


def _written(number: int, style: str | None) -> str:
    if style == "none":
        return ""
    if style == "decimalZero":
        return f"{number:02}"
    if style == "ordinal":
        endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
        return f"{number}{endings.get(number % 10, 'th')}"
    return counted(number, _STYLES.get(style or "", "1"))
