"""The second step: what a writer is, and what it gives. The writers are in `writers/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from guided_fairseq.messages import Note
from guided_fairseq.pipeline.request import Options
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import Candidate

Progress = Callable[[int], object]  # gets the number of documents that have just been written


@dataclass(frozen=True)
class Draft:
    """Text that has not been checked."""

    brief: Brief
    # Best first. Where a candidate was written in several parts, each part is a line of it.
    candidates: Sequence[Candidate]
    notes: Sequence[Note] = ()
    is_prose: bool = True  # so a sentence that is not whole is a fault, as it is not in a headline
    is_complete: bool = False  # so nothing is to be added to reach the brief's length
    # It was written in one go and to its length, from any part of the document. So its order stays.
    is_composed: bool = False
    invents_new_wording: bool = False  # as a summarizer does where it stops copying


class Writer(ABC):
    def refuse(self, options: Options) -> None:  # noqa: B027
        """Raises for a mistake that is one whatever the document holds."""

    @abstractmethod
    def takes(self, brief: Brief) -> bool: ...

    @abstractmethod
    def write(self, briefs: Sequence[Brief], on_progress: Progress) -> list[Draft]:
        """A draft for each brief, in order. They all have the same `Options`."""

    def stream(self, brief: Brief) -> Iterator[str | Draft]:
        """All that has been written so far, as often as the writer can tell, and last the draft."""
        yield from self.write([brief], lambda count: None)
