"""The last step: makes a summary of what passed, and says what could not be done."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from guided_fairseq.guidance.value import KEYWORDS
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.messages import Note, quoted
from guided_fairseq.pipeline.checker import Checker
from guided_fairseq.pipeline.evidence import Evidence
from guided_fairseq.pipeline.filling import fill
from guided_fairseq.pipeline.keywords import KeywordPlaces
from guided_fairseq.pipeline.length import Length
from guided_fairseq.pipeline.offers import Offer
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.pipeline.verify import Verified
from guided_fairseq.pipeline.writer import Draft
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.tokenizer import Tokenizer

_ON_THE_FOCUS = 0.5  # of the best sentence's worth
_NOTHING = Candidate("", 0.0, "", 0.0)
_Fits = Callable[[Sequence[Evidence]], bool]


class Assembled(NamedTuple):
    """A `Summary` whose notes are not yet put into a front's words."""

    candidates: list[Candidate]  # best first, and at least one
    evidence: list[Evidence]  # of the best
    notes: list[Note]


def assemble(verified: Verified, tokenizer: Tokenizer) -> Assembled:
    brief, max_len = verified.brief, verified.brief.request.options.max_len

    def fits(sentences: Sequence[Evidence]) -> bool:
        return not max_len or len(tokenizer.encode_target(_text(sentences))) <= max_len

    chosen = {
        candidate: sentences
        for candidate, offers in verified.written.items()
        if not verified.length and (sentences := _in_order(offers, brief, fits))
    }
    if not chosen:
        best, offers = next(iter(verified.written.items()), (_NOTHING, []))
        chosen = {best: _filled([*offers, *verified.reserve], verified, fits)}
    candidates = [replace(each, summary=_text(sentences)) for each, sentences in chosen.items()]
    evidence = next(iter(chosen.values()))
    notes = [*brief.notes, *verified.notes]
    if brief.document:
        notes += [*_on_the_length(brief, evidence), *_on_what_is_left_out(brief, evidence)]
    count = None if brief.request.options.candidates else 1
    return Assembled(candidates[:count], evidence, notes)


def as_written(draft: Draft, meaning: Meaning | None) -> Assembled:
    """With `meaning`, it has evidence, which shows what would have failed the check."""
    candidates, evidence = list(draft.candidates or [_NOTHING]), []
    if meaning:
        checker = Checker(draft.brief.request.document, meaning)
        evidence = checker.check(split_sentences(candidates[0].summary))
    return Assembled(candidates, evidence, [*draft.notes, *draft.brief.notes])


def _in_order(offers: Sequence[Offer], brief: Brief, fits: _Fits) -> list[Evidence]:
    """With no length to fill, all of the writer's sentences stay, in its order."""
    kept: list[Evidence] = []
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
            if not fits([*kept, *new, last]):
                break
            kept += [*new, last]
    return kept


def _filled(offers: Sequence[Offer], verified: Verified, fits: _Fits) -> list[Evidence]:
    brief = verified.brief
    size, ranking = len(brief.document.split()), brief.ranking
    length = verified.length or Length.usual(size, is_steered=False).within(brief.request.options)
    # Where the writer has only copied a sentence, the quote comes later and sets its worth.
    distinct = {offer.text: offer for offer in offers}.values()
    worthy = [offer for offer in distinct if offer.worth >= ranking.least_worth]
    return fill(worthy, length, fits, ranking.sections_to_cover)


def _on_the_length(brief: Brief, evidence: Sequence[Evidence]) -> Iterator[Note]:
    size, length = len(_text(evidence).split()), brief.length
    if not (evidence or any(brief.ranking.quotes)):
        yield Note("Found no statement in {} that a summary could give.")
    elif not evidence:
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
    if places and brief.ranking.topics and brief.ranking.worth[places].max() < _ON_THE_FOCUS:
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


def _text(sentences: Sequence[Evidence]) -> str:
    return " ".join(each.sentence for each in sentences)
