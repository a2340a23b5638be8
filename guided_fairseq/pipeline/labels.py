"""The lines that are printed. An answer says where in the document each sentence stands."""

from collections.abc import Iterator, Sequence
from itertools import islice

import regex

from guided_fairseq.document.blocks import Kind, Sentence
from guided_fairseq.document.kinds import is_title
from guided_fairseq.pipeline.avoiding import places_with
from guided_fairseq.pipeline.evidence import Evidence
from guided_fairseq.pipeline.offers import Offer
from guided_fairseq.pipeline.verify import Verified

_CLAUSE_NUMBER = regex.compile(r"\d+(?:\.\d+)+")
_NUMBERED = regex.compile(r"\d+\. ")


def lines_of(offers: Sequence[Offer], verified: Verified) -> list[str]:
    """One for each sentence, or under `bullets` one for each offer."""
    request, document = verified.brief.request, verified.brief.document
    evidence = [each for offer in offers for each in offer.evidence]
    lines = [each.sentence for each in evidence]
    if verified.is_answer and request.focus:
        lines = _with_places(evidence, document.sentences, request.avoid)
    if request.focus:
        lines = _with_files(lines, evidence)
    if not request.bullets:
        return lines
    rest = iter(lines)
    return [f"- {' '.join(islice(rest, len(offer.evidence)))}" for offer in offers]


def _with_files(lines: Sequence[str], evidence: Sequence[Evidence]) -> list[str]:
    names = (", ".join(dict.fromkeys(filter(None, each.files or ()))) for each in evidence)
    return [f"{name}: {line}" if name else line for name, line in zip(names, lines, strict=True)]


def _with_places(
    evidence: Sequence[Evidence], sentences: Sequence[Sentence], avoid: Sequence[str]
) -> list[str]:
    """Sentences in a row that have one place name it once, after the last."""
    places = {sentence.number: place for place, sentence in enumerate(sentences)}
    labels = [_label([places[number] for number in each.sources], sentences) for each in evidence]
    for hidden in places_with(avoid, labels):
        labels[hidden] = ""
    return [
        f"{each.sentence} [{label}]" if label and label != following else each.sentence
        for each, label, following in zip(evidence, labels, [*labels[1:], ""], strict=False)
    ]


def _label(places: Sequence[int], sentences: Sequence[Sentence]) -> str:
    return "; ".join(
        dict.fromkeys(filter(None, (", ".join(_parts(at, sentences)) for at in places)))
    )


def _parts(place: int, sentences: Sequence[Sentence]) -> Iterator[str]:
    sentence = sentences[place]
    block = sentence.block
    if block.speaker and block.kind != Kind.TURN:  # a turn's sentence names its speaker itself
        yield f"from {block.speaker}"
    elif section := _clause(place, sentences) or block.heading:
        yield section
    if sentence.slide:
        yield f"slide {sentence.slide}"
    elif sentence.page:
        yield f"page {sentence.page}"


def _clause(place: int, sentences: Sequence[Sentence]) -> str | None:
    """Such as "section 4.2", or "section 6. Trademarks", of the item or of the one it is within."""
    wanted = None
    for at in range(place, -1, -1):
        text, block = sentences[at].text, sentences[at].block
        if block.kind != Kind.ITEM:
            return None
        if wanted and text != wanted:
            continue
        wanted = None
        if not at or sentences[at - 1].block is not block:
            if number := _CLAUSE_NUMBER.match(text):
                return f"section {number[0]}"
            has_more = at + 1 < len(sentences) and sentences[at + 1].block is block
            if has_more and _NUMBERED.match(text) and is_title(text.removesuffix(".")):
                return f"section {text.removesuffix('.')}"
            if not (wanted := block.lead_in):
                return None
    return None
