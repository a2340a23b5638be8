"""The last step: makes a summary of what passed, and says what could not be done."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from guided_fairseq.guidance.value import KEYWORDS
from guided_fairseq.inference.judge import Judges
from guided_fairseq.messages import Note, quoted
from guided_fairseq.pipeline.avoiding import of_what_was_read
from guided_fairseq.pipeline.checker import Checker
from guided_fairseq.pipeline.evidence import Evidence
from guided_fairseq.pipeline.filling import fill, repeats
from guided_fairseq.pipeline.finding import nearest_passage
from guided_fairseq.pipeline.keywords import KeywordPlaces
from guided_fairseq.pipeline.labels import lines_of
from guided_fairseq.pipeline.length import Length
from guided_fairseq.pipeline.offers import Offer
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import NOTHING, Candidate
from guided_fairseq.pipeline.verify import Verified
from guided_fairseq.pipeline.writer import Draft
from guided_fairseq.text.sentences import split_sentences

NOT_SAID = "The document does not say."
_ON_THE_FOCUS = 0.5  # of the best sentence's worth
_Fits = Callable[[Sequence[Offer]], bool]


class Assembled(NamedTuple):
    """A `Summary` whose notes are not yet put into a front's words."""

    candidates: list[Candidate]  # best first, and at least one
    evidence: list[Evidence]  # of the best
    notes: list[Note]
    answered: bool | None = None
    lines: Sequence[str] = ()


def assemble(verified: Verified, count_tokens: Callable[[str], int]) -> Assembled:
    brief, max_len = verified.brief, verified.brief.request.options.max_len
    notes = [*brief.notes, *verified.notes]
    asks = brief.finding.asks
    has_failed = verified.is_answer and asks and not any(verified.written.values())
    if has_failed or brief.finding.answered is False:
        nearest = map(nearest_passage, asks[:1])
        notes += of_what_was_read(nearest, brief.document, brief.request.document)
        return Assembled([replace(NOTHING, summary=NOT_SAID)], [], notes, False, [NOT_SAID])

    def fits(offers: Sequence[Offer]) -> bool:
        text = "" if not max_len else " ".join(lines_of(offers, verified))
        return not max_len or count_tokens(text) <= max_len

    arrange = _answer_first if verified.is_answer else _in_order
    if verified.keeps_order and not verified.is_answer:
        arrange = _as_composed
    chosen = {
        candidate: arranged
        for candidate, offers in verified.written.items()
        if (verified.keeps_order or not verified.length)
        and (arranged := arrange(offers, verified, fits))
    }
    if not chosen:
        best, offers = next(iter(verified.written.items()), (NOTHING, []))
        # A sentence that fits is no stand-in for an answer that does not.
        rest = [] if verified.is_answer and asks else verified.reserve
        chosen = {best: _filled([*offers, *rest], verified, fits)}
    between = "\n" if brief.request.bullets else " "
    lines = {candidate: lines_of(offers, verified) for candidate, offers in chosen.items()}
    candidates = [replace(each, summary=between.join(own)) for each, own in lines.items()]
    best, given = next(iter(chosen.items()))
    evidence = [each for offer in given for each in offer.evidence]
    if verified.is_answer and brief.request.focus and {*verified.written[best]} - {*given}:
        notes.append(Note("The answer for {} was cut to the length that was asked for."))
    if brief.document:
        notes += [*_on_the_length(brief, given), *_on_what_is_left_out(brief, evidence)]
    count = None if brief.request.options.candidates else 1
    answered = bool(brief.document) if brief.request.focus else None
    return Assembled(candidates[:count], evidence, notes, answered, lines[best])


def as_written(draft: Draft, judges: Judges | None) -> Assembled:
    """With `judges`, it has evidence, which shows what would have failed the check."""
    candidates, evidence = list(draft.candidates or [NOTHING]), []
    if judges:
        checker = Checker(draft.brief.request.document, judges.available_for)
        evidence = list(map(checker.check, split_sentences(candidates[0].summary)))
    return Assembled(candidates, evidence, [*draft.notes, *draft.brief.notes])


def _answer_first(offers: Sequence[Offer], verified: Verified, fits: _Fits) -> Sequence[Offer]:
    """The answer stays in its order. Quotes follow only where a length was asked for."""
    request, length, kept = verified.brief.request, verified.length, list[Offer]()
    most = length.most if length and (request.words or not request.focus) else math.inf
    for offer in offers[: request.bullets]:
        if (kept and _size([*kept, offer]) > most) or not fits([*kept, offer]):
            break
        kept.append(offer)
    if not (kept and length):
        return kept
    size, points = _size(kept), request.bullets and request.bullets - len(kept)
    if points == 0 or not (points or size < length.least):
        return kept
    rest = Length(max(1, length.aim - size), length.least - size, length.most - size, points=points)
    new = [each for each in verified.reserve if not any(repeats(each, own) for own in kept)]
    more = _filled(new, replace(verified, length=rest), lambda more: fits([*kept, *more]))
    return kept if _size(more) > rest.most else [*kept, *more]


