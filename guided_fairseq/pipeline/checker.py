"""Judges whether a sentence follows from a document."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import regex

from guided_fairseq.document.blocks import whereabouts
from guided_fairseq.document.document import Document, once_for_a_document
from guided_fairseq.finding.passages import Passages
from guided_fairseq.guidance.terms import without_credits
from guided_fairseq.inference.judge import Judge
from guided_fairseq.pipeline.evidence import Evidence
from guided_fairseq.pipeline.premises import Premises
from guided_fairseq.pipeline.speakers import Speakers
from guided_fairseq.progress import stop_if_cancelled
from guided_fairseq.rules.quoting import quotable
from guided_fairseq.text.words import normalize

# All other punctuation can change what is said, as in "It is safe?" and "3/4".
_MAKES_NO_DIFFERENCE = regex.compile(r"""["'“”‘’]|[\s.!;,।]+$|\s(?!\d)|(?<!\d)\s""")

_LEAD = 0.25  # a logit, over the claim with another speaker; chosen with benchmarks/checks.py
# A logit, for a sentence that is all new. A wrong pass prints a falsehood, a wrong fail a quote.
_WARINESS = 2.0

# Is called only for a sentence that takes a model. It gives None if there is none for it.
FindJudge = Callable[[str], Judge | None]


class Checker:
    def __init__(self, document: Document, find_judge: FindJudge, is_wary: bool = False) -> None:
        """A wary one wants the model surer, the more a sentence says that its sources do not."""
        self._document, self._find_judge, self._is_wary = document, find_judge, is_wary
        self._premises = Premises(document)
        self._places = _places_by_number(document)

    def check(self, sentence: str) -> Evidence:
        """`follows` is None where it takes a model, and none reads the script or can be had."""
        stop_if_cancelled()
        evidence = self._evidence(sentence)
        follows = self._plain_verdict(evidence)
        if follows is None and (judge := self._find_judge(sentence)):
            follows = not evidence.unsupported and self._convinces(judge, evidence)
        unsupported = evidence.unsupported or [sentence] * (follows is False)
        return replace(evidence, follows=follows, unsupported=unsupported)

    def places(self, evidence: Evidence) -> list[int]:
        """Of its sources. They differ from their numbers where sentences are hidden."""
        return [self._places[number] for number in evidence.sources]

    def quoted(self, quote: str, place: int) -> Evidence:
        """For the document's own sentence at `place`, as a summary gives it."""
        source = self._document.sentences[place]
        return Evidence(quote, [source.number], [], follows=True, **whereabouts([source]))

    def _evidence(self, sentence: str) -> Evidence:
        return self._premises.index.evidence(sentence)

    def _to_read(self, evidence: Evidence, size: int) -> list[int]:
        return self._premises.places(evidence.sentence, size)

    @cached_property
    def _passages(self) -> Passages:
        return self._premises.passages

    @cached_property
    def _speakers(self) -> Speakers:
        return _speakers_of(self._document)

    def _convinces(self, judge: Judge, evidence: Evidence) -> bool:
        """The model tells which of two speakers said a thing far better than whether one did."""
        places = self._to_read(evidence, judge.premise_words)
        premise, claim = self._passages.text(places), evidence.sentence
        least = self._is_wary and _WARINESS * self._premises.index.new_share(claim)
        if (margin := judge.margin(premise, claim)) <= least:
            return False
        rival = self._speakers.rival(claim, (self._passages.sentences[at] for at in places))
        return not rival or margin - judge.margin(premise, rival) >= _LEAD

    def _plain_verdict(self, evidence: Evidence) -> bool | None:
        """Part of a sentence takes the model, since it can lack its "not" or its "he claimed"."""
        if not self._document.sentences:
            return False
        for source in (self._document.sentences[at] for at in self.places(evidence)):
            forms = source.text, without_credits(source.text), quotable(source.text)
            # An item can stand under "Members may not:".
            if not source.block.lead_in and _bare(evidence.sentence) in map(_bare, forms):
                return True
        return None


@once_for_a_document
def _places_by_number(document: Document) -> dict[int, int]:
    return {each.number: place for place, each in enumerate(document.sentences)}


@once_for_a_document
def _speakers_of(document: Document) -> Speakers:
    return Speakers(document.sentences)


def _bare(sentence: str) -> str:
    return _MAKES_NO_DIFFERENCE.sub("", normalize(sentence).casefold()).rstrip(".")
