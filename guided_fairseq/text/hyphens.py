"""Tells a hyphen that only broke a word at the end of a line from one that belongs to it."""

from collections.abc import Iterable
from functools import cached_property

import regex

from guided_fairseq.text.inflections import is_english
from guided_fairseq.text.stopwords import stop_words

# The second is a soft hyphen, which is never part of a word.
HYPHENS = "-\u00ad\u2010"
_ENDS_BROKEN = regex.compile(rf"(?r)(?P<half>[\p{{L}}\p{{M}}\p{{N}}]{{1,40}})[{HYPHENS}]$")
_FIRST_HALF = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_CONJUNCTION = regex.compile("(?:and|or|und|oder) ")  # as in "pre- and post-war"
# The dictionary has "wellknown" and "longterm" too.
_COMPOUND = regex.compile("(?i)(?:well|self)-.{3,}|.{3,}-(?:term|known|based|scale)")
_LINES_TO_JUDGE = 8
_SAMPLE = 5000  # characters


def ends_broken(line: str) -> bool:
    return bool(_ENDS_BROKEN.match(line))


class Hyphenation:
    """One document's habits, which decide where a dictionary cannot."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = list(lines)

    def end_of(self, line: str, following: str) -> str:
        """`line` with whatever stands between it and `following`, once the two are one line."""
        halves = _halves(line, following)
        if not halves:
            return f"{line} "
        if line[-1] == "\u00ad":
            return line[:-1]
        if _CONJUNCTION.match(following) and "".join(halves).lower() not in self._written:
            return f"{line} "
        return line[:-1] if self._is_one_word(*halves) else line

    def _is_one_word(self, first: str, second: str) -> bool:
        whole = first + second
        if not _is_plain(whole) or f"{first}-{second}".lower() in self._written:
            return False
        if whole.lower() in self._written:
            return self._breaks_words or not _are_words(first, second)
        if self._is_english and _are_words(first, second):
            if _COMPOUND.fullmatch(f"{first}-{second}"):
                return False
            return self._breaks_words and is_english(whole.lower())
        return self._breaks_words

    @cached_property
    def _written(self) -> set[str]:
        return set(_WORD.findall("\n".join(self._lines).lower()))

    @cached_property
    def _is_english(self) -> bool:
        said = _WORD.findall(" ".join(self._lines[:_SAMPLE])[:_SAMPLE].lower())
        return sum(word in stop_words("en") for word in said) > len(said) / 5

    @cached_property
    def _breaks_words(self) -> bool:
        """A mail program or an editor wraps at hyphens that were there, and adds none."""
        if len(self._lines) < _LINES_TO_JUDGE:
            return True
        broken = [
            halves
            for halves in map(_halves, self._lines, self._lines[1:])
            if halves and _is_plain("".join(halves))
        ]
        if not self._is_english:
            return bool(broken)
        return any(is_english("".join(each).lower()) and not _are_words(*each) for each in broken)


def _halves(line: str, following: str) -> tuple[str, str] | None:
    first, second = _ENDS_BROKEN.match(line), _FIRST_HALF.match(following)
    return (first["half"], second[0]) if first and second else None


def _is_plain(word: str) -> bool:
    """Unlike "anti-Nazi" and "10-year"."""
    return word.isalpha() and (word[1:].islower() or word.isupper())


def _are_words(*halves: str) -> bool:
    return all(is_english(half.lower()) for half in halves)
