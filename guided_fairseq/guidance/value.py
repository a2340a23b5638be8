"""Guidance that knows its kind, from the flag, the field or the JSON body to the request."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, Self

from guided_fairseq.errors import InputError
from guided_fairseq.text.lists import split_list
from guided_fairseq.text.rows import Row

SENTENCES, KEYWORDS, RELATIONS, RETRIEVED = "sentences", "keywords", "relations", "retrieved"
# Each is a module of this package, with a `Signal` of the same name, capitalized.
KINDS = (SENTENCES, KEYWORDS, RELATIONS, RETRIEVED)
TEXT = "text"
# A question or a topic. Its row's source is then the passages that were chosen for it.
FOCUS = "focus"
# Begins the kind of a user's own signal. It is only a label, so reading one imports nothing.
CUSTOM = "custom:"
# Version 1 guidance: a plain string, whose kind nobody recorded. See `version_1.py`.
GIVEN = "given"


class Item(NamedTuple):
    """One sentence, keyword, relation, retrieved summary or line of text."""

    kind: str
    text: str


@dataclass(frozen=True)
class Guidance:
    """Items of any kinds, in the order that a model reads them. Join two with `+`."""

    items: tuple[Item, ...] = ()

    @classmethod
    def of(cls, kind: str, texts: str | Iterable[str]) -> Self:
        """One string is split into its lines, or for keywords at its commas."""
        _check_kind(kind)
        if isinstance(texts, str):
            texts = split_list(texts) if kind == KEYWORDS else texts.split("\n")
        texts = list(texts)
        if wrong := [text for text in texts if not isinstance(text, str)]:
            raise InputError(f"Guidance is made of strings, not of {wrong[0]!r:.60}.")
        return cls(tuple(Item(kind, text.strip()) for text in texts if text.strip()))

    @classmethod
    def from_row(cls, row: Row) -> Self:
        """The guidance of a row that `Guide` filled, or that was read from a file."""
        lines = list(filter(str.strip, (row.guidance or "").split("\n")))
        kinds = row.guidance_kinds or (GIVEN,)
        if len(kinds) == 1 or not lines:
            kinds = kinds[:1] * len(lines)
        if len(kinds) != len(lines):
            raise InputError(
                f"{row.place or 'A row'}: the guidance has {len(lines)} lines, but guidance_kinds "
                f"names {len(kinds)} kinds. Name one kind for each line, or one for all."
            )
        for kind in kinds:
            _check_kind(kind, f"{row.place or 'A row'}: guidance_kinds")
        parts = map(cls.of, kinds, lines)
        return cls(tuple(item for part in parts for item in part.items))

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(item.kind for item in self.items))

    def texts(self, kind: str) -> list[str]:
        return [item.text for item in self.items if item.kind == kind]

    def without(self, kind: str) -> "Guidance":
        return Guidance(tuple(item for item in self.items if item.kind != kind))

    def __add__(self, other: "Guidance") -> "Guidance":
        return Guidance(self.items + other.items)

    def __bool__(self) -> bool:
        return bool(self.items)

    def __str__(self) -> str:
        """As a model reads it: keywords between commas, and every other item on its own line."""
        return "\n".join(
            (", " if kind == KEYWORDS else "\n").join(item.text for item in run)
            for kind, run in groupby(self.items, lambda item: item.kind)
        )


def _check_kind(kind: str, giver: str = "The call") -> None:
    if kind not in (*KINDS, TEXT, GIVEN) and not str(kind).startswith(CUSTOM):
        raise InputError(f"{giver} names the kind {kind!r}. Use {', '.join(KINDS)} or {TEXT}.")
