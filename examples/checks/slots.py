"""Reads files of model-written claims.

"=== name" names a passage. Under it, "+ " opens a claim that follows and "- " one that does not.
Any other line has slots, "{right|wrong}": it follows unless one slot has its wrong choice.
"""

import re
from collections.abc import Iterator
from pathlib import Path

_SLOT = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")


def entries(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each passage's name, and its lines."""
    for entry in re.split(r"(?m)^=== ", path.read_text("utf-8"))[1:]:
        name, *lines = entry.strip().split("\n")
        yield name, list(filter(None, lines))


def versions(line: str) -> Iterator[tuple[str, bool]]:
    """Each claim of the line, and whether it follows."""
    if line[:2] in ("+ ", "- "):
        yield line[2:], line[0] == "+"
        return
    yield _SLOT.sub(r"\1", line), True
    for slot in _SLOT.finditer(line):
        yield _SLOT.sub(r"\1", line[: slot.start()] + slot[2] + line[slot.end() :]), False
