"""The texts that belong to one document."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Row:
    """One document. A role that the file lacks is None; a null or empty field is ""."""

    source: str = ""
    target: str | None = None
    guidance: str | None = None
    prediction: str | None = None
    id: str | None = None
    place: str = ""  # "file, line N", for messages
    fields: dict[str, Any] = field(default_factory=dict)  # as read, for chaining
    # The kind of each line of `guidance`, or one kind for all. Empty where it was not recorded.
    guidance_kinds: tuple[str, ...] = field(default=(), compare=False)
    is_guidance_used: bool = True  # False where the prediction was written without it
    is_units: bool = False  # it describes its table's columns, so its texts are empty
