"""Codes and clause numbers. To a model AB-2231 and AB-2239 mean the same, so they are compared."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

_IDENTIFIER = regex.compile(
    r"""(?x) (?<![\w\p{Sc}/-] | \d[.,:])
    (?: \p{L}+ (?:[-_/]\p{L}+)* [-_/]? \d [\p{L}\d]* (?:[-_/.][\p{L}\d]*\d[\p{L}\d]*)*  # AB-2231
      | \d+ (?:\.\d+)+ | \d{3,} (?:-\d{3,})*
    ) (?![\w%] | [.,:]\d)"""
)
_LONGEST_COUNT = 4  # digits; a longer number with no separator is a code, not a year or a count


class Identifiers(NamedTuple):
    """Each list has places among the texts that were searched."""

    missing: list[str]  # asked for, and the texts have only others of the same form
    holders: list[int]
    rivals: list[int]  # with another code of the same form, and not the one that was asked for


def identifiers(focus: str, texts: Sequence[str]) -> Identifiers:
    """One with no look-alike is not missing, since "Q3" may be written "the third quarter"."""
    if not (asked := _found_in(focus)):
        return Identifiers([], [], [])
    held = [_found_in(text) for text in texts]
    forms = {_form(each) for own in held for each in own.values()}
    missing = [
        spelled
        for key, spelled in asked.items()
        if _form(spelled) in forms and not any(key in own for own in held)
    ]
    holders = [at for at, own in enumerate(held) if own.keys() & asked.keys()]
    codes = {_form(each) for each in asked.values() if not _may_be_a_count(each)}
    rivals = [
        at
        for at, own in enumerate(held)
        if own.keys().isdisjoint(asked) and codes.intersection(map(_form, own.values()))
    ]
    return Identifiers(missing, holders, rivals if holders else [])


def _found_in(text: str) -> dict[str, str]:
    """Each as it is spelled, under a key that ignores letter case and hyphens."""
    return {regex.sub("[-_/]", "", each).casefold(): each for each in _IDENTIFIER.findall(text)}


def _form(identifier: str) -> str:
    if identifier.isdecimal():
        return "9" * len(identifier)
    return regex.sub(r"\d+", "9", regex.sub(r"\p{L}+", "a", regex.sub("[-_/]", "", identifier)))


def _may_be_a_count(identifier: str) -> bool:
    return identifier.isdecimal() and len(identifier) <= _LONGEST_COUNT
