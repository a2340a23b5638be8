"""What a document has on a request's focus, and what the answer writer is to read of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from guided_fairseq.document.blocks import Kind
from guided_fairseq.document.document import Document
from guided_fairseq.finding.focus import parts_of
from guided_fairseq.finding.gate import Ask
from guided_fairseq.finding.passages import passages_of
from guided_fairseq.finding.search import Search
from guided_fairseq.guidance.salience import centralities, term_spread
from guided_fairseq.inference.chat_model import AnyModel, ChatModel
from guided_fairseq.messages import Note, quoted
from guided_fairseq.pipeline.length import LONG_DOCUMENT, Length
from guided_fairseq.pipeline.request import Request
from guided_fairseq.text.words import words

# A summary with no focus answers these, where the answer writer has to write it.
_OF_A_MEETING = ("What was decided?", "Who will do what, and by when?")
_OF_ANY_DOCUMENT = ("What are the main points?",)
# Asked what was decided in a stretch of talk, it reports a mere suggestion as a decision.
_OF_A_PART = "What were the main points that each speaker made?"
_WORDS_A_READING = 22  # that the answer writer makes of one
_MOST_READINGS, _PASSAGES_A_RUN = 8, 5
_LONGEST_NEAREST = 500  # characters
_BY_WORDS = Note("The focus was looked for in {} by its words alone, not by meaning.")
_NARROWED = Note(
    "Only the passages of {} that best match the focus's words were read, since it is very long. "
    "Try the document's own words."
)


class Reading(NamedTuple):
    ask: Ask
    places: Sequence[int]  # of the sentences that the writer reads
    has_the_answer: bool = False  # as the gate found, so the writer may not decline


@dataclass(frozen=True)
class Finding:
    answered: bool | None = None  # None where there is no focus
    asks: Sequence[Ask] = ()  # those of the focus that the document covers
    readings: Sequence[Reading] = ()  # none where a summarizer is to write
    notes: Sequence[Note] = ()


def find(request: Request, document: Document, length: Length | None, model: AnyModel) -> Finding:
    parts = parts_of(request.focus)
    is_talk = any(sentence.block.kind == Kind.TURN for sentence in document.sentences)
    # A model for news changes who said what in a transcript.
    is_for_the_reader = (is_talk and not isinstance(model, ChatModel)) or model.answers_questions
    if not (parts or is_for_the_reader):
        return Finding(answered=True if request.focus else None)
    passages, aim = passages_of(document), length.aim if length else 0
    if not passages.spans:
        return Finding(answered=False if request.focus else None)

    def ask(focus: str) -> Ask:
        return Ask(Search(passages, focus, model.meaning), model, aim)

    if not parts:
        # These questions would leave out a file that answers none of them.
        if request.document.files or not (passages.is_latin and model.reader):
            readings = []
        elif is_talk and len(document.split()) >= LONG_DOCUMENT:
            readings = _by_part(ask(_OF_A_PART), aim)
        else:
            usual = _OF_A_MEETING if is_talk else _OF_ANY_DOCUMENT
            readings = _further(list(map(ask, usual)), aim, [])
        return Finding(True if request.focus else None, readings=readings)
    asks = list(map(ask, parts))
    covered = [each for each in asks if each.is_covered]
    is_read = is_for_the_reader or any(each.is_question for each in covered)
    is_sized = request.words or request.bullets
    readings = [Reading(each, own, True) for each in covered if is_read for own in each.readings]
    if readings and is_sized:
        readings += _further(covered, aim, readings)
    return Finding(bool(covered), covered, readings, list(_notes(asks, covered)))


def _further(asks: Sequence[Ask], aim: float, given: Sequence[Reading]) -> list[Reading]:
    """The best passages that are still unread, in as many readings as make so many words."""
    count = max(len(asks), min(_MOST_READINGS, round(aim / _WORDS_A_READING)))
    readings = list(given)
    for ask in islice(cycle(asks), max(0, count - len(given))):
        search = ask.search
        read = {place for each in readings if each.ask is ask for place in each.places}
        unread = (at for at in search.ranked if read.isdisjoint(search.passages.spans[at]))
        if places := search.fitted(unread) if read else search.reading:
            readings.append(Reading(ask, places))
    return readings[len(given) :]


def _by_part(ask: Ask, aim: float) -> list[Reading]:
    """Of each part of a long document, the run of passages that is most about its subject."""
    texts = list(map(words, ask.search.passages.texts))
    central = np.convolve(centralities(texts, term_spread(texts)), np.ones(3), "same")
    count = min(_MOST_READINGS, len(texts), max(1, round(aim / _WORDS_A_READING)))
    readings = []
    for part in np.array_split(np.arange(len(texts)), count):
        middle = part[central[part].argmax()]
        nearest = part[np.argsort(abs(part - middle), stable=True)]
        readings.append(Reading(ask, ask.search.fitted(nearest[:_PASSAGES_A_RUN].tolist())))
    return readings


def nearest_passage(ask: Ask) -> Note:
    passages = ask.search.passages
    said = " ".join(passages.sentences[at].text for at in passages.spans[ask.search.ranked[0]])
    nearest = shorten(said, _LONGEST_NEAREST, placeholder=" …")
    return Note('The nearest passage of {} is: "{}"', (nearest,))


def _notes(asks: Sequence[Ask], covered: Sequence[Ask]) -> Iterator[Note]:
    # A question of two halves is asked whole as well.
    answered = [each.focus.rstrip("?") for each in covered]
    lacking = [each for each in asks if not any(each.focus.rstrip("?") in own for own in answered)]
    if missing := [code for each in lacking for code in each.search.identifiers.missing]:
        yield Note("Did not find {1} in {0}, which has only others like it.", (quoted(missing),))
    if lacking and covered:
        yield Note("Found nothing on {1} in {0}.", (quoted(each.focus for each in lacking),))
    elif lacking:
        yield nearest_passage(lacking[0])
    if lacking and lacking[0].search.is_narrowed:
        yield _NARROWED
    if any(each.match.coverage is None for each in covered or lacking[:1]):
        yield _BY_WORDS
