"""What a request ends in."""

from dataclasses import dataclass

from guided_fairseq.pipeline.evidence import Evidence


@dataclass(frozen=True)
class Candidate:
    summary: str
    score: float  # from 0 to 1: how far the other candidates agree with it
    guidance: str
    strength: float


@dataclass(frozen=True)
class Summary:
    text: str
    notes: list[str]  # what could not be done, such as using a keyword
    evidence: list[Evidence]  # an item for each sentence of the text
    candidates: list[Candidate]  # best first; a search gives one

    def __str__(self) -> str:
        return self.text