def _in_order(offers: Sequence[Offer], verified: Verified, fits: _Fits) -> Sequence[Offer]:
    """With no length to fill, all of the writer's sentences stay, in its order."""
    brief, kept, given = verified.brief, list[Evidence](), list[Offer]()
    for offer in offers:
        # Guidance can take the opening far from where the story starts.
        while not kept and (needed := offer.introduction):
            if not (needed.is_vital or brief.steering.guidance):
                break
            offer = needed.offer
        *leading, last = offer.evidence
        cited = {number for each in kept for number in each.sources}
        new = [each for each in leading if not cited.issuperset(each.sources)]
        if brief.is_whole or last not in kept:
            offer = replace(offer, evidence=(*new, last))
            if not fits([*given, offer]):
                break
            kept += offer.evidence
            given.append(offer)
    return given


def _as_composed(offers: Sequence[Offer], verified: Verified, fits: _Fits) -> Sequence[Offer]:
    return _answer_first(_in_order(offers, verified, fits), verified, fits)


def _filled(offers: Sequence[Offer], verified: Verified, fits: _Fits) -> Sequence[Offer]:
    brief = verified.brief
    size, ranking = len(brief.document.split()), brief.ranking
    length = verified.length or Length.usual(size, is_steered=False).within(brief.request.options)
    # Where the writer has only copied a sentence, the quote comes later and sets its worth.
    distinct = {offer.text: offer for offer in offers}.values()
    worthy = [offer for offer in distinct if length.points or offer.worth >= ranking.least_worth]
    return fill(worthy, length, fits, ranking.sections_to_cover)


def _on_the_length(brief: Brief, offers: Sequence[Offer]) -> Iterator[Note]:
    size, length = _size(offers), brief.length
    if 0 < len(offers) < (brief.request.bullets or 0):
        template = "The summary of {} has fewer points than {bullets} asks for: it found no more."
        yield Note(template)
    if not (offers or any(brief.ranking.quotes)):
        yield Note("Found no statement in {} that a summary could give.")
    elif not offers:
        yield Note("Found no whole sentence of {} that is short enough for the summary.")
    elif (
        brief.request.words
        and not brief.is_whole
        and length
        and not length.least <= size <= length.most
    ):
        template = "The summary of {} is {} than was asked: no whole sentences on its subject "
        yield Note(template + "come nearer.", ("shorter" if size < length.least else "longer",))


def _on_what_is_left_out(brief: Brief, evidence: Sequence[Evidence]) -> Iterator[Note]:
    request, sentences = brief.request, brief.document.sentences
    cited = {number for each in evidence for number in each.sources}
    places = [place for place, sentence in enumerate(sentences) if sentence.number in cited]
    is_on_topics = brief.ranking.topics and not brief.finding.readings
    if places and is_on_topics and brief.ranking.worth[places].max() < _ON_THE_FOCUS:
        yield Note("What {} says on the focus does not fit the length. Raise {words}.")
    files = {sentence.block.file for sentence in sentences} - {None}
    used = {sentences[place].block.file for place in places}
    if unread := [file for file in request.document.files if file not in files]:
        yield Note("Of the files of {}, there was nothing to read in {}.", (quoted(unread),))
    if len(used) < len(files) and not brief.ranking.topics:
        template = "The summary of {} draws on {} of its {} files. Raise {words} to reach more."
        yield Note(template, (len(used), len(files)))

    # A sentence that stands twice in the document is cited by one of its numbers.
    said, numbered = {sentences[place].text for place in places}, request.document.sentences
    if unused := [number for number in request.highlight if numbered[number - 1].text not in said]:
        named = ", ".join(map(str, unused))
        template = "The summary of {} does not use the highlighted sentence{} {}."
        yield Note(template, ("s" * (len(unused) > 1), named))
    # Those that the document lacks have had a note of their own.
    keywords = [] if request.is_automatic else request.guidance.texts(KEYWORDS)
    keywords = [keyword for keyword in keywords if keyword not in brief.steering.not_found]
    if unsaid := KeywordPlaces(keywords, [each.sentence for each in evidence]).incomplete:
        yield Note("The summary of {} does not mention {}.", (quoted(unsaid),))


def _size(offers: Sequence[Offer]) -> int:
    return sum(offer.words for offer in offers)
