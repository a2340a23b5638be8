"""Joins the lines of a text that were only wrapped. Headings, items and turns stay apart."""

from collections import Counter
from itertools import pairwise

import regex

from guided_fairseq.text.hyphens import Hyphenation, ends_broken
from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.typography import TICKED, UNTICKED, is_row

_CAPITAL = regex.compile(r"\p{Lu}")
_STOP = r"""[\p{Sentence_Terminal}…৷]["'”’»)\]]*"""
_STOPPED = regex.compile(rf"(?r){_STOP}$")
_STOP_WITHIN = regex.compile(rf"{_STOP} \S|[。！？]\S")
_UNFINISHED = regex.compile(r"[\p{L}\p{N},;]")
# No heading ends with one of these.
_DANGLING = regex.compile(
    r"(?r)(?<!\S)(?:an?|the|and|or|but|of|by|with|from|than|into|whose|its|their|our)$"
)
# These often end a heading or a highlight too, so they count only before a line that ends.
_LEANING = regex.compile(r"(?r)(?<!\S)(?:in|on|at|to|for|as|that|is|was|are|were)$")
_CLAUSE = regex.compile(r"(?i)\b(?:it|he|she|they|will|would|is|was|are|were|ha[sd]|have)\b")
BULLETS = "-*•◦▪●■○‣–+"
_MARKER = regex.compile(
    rf"(?P<bullet>[{BULLETS}]|#+|>+) |\(?(?P<count>\d{{1,3}}|[a-z])[.)] "
    r"|\d{1,3}(?:\.\d{1,3})*\.(?P<count>\d{1,3})\.? (?=\p{Lu})"  # a clause, but not "4.2 million"
)
_LABEL = regex.compile(r"\p{Lu}[^:!?]{0,80}: ")
# A news site's link to another story is a heading too.
_POINTER = regex.compile(r"(?i)(?:read(?: more| this)?|related|more|opinion|see also|watch): ")
_OPENING = regex.compile(r"""["“]?(\p{Lu}\p{Ll}+),? \p{Ll}""")
_ALSO_NAMES = frozenset({"may", "will"})
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}。、，！？]")
_NARROWEST, _WIDEST = 24, 135  # characters
# Text that was set in a proportional font fills its lines with varying numbers of letters.
_NEARLY_FULL = 0.85


def unwrap(text: str) -> str:
    """The text with each wrapped paragraph on one line. All other lines are left as they are."""
    raw = text.split("\n")
    if len(raw) == 1:
        return text
    lines = [line.strip() for line in raw]
    layout, hyphenation = _Layout(lines), Hyphenation(lines)
    pieces, was_joined = [], False
    for own, line, following in zip(raw, lines, [*lines[1:], ""], strict=True):
        own = own.lstrip() if was_joined else own
        if was_joined := layout.goes_on(line, following):
            is_unspaced = _UNSPACED.match(line[-1]) and _UNSPACED.match(following)
            pieces.append(line if is_unspaced else _end_of(own.rstrip(), following, hyphenation))
        else:
            pieces.append(f"{own}\n")
    return "".join(pieces)[:-1]


def _end_of(line: str, following: str, hyphenation: Hyphenation) -> str:
    is_dash = line.endswith(("--", "—")) and not line.rstrip("-—").endswith(" ")
    return line if is_dash else hyphenation.end_of(line, following)


