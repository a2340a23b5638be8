"""Decides what a composed summary should draw on, and how long it should be."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from guided_fairseq.document.document import as_document
from guided_fairseq.guidance.salience import centralities, term_spread
from guided_fairseq.summarizing import focus
from guided_fairseq.summarizing.composing.length import Length
from guided_fairseq.summarizing.composing.sections import sections_of, worth_in_report
from guided_fairseq.summarizing.evidence import find_evidence
from guided_fairseq.summarizing.meaning import Meaning
from guided_fairseq.summarizing.notes import Note
from guided_fairseq.summarizing.quoting import quotes_of
from guided_fairseq.summarizing.references import leans_back
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words


class _Weights(NamedTuple):
    """The weights are beside 1 for the focus's own words."""

    meaning: float
    position: float
    centrality: float
    least_worth: float = 0.0


# Chosen on the first half of each benchmark; see docs/gains.md.
_TOPIC = _Weights(meaning=0.25, position=0.4, centrality=0.1)
# An answer seldom has the words of its question, and is no likelier to stand early.
_QUESTION = _Weights(meaning=1.5, position=0.05, centrality=0.05, least_worth=0.35)
_GUIDED = 1.0  # what a sentence gains that the user's other guidance points to


@dataclass(frozen=True)
class Outline:
    text: str
    sentences: list[str]
    quotes: list[str]  # each sentence as a summary may give it, or "" if none may
    worth: np.ndarray  # of each sentence; the best has 1
    length: Length
    topics: Sequence[str] = ()  # those that the document covers
    notes: list[Note] = field(default_factory=list)
    is_guided: bool = False  # by anything but the focus
    least_worth: float = 0.0  # a sentence of less would be padding
    is_rewritten: bool = True  # by the model; otherwise the summary is made of quotes alone
    is_whole: bool = False  # the text is its own summary
    sections: np.ndarray | None = None  # of each sentence, in a long document or in several

    @property
    def turns(self) -> np.ndarray | None:
        """The sections, if each should have its turn. A focus may be answered by one alone."""
        return None if self.topics else self.sections

    def best_first(self) -> list[int]:
        """The places of the sentences that may be given. Each section's best comes early."""
        ranked = [at for at in np.argsort(-self.worth, stable=True).tolist() if self.quotes[at]]
        if self.turns is None:
            return ranked
        firsts = {self.turns[at]: at for at in reversed(ranked)}.values()
        return list(dict.fromkeys([*sorted(firsts, key=lambda at: -self.worth[at]), *ranked]))


def outline_of(text: str, asked: str, guidance: str, length: Length, meaning: Meaning) -> Outline:
    """`asked` is the focus, and `guidance` whatever else the user gave."""
    sentences = split_sentences(text)
    texts = list(map(words, sentences))
    central = _central(texts)
    sections, places = sections_of(text, sentences, length.aim), np.arange(len(sentences))
    is_several = bool(as_document(text).files)
    if is_several and sections is not None:  # each file has a start and a subject of its own
        places -= sections.searchsorted(sections)
        ends = [*np.flatnonzero(places == 0), len(texts)]
        central = np.concatenate([_central(texts[start:end]) for start, end in pairwise(ends)])
    early = 1 / np.sqrt(1 + places)
    is_report = sections is not None and not is_several
    worth = worth_in_report(sentences, central) if is_report else central + early
    topics, notes = focus.topics_of(asked), []
    if topics:
        found = focus.match(topics, sentences, meaning)
        topics, notes = found.topics, found.notes
    weights = _QUESTION if any(map(focus.is_question, topics)) else _TOPIC
    if topics:
        worth = _for_all(found.by_words + weights.meaning * found.by_meaning.clip(0), sentences)
        worth += weights.position * early + weights.centrality * central
    worth = worth / worth.max()
    for each in find_evidence(text, guidance):
        worth[[number - 1 for number in each.sources]] += _GUIDED
    quotes = quotes_of(sentences, found.by_words.max(0) if topics else np.zeros(len(sentences)))
    worth /= max((own for own, quote in zip(worth, quotes, strict=True) if quote), default=1)
    return Outline(
        *(text, sentences, quotes, worth, length, topics, notes, bool(guidance)),
        least_worth=weights.least_worth,
        sections=sections,
    )


def _central(texts: Sequence[Sequence[str]]) -> np.ndarray:
    return np.array(centralities(texts, term_spread(texts)))


def _for_all(scores: np.ndarray, sentences: Sequence[str]) -> np.ndarray:
    """From `[topics, sentences]`. Each topic gets its turn, and a sentence for several wins."""
    levelled = scores / scores.max(1, keepdims=True) * scores.max()
    joined = (levelled.max(0) + levelled.mean(0)) / 2
    for place in range(1, len(sentences)):
        if leans_back(sentences[place]):  # and so goes on with the same subject
            joined[place] = max(joined[place], 0.9 * joined[place - 1])
    return joined
