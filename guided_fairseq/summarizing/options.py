"""What one call asks for all of its documents. The commands read it without importing torch."""

import sys
from dataclasses import dataclass, replace
from typing import Any

from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.errors import InputError

DEFAULT_MODEL = "facebook/bart-large-cnn"
_SEARCH_OPTIONS = ("beam", "min_len", "max_len", "lenpen", "no_repeat_ngram_size")


@dataclass(frozen=True)
class Options:
    """Each field is the flag of the same name. None leaves the choice to the model."""

    strength: float | None = None
    long: bool = False
    candidates: bool = False
    beam: int | None = None
    min_len: int | None = None
    max_len: int | None = None
    lenpen: float | None = None
    no_repeat_ngram_size: int | None = None
    batch_size: int | None = None

    def __post_init__(self) -> None:
        """Finds every mistake that needs no model, so that none waits for one to load."""
        if self.strength is not None and not 0 <= self.strength <= 1:
            raise InputError.naming("{strength} must be from 0 to 1, not {}.", self.strength)
        if self.candidates and (self.beam, self.lenpen) != (None, None):
            raise InputError.naming(
                "{candidates} draws its summaries, so it takes no {beam} or {lenpen}."
            )
        if (self.batch_size or 0) < 0:
            raise InputError.naming("{batch_size} must be 1 or more, not {}.", self.batch_size)
        replace(SearchSettings(min_len=0, max_len=sys.maxsize), **self.search)

    @property
    def search(self) -> dict[str, Any]:
        """The `SearchSettings` that were asked for."""
        asked = {name: getattr(self, name) for name in _SEARCH_OPTIONS}
        asked |= {"beam": 1} if self.candidates else {}
        return {name: value for name, value in asked.items() if value is not None}
