"""Judges whether a sentence follows from a document."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import regex

from guided_fairseq.document.blocks import spoken, whereabouts
from guided_fairseq.document.document import Document
from guided_fairseq.document.statements import short_name
from guided_fairseq.guidance.terms import without_credits
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.pipeline.evidence import Evidence, WordIndex
from guided_fairseq.rules.quoting import quotable
from guided_fairseq.rules.references import anchor
from guided_fairseq.text.scripts import main_script
from guided_fairseq.text.typography import UNTICKED
from guided_fairseq.text.words import one_line, words

LIKELY = 0.5
_ADDRESS = regex.compile(
    r"(?i)(?:https?://|www\.)\S*\w|(?<![\w.-])[\w.-]+(?:@[\w.-]*\w|\.(?:com|org|net|gov)\b)"
)
_SIGNED_NUMBER = regex.compile(r"((?<![^\s(])[-−]|[<>≤≥] ?)?(\p{Sc})?(\d(?:[\d,.]*\d)?)")


def can_be_judged(sentence: str) -> bool:
    """By meaning. The model reads English, and is no use at all in another script."""
    return main_script(sentence) == "Latin"


class Checker:
    def __init__(self, document: Document, meaning: Meaning) -> None:
        self._document, self._meaning = document, meaning
        self._word_indexes = self._indexes()
        self._texts = [sentence.text for sentence in document.sentences]
        self._places = {each.number: place for place, each in enumerate(document.sentences)}

    def check(self, sentences: Iterable[str]) -> list[Evidence]:
        """`follows` is None where it takes a model, and none reads the script or can be had."""
        found = list(map(self._evidence, sentences))
        verdicts = list(map(self._plain_verdict, found))
        unsure = (at for at, verdict in enumerate(verdicts) if verdict is None)
        if asked := [at for at in unsure if can_be_judged(found[at].sentence)]:
            chances = self._chances([found[at] for at in asked])
            for at, chance in zip(asked, () if chances is None else chances, strict=False):
                verdicts[at] = bool(chance > LIKELY)
        return [
            replace(
                each,
                follows=follows,
                unsupported=each.unsupported or [each.sentence] * (follows is False),
            )
            for each, follows in zip(found, verdicts, strict=True)
        ]

    def places(self, evidence: Evidence) -> list[int]:
        """Of its sources. They differ from their numbers where sentences are hidden."""
        return [self._places[number] for number in evidence.sources]

    def quoted(self, quote: str, place: int) -> Evidence:
        """For the document's own sentence at `place`, as a summary gives it."""
        source = self._document.sentences[place]
        return Evidence(quote, [source.number], [], follows=True, **whereabouts([source]))

    def _chances(self, found: Sequence[Evidence]) -> Sequence[float] | None:
        chances = self._meaning.entailment([(self._premise(each), each.sentence) for each in found])
        return None if chances is None else chances.tolist()

    def _indexes(self) -> list[WordIndex]:
        return [WordIndex(self._document.sentences)]

    def _evidence(self, sentence: str) -> Evidence:
        return self._word_indexes[0].evidence(sentence)

    def _plain_verdict(self, evidence: Evidence) -> bool | None:
        """Part of a sentence takes the model, since it can lack its "not" or its "he claimed"."""
        said, sources = evidence.sentence, [self._texts[at] for at in self.places(evidence)]
        if UNTICKED not in said and any(UNTICKED in source for source in sources):
            return False
        if _changes_a_sign(said, " ".join(sources)):
            return False
        forms = (form for each in sources for form in (each, without_credits(each), quotable(each)))
        if words(said) in map(words, filter(None, forms)):
            return True
        if any(each.lower() not in self._document.lower() for each in _ADDRESS.findall(said)):
            return False
        return None

    def _premise(self, evidence: Evidence) -> str:
        places = self.places(evidence)
        # The summary may name in full someone who is only "she", or a surname, in its source.
        anchors = [at for place in places if (at := anchor(place, self._texts)) is not None]
        named = self._word_indexes[0].introductions(evidence.sentence, [*places, *anchors])
        told = map(self._told, sorted({*places, *anchors, *named}))
        return one_line(without_credits(" ".join(told)))

    def _told(self, place: int) -> str:
        """ "The chair said that…" follows only from a sentence that says who spoke."""
        sentence = self._document.sentences[place]
        if speaker := sentence.block.speaker:
            return f"{short_name(speaker)} said that {spoken(sentence)}"
        return sentence.text


def _changes_a_sign(said: str, source: str) -> bool:
    """Words do not tell "-5" from "5", nor "£40" from "$40", and the model often does not."""
    theirs = _SIGNED_NUMBER.findall(source)
    for sign, currency, number in _SIGNED_NUMBER.findall(said):
        same = [own[:2] for own in theirs if own[2] == number]
        if same and not any(
            own_sign.strip() == sign.strip() and len({currency, own_currency} - {""}) < 2
            for own_sign, own_currency in same
        ):
            return True
    return False
