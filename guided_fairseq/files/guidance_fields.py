"""The two fields with which a guidance file, from version 2 on, records its kinds."""

from collections.abc import Mapping, Sequence
from typing import Any

from guided_fairseq.errors import InputError

FORMAT_VERSION = 2
# Flat values, so that they survive a trip through a spreadsheet.
_FORMAT, _KINDS = "guidance_format", "guidance_kinds"


def kind_fields(kinds: Sequence[str]) -> dict[str, Any]:
    return {_FORMAT: FORMAT_VERSION, _KINDS: ",".join(kinds)}


def replace_kinds(fields: Mapping[str, Any], kinds: Sequence[str]) -> dict[str, Any]:
    """For a row whose guidance is replaced, so that the old kinds never describe the new text."""
    is_recorded = {_FORMAT, _KINDS} <= set(map(str.casefold, fields))
    stale = (_FORMAT, _KINDS) if is_recorded else ()
    kept = {name: value for name, value in fields.items() if name.casefold() not in stale}
    return kept | (kind_fields(kinds) if kinds else {})


def read_kinds(fields: Mapping[str, Any], place: str) -> tuple[str, ...]:
    """`fields` has its names in lower case. A version 1 row has no kinds."""
    version = str(fields.get(_FORMAT)).strip().removesuffix(".0")
    if _KINDS not in fields or not version.isdecimal():
        return ()
    if version != str(FORMAT_VERSION):
        raise InputError(
            f"{place}: this guided-fairseq reads {_FORMAT} {FORMAT_VERSION}, not {version[:20]}. "
            "Upgrade to open it."
        )
    listed = fields[_KINDS] or ""
    names = listed if isinstance(listed, list) else str(listed).split(",")
    return tuple(filter(None, (str(name).strip().lower() for name in names)))
