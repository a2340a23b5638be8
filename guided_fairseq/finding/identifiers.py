"""Codes and clause numbers. To a model AB-2231 and AB-2239 mean the same, so they are compared."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from guided_fairseq.guidance.terms import STOP_WORDS
from guided_fairseq.progress import stoppable

_IDENTIFIER = regex.compile(
    r"""(?x) (?<![\w\p{Sc}/-] | \d[.,:])
    (?: \p{L}+ (?:[-_/]\p{L}+)* [-_/]? \d [\p{L}\d]* (?:[-_/.][\p{L}\d]*\d[\p{L}\d]*)*  # AB-2231
      | \d+ (?:\.\d+)+ | \d{3,}
    ) (?![\w%] | [.,:]\d)"""
)
_WORD_BEFORE = regex.compile(r"(?r)(\p{L}+)[.:]? #?$")
_YEAR = regex.compile(r"(?:1[5-9]|20)\d\d")
_LONGEST_COUNT = 4  # digits; a longer number with no separator is a code
_CLAUSE, _A_YEAR = "clause", "year"


class Identifiers(NamedTuple):
    """Each list has places among the texts that were searched."""

    missing: list[str]  # asked for, and the texts have only others of its kind
    holders: list[int]
    rivals: list[int]  # with another code of its kind, and not the one that was asked for


class _Found(NamedTuple):
    spelled: str
    key: str  # whatever its letter case and its hyphens
    kinds: frozenset[str]  # none for what may be an amount


class IdentifierIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def find(self, focus: str) -> Identifiers:
        """One with no look-alike is not missing, since "Q3" may be written "the third quarter"."""
        missing, holders, rivals = list[str](), set[int](), set[int]()
        for wanted in stoppable(_found_in(focus, is_asked=True)):
            # Clause 4.2.1 is in clause 4.2, and 2020 is in 2019-2020.
            spelled = regex.compile(rf"(?<![\d.,]){regex.escape(wanted.spelled)}(?!\d)")
            own = {at for at, text in enumerate(self._texts) if spelled.search(text)}
            own.update(at for at, each in self._held if each.key == wanted.key)
            alike = [at for at, each in self._held if each.kinds & wanted.kinds]
            missing += [wanted.spelled] * bool(alike and not own)
            holders.update(own)
            rivals.update(alike if own and _A_YEAR not in wanted.kinds else ())
        return Identifiers(missing, sorted(holders), sorted(rivals - holders))

    @cached_property
    def _held(self) -> list[tuple[int, _Found]]:
        texts = enumerate(stoppable(self._texts))
        return [(at, each) for at, text in texts for each in _found_in(text, is_asked=False)]


def _found_in(text: str, is_asked: bool) -> Iterator[_Found]:
    for found in _IDENTIFIER.finditer(text):
        key = regex.sub("[-_/]", "", found[0]).casefold()
        before = text[max(0, found.start() - 30) : found.start()]
        is_a_clause = "." in key and (is_asked or not before)
        if not key[0].isdigit() or (key.isdecimal() and len(key) > _LONGEST_COUNT):
            kinds = {regex.sub(r"\d+", "9", regex.sub(r"\p{L}", "a", key))}
        elif (word := _WORD_BEFORE.search(before)) and word[1].casefold() not in STOP_WORDS:
            kinds = {f"{word[1].casefold()} 9"}  # as in "room 214"
        else:
            kinds = set()
        kinds |= {_CLAUSE} if is_a_clause else {_A_YEAR} if _YEAR.fullmatch(key) else set()
        yield _Found(found[0], key, frozenset(kinds))