class _Layout:
    def __init__(self, lines: list[str]) -> None:
        self._is_cased = any(map(_CAPITAL.search, lines))
        self._starts = Counter(filter(None, map(_start, lines)))
        # Empty lines part the paragraphs, and so the headings too.
        self._has_gaps = lines.count("") > max(3, len(lines) / 10)
        self._has_turns = 4 * sum(n for n in self._starts.values() if n > 1) > len(lines)
        self._width, self._is_exact = self._find_width([p for p in pairwise(lines) if all(p)])

    def goes_on(self, line: str, following: str) -> bool:
        if not (line and following) or line.startswith("# "):
            return False
        if following[0] in (TICKED, UNTICKED) or (is_row(line) and is_row(following)):
            return False
        is_full = bool(self._width) and self._width < _with_next_word(line, following)
        is_full &= len(line) <= self._width / _NEARLY_FULL or " " not in line
        if self._starts_an_item(following, is_full):
            return False
        if self._breaks_off(line, following):
            return True
        may_be_a_heading = line[-1].isalnum() or line[-1] == ")"
        if (
            may_be_a_heading
            and not self._has_gaps
            and (_opens_a_sentence(following) or _POINTER.match(line))
        ):
            return False
        if is_full or self._is_exact or _STOPPED.match(line):
            return is_full
        if _NEARLY_FULL * self._width < len(line) <= self._width:
            return True
        leans = _LEANING.match(line) or (following[0].isdigit() and _CLAUSE.search(line))
        ends = _STOPPED.match(following) or _STOP_WITHIN.search(following) or ends_broken(following)
        return bool(self._is_cased and line[-1].islower() and leans and ends)

    def _breaks_off(self, line: str, following: str) -> bool:
        """Whatever the width, this line cannot be the end of anything."""
        if following[0].islower():
            is_open = _UNFINISHED.match(line[-1]) if self._is_cased else line[-1] == ","
            return bool(is_open or ends_broken(line))
        return bool(self._is_cased and _DANGLING.match(line))

    def _starts_an_item(self, line: str, is_after_full: bool) -> bool:
        """A dash or a number can also land at the start of a line by chance."""
        start = _start(line)
        if isinstance(start, int):
            has_company = self._starts[start - 1] or self._starts[start + 1]
        else:
            has_company = bool(start and self._starts[start] > 1)
        looks_so = _MARKER.match(line) or (start and self._has_turns)
        return bool(has_company or (looks_so and not (is_after_full or line[0].islower())))

    def _find_width(self, pairs: list[tuple[str, str]]) -> tuple[int, bool]:
        """The column at which the text was wrapped, or 0, and whether it was kept to the letter."""
        sure = [pair for pair in pairs if self._breaks_off(*pair)]
        if not self._is_cased:  # then no letter shows it, but sentences end within the lines
            has_stops = any(_STOP_WITHIN.search(line) for pair in pairs for line in pair)
            sure = [pair for pair in pairs if has_stops and not _STOPPED.match(pair[0])]
        sizes = sorted(len(line) for line, _ in sure)
        if len(sizes) < (1 if self._is_cased else 2):
            return 0, False
        width = sizes[-1 - len(sizes) // 50]
        full = sum(_with_next_word(*pair) > _NEARLY_FULL * width for pair in sure)
        longer = sum(len(line) > width / _NEARLY_FULL and " " in line for line, _ in pairs)
        if not (_NARROWEST <= width <= _WIDEST and full >= 0.7 * len(sure) > 2 * longer):
            return 0, False
        widest = max(len(line) for line, _ in pairs if len(line) <= width / _NEARLY_FULL)
        if sum(_with_next_word(*pair) > widest for pair in sure) >= max(3, 0.9 * len(sure)):
            return widest, True
        return width, False


def _opens_a_sentence(line: str) -> bool:
    """As "The vote" does, and "The Hague" may not."""
    first = match[1].lower() if (match := _OPENING.match(line)) else ""
    return first in stop_words("en") and first not in _ALSO_NAMES


def _with_next_word(line: str, following: str) -> int:
    if _UNSPACED.match(following):
        return len(line) + 2
    return len(line) + 1 + len(following.split(maxsplit=1)[0])


def _start(line: str) -> str | int | None:
    """A line's bullet, its speaker, or its place in a numbered or lettered list."""
    if marker := _MARKER.match(line):
        count = marker["count"]
        return marker["bullet"] or (int(count) if count.isdecimal() else 1000 + ord(count))
    return label[0] if (label := _LABEL.match(line)) else None
