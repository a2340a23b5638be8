"""Ranks the sentences of a whole document, and divides a long one into sections."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from guided_fairseq.document.blocks import Kind, Sentence
from guided_fairseq.document.document import Document
from guided_fairseq.finding.gate import Ask
from guided_fairseq.guidance.value import Guidance
from guided_fairseq.pipeline.evidence import places_of
from guided_fairseq.pipeline.length import LONG_DOCUMENT, Length
from guided_fairseq.rules.worth import worth_of

_GUIDED = 1.0  # what a sentence gains that the user's other guidance points to
_WORDS_A_SECTION = 65  # of the summary
_OPENING = 200  # words; they say what a document is, so they are a section of their own


@dataclass(frozen=True)
class Ranking:
    """Each list and array has an item for each sentence of the document."""

    quotes: Sequence[str] = ()  # the sentence as a summary may give it, or "" if none may
    worth: np.ndarray = field(default_factory=lambda: np.zeros(0))  # the best quote has 1
    least_worth: float = 0.0  # a sentence of less would be padding
    topics: Sequence[str] = ()  # those of the focus that the document covers
    sections: np.ndarray | None = None  # only in a long document, or in several
    is_meeting: bool = False  # and the quotes name their speakers

    @property
    def sections_to_cover(self) -> np.ndarray | None:
        """None under a focus, which one section alone may answer."""
        return None if self.topics else self.sections

    def best(self, words: float) -> list[int]:
        """The places of the best quotes, up to so many words. Each section's best comes early."""
        ranked = [at for at in np.argsort(-self.worth, stable=True).tolist() if self.quotes[at]]
        if (sections := self.sections_to_cover) is not None:
            firsts = {sections[at]: at for at in reversed(ranked)}.values()
            ranked = list(dict.fromkeys([*sorted(firsts, key=lambda at: -self.worth[at]), *ranked]))
        sizes = np.cumsum([len(self.quotes[at].split()) for at in ranked])
        return ranked[: np.searchsorted(sizes, words) + 1]


def rank(
    document: Document, asks: Sequence[Ask], guidance: Guidance, length: Length | None
) -> Ranking:
    sentences = document.sentences
    sections = _sections(sentences, length.aim) if length else None
    found = worth_of(document, asks, is_report=sections is not None and not sentences[0].block.file)
    worth = found.scores / found.scores.max()
    worth[places_of(str(guidance), document)] += _GUIDED
    worth /= max((own for own, quote in zip(worth, found.quotes, strict=True) if quote), default=1)
    is_meeting = any(sentence.block.kind == Kind.TURN for sentence in sentences)
    topics = [ask.focus for ask in asks]
    return Ranking(found.quotes, worth, found.least, topics, sections, is_meeting)


def _sections(sentences: Sequence[Sentence], aim: float) -> np.ndarray | None:
    """Each sentence's section, or None for a text that is one story. Each file is a section."""
    if sentences[0].block.file:
        files = np.array([sentence.block.file for sentence in sentences])
        return np.concatenate([[0], (files[1:] != files[:-1]).cumsum()])
    ends = np.cumsum([len(sentence.text.split()) for sentence in sentences])
    if ends[-1] < LONG_DOCUMENT:
        return None
    count = max(1, round(aim / _WORDS_A_SECTION))
    return (ends - 1) * count // ends[-1] + (ends > max(_OPENING, ends[0]))
