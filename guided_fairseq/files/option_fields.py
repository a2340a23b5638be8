"""Reads an option from each row's own field. A field that was not named gives nothing."""

from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.messages import Message
from guided_fairseq.text.lists import split_list
from guided_fairseq.text.rows import Row


def field_text(row: Row, name: str | None, option: str) -> str:
    """A list gives a line for each item."""
    value = _value(row, name, option)
    return (
        "\n".join(_strings(value, row, name))
        if isinstance(value, list | dict)
        else str(value).strip()
    )


def field_list(row: Row, name: str | None, option: str) -> list[str]:
    value = _value(row, name, option)
    return _strings(value, row, name) if isinstance(value, list | dict) else split_list(str(value))


def field_number(row: Row, name: str | None, option: str) -> int | None:
    if not (text := str(_value(row, name, option)).strip()):
        return None
    whole = text.removesuffix(".0")  # as a spreadsheet or pandas may save it
    if not (whole.isdecimal() and len(whole) < 10 and int(whole)):
        raise InputError(
            f"{row.place}: the field {name!r} must be a whole number above 0, not {text!r:.40}."
        )
    return int(whole)


def _value(row: Row, name: str | None, option: str) -> Any:
    if name is None or row.is_units:
        return ""
    for own, value in row.fields.items():
        if own.strip().casefold() == name.strip().casefold():
            return "" if value is None or value != value else value  # the second is NaN
    raise InputError.naming(
        "{}: no field {!r} (found {}). Correct {}.",
        *(row.place, name, ", ".join(row.fields), Message(f"{{{option}_field}}")),
    )


def _strings(value: Any, row: Row, name: str | None) -> list[str]:
    if isinstance(value, dict) or not all(isinstance(item, str) for item in value):
        raise InputError(f"{row.place}: the field {name!r} must be text, or a list of texts.")
    return value
