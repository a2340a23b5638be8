"""The lines that are printed. An answer says where in the document each sentence stands."""

from collections.abc import Iterator, Sequence
from itertools import islice

import regex

from guided_fairseq.document.blocks import Kind, Sentence
from guided_fairseq.finding.passages import Passages
from guided_fairseq.pipeline.avoiding import places_with
from guided_fairseq.pipeline.evidence import Evidence
from guided_fairseq.pipeline.offers import Offer
from guided_fairseq.pipeline.verify import Verified

_CLAUSE_NUMBER = regex.compile(r"\d+(?:\.\d+)+")
_TITLED = regex.compile(r"\d+\.(?: \p{Lu}[\p{L}-]*| of| and| or){1,6}\.")  # "6. Use of Names."


def lines_of(offers: Sequence[Offer], verified: Verified) -> list[str]:
    """One for each sentence, or under `bullets` one for each offer."""
    request = verified.brief.request
    evidence = [each for offer in offers for each in offer.evidence]
    lines = [each.sentence for each in evidence]
    if verified.is_answer and request.focus:
        lines = _with_places(
            evidence, verified.brief.finding.readings[0].ask.search.passages, request.avoid
        )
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
    evidence: Sequence[Evidence], passages: Passages, avoid: Sequence[str]
) -> list[str]:
    """Sentences in a row that have one place name it once, after the last."""
    places = {sentence.number: place for place, sentence in enumerate(passages.sentences)}
    # A lone heading is the document's title, which tells no place.
    has_sections = len({each.block.heading for each in passages.sentences} - {None}) > 1
    labels = []
    for each in evidence:
        own = (", ".join(_parts(places[number], passages, has_sections)) for number in each.sources)
        labels.append("; ".join(dict.fromkeys(filter(None, own))))
    for hidden in places_with(avoid, labels):
        labels[hidden] = ""
    return [
        f"{each.sentence} [{label}]" if label and label != following else each.sentence
        for each, label, following in zip(evidence, labels, [*labels[1:], ""], strict=False)
    ]


def _parts(place: int, passages: Passages, has_sections: bool) -> Iterator[str]:
    sentence = passages.sentences[place]
    block = sentence.block
    if block.speaker and block.kind != Kind.TURN:  # a turn's sentence names its speaker itself
        yield f"{'an earlier message ' * (place in passages.earlier)}from {block.speaker}"
    elif section := _clause(place, passages.sentences) or (has_sections and block.heading):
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
            if has_more and _TITLED.fullmatch(text):
                return f"section {text.removesuffix('.')}"
            if not (wanted := block.lead_in):
                return None
    return None
