"""Sentences for the user that name options, which each front spells in its own way."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from string import Formatter
from typing import Any

# Takes an option's Python name, and a value to show with it or "".
Spelling = Callable[[str, str], str]


def as_keyword(option: str, value: str) -> str:
    """As a Python caller writes it."""
    if not value:
        return f"`{option}`"
    return f"`{option}={value}`" if value in ("True", "None") else f'`{option}="{value}"`'


def as_flag(option: str, value: str) -> str:
    name = option.replace("_", "-")
    if value == "None":
        return f"--no-{name}"
    return f"--{name}" if value in ("", "True") else f"--{name} {value}"


class Message:
    """A format string in which `{}` is a value and `{name}` or `{name:value}` is an option.

    `Message("Row {}: try {precision:fp32}.", 3)` says `--precision fp32` to a command's user and
    `precision="fp32"` to a Python caller. Users' text goes in the values, never in the template.
    """

    def __init__(self, template: str, *values: object) -> None:
        self.template, self.values = template, values

    def spelled(self, spelling: Spelling) -> str:
        values = [v.spelled(spelling) if isinstance(v, Message) else v for v in self.values]
        return Formatter().vformat(self.template, values, _Options(spelling))

    def __str__(self) -> str:
        return self.spelled(as_keyword)


@dataclass(frozen=True)
class Note:
    """What could not be done for a document: a `Message` whose value 0 names the document."""

    template: str
    values: tuple[object, ...] = ()
    subject: str = "{}"  # for a note that is true of only a part of the document

    def about(self, documents: str) -> Message:
        return Message(self.template, Message(self.subject, documents), *self.values)


def quoted(texts: Iterable[str]) -> str:
    return " or ".join(f'"{text}"' for text in texts)


class _Options(dict[str, Any]):
    def __init__(self, spelling: Spelling) -> None:
        self._spelling = spelling

    def __missing__(self, name: str) -> "_Option":
        return _Option(name, self._spelling)


class _Option:
    def __init__(self, name: str, spelling: Spelling) -> None:
        self._name, self._spelling = name, spelling

    def __format__(self, value: str) -> str:
        return self._spelling(self._name, value)
