"""Hides what is to be avoided, which a writer then cannot copy."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from guided_fairseq.document.blocks import Kind
from guided_fairseq.document.document import Document
from guided_fairseq.guidance.value import KEYWORDS, Guidance, Item
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.keywords import phrases_in
from guided_fairseq.rules.references import leans_back
from guided_fairseq.text.phrases import PhraseFinder


def places_with(phrases: Sequence[str], texts: Sequence[str]) -> set[int]:
    if not phrases:
        return set()
    finder = PhraseFinder(texts)
    return {match.place for phrase in phrases for match in finder.find(phrase)}


def without_avoided(document: Document, phrases: Sequence[str]) -> Document:
    """Less the sentences that hold a phrase or whose speaker does. The rest keep their numbers."""
    if not phrases:
        return document
    sentences = document.sentences
    finder = phrases_in(document)
    hidden = {match.place for phrase in phrases for match in finder.find(phrase)}
    hidden |= places_with(phrases, [sentence.block.speaker or "" for sentence in sentences])
    if not hidden:
        return document
    for place, sentence in enumerate(sentences):
        # Otherwise its "he" would seem to be someone else.
        if place - 1 in hidden and sentence.block.kind != Kind.TURN and leans_back(sentence.text):
            hidden.add(place)
    kept = [sentence for place, sentence in enumerate(sentences) if place not in hidden]
    return document.reduced_to(kept)


def of_what_was_read(notes: Iterable[Note], read: Document, whole: Document) -> list[Note]:
    """What was not found may stand in a sentence that was hidden."""
    subject = "{}" if read is whole else "what {avoid} leaves of {}"
    return [replace(note, subject=subject) for note in notes]


def guidance_without_avoided(guidance: Guidance, phrases: Sequence[str]) -> Guidance:
    def rest(kind: str, text: str) -> str:
        if kind == KEYWORDS:
            return "" if places_with(phrases, [text]) else text
        return str(without_avoided(Document(text), phrases))

    items = (Item(kind, rest(kind, text)) for kind, text in guidance.items)
    return Guidance(tuple(item for item in items if item.text))
