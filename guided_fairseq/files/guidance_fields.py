"""The fields with which a guidance file, from version 2 on, records its kinds."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from guided_fairseq.errors import InputError
from guided_fairseq.text.words import one_line

FORMAT_VERSION = 2
# Flat values, so that they survive a trip through a spreadsheet.
_FORMAT, _KINDS, _CHECKSUM = "guidance_format", "guidance_kinds", "guidance_checksum"
KIND_FIELDS = (_FORMAT, _KINDS, _CHECKSUM)


def kind_fields(guidance: str, kinds: Sequence[str]) -> dict[str, Any]:
    return {_FORMAT: FORMAT_VERSION, _KINDS: ",".join(kinds), _CHECKSUM: _checksum(guidance)}


def read_kinds(guidance: str, fields: Mapping[str, Any], place: str) -> tuple[str, ...]:
    """`fields` has its names in lower case. A version 1 row has no kinds."""
    try:
        version, listed = float(fields[_FORMAT]), fields[_KINDS] or ""
    except (KeyError, TypeError, ValueError):
        return ()
    if version > FORMAT_VERSION:
        raise InputError(
            f"{place}: this guided-fairseq reads {_FORMAT} {FORMAT_VERSION}, not {version:g}. "
            "Upgrade to open it."
        )
    # Whoever edits the text may know nothing of kinds, so it is then plain text again.
    if version != FORMAT_VERSION or fields.get(_CHECKSUM) not in (None, "", _checksum(guidance)):
        return ()
    names = listed if isinstance(listed, list) else str(listed).split(",")
    return tuple(filter(None, (str(name).strip().lower() for name in names)))


def _checksum(guidance: str) -> str:
    lines = "\n".join(filter(None, map(one_line, guidance.split("\n"))))
    return f"crc32:{zlib.crc32(lines.encode()):08x}"
