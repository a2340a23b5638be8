"""Gives a claim to another speaker, so that the checker can compare the two."""

from collections import defaultdict
from collections.abc import Iterable

import regex

from guided_fairseq.document.blocks import Kind, Sentence, spoken
from guided_fairseq.document.statements import short_name
from guided_fairseq.guidance.terms import content_forms


class Speakers:
    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._names = set(map(_name, sentences)) - {""}
        self._pattern = regex.compile(r"(?<!\w)\L<names>(?!\w)", names=sorted(self._names))

    def rival(self, claim: str, read: Iterable[Sentence]) -> str | None:
        """Its first speaker trades places with whoever in `read` used as many of its words."""
        if not (self._names and (first := self._pattern.search(claim))):
            return None
        said, shared = content_forms(self._pattern.sub(" ", claim)), defaultdict[str, set[str]](set)
        for sentence in read:
            shared[_name(sentence)] |= said & content_forms(spoken(sentence))
        others = sorted(self._names - {first[0]})
        other = max(others, key=lambda name: len(shared[name]), default="")
        if not other or len(shared[other]) < max(1, len(shared[first[0]])):
            return None
        traded = {first[0]: other, other: first[0]}
        return self._pattern.sub(lambda name: traded.get(name[0], name[0]), claim)


def _name(sentence: Sentence) -> str:
    return short_name(sentence.block.speaker or "") if sentence.block.kind == Kind.TURN else ""
