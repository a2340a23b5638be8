"""What a request ends in."""

from collections.abc import Sequence
from dataclasses import dataclass

from guided_fairseq.pipeline.evidence import Evidence


@dataclass(frozen=True)
class Candidate:
    summary: str
    score: float  # from 0 to 1: how far the other candidates agree with it
    guidance: str
    strength: float


NOTHING = Candidate("", 0.0, "", 0.0)


@dataclass(frozen=True)
class Summary:
    text: str
    notes: list[str]  # what could not be done, such as using a keyword
    evidence: list[Evidence]  # an item for each sentence of the text
    candidates: list[Candidate]  # best first; a search gives one
    answered: bool | None = None  # whether the document says anything on the focus, if there is one
    lines: Sequence[str] = ()  # the text as rows hold it: a line for each sentence, or each point

    def __str__(self) -> str:
        return self.text
