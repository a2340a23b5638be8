"""What a document has on a request's focus, and what the answer writer is to read of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import NamedTuple

from guided_fairseq.document.blocks import Kind
from guided_fairseq.document.document import Document
from guided_fairseq.finding.focus import parts_of
from guided_fairseq.finding.gate import Ask
from guided_fairseq.finding.passages import Passages
from guided_fairseq.finding.search import Search
from guided_fairseq.inference.model import Model
from guided_fairseq.messages import Note, quoted
from guided_fairseq.pipeline.length import Length
from guided_fairseq.pipeline.request import Request

# A summary with no focus answers these, where the answer writer has to write it.
_OF_A_MEETING = ("What was decided?", "Who will do what, and by when?")
_OF_ANY_DOCUMENT = ("What are the main points?",)
_WORDS_A_READING = 30  # that the answer writer makes of one
_MOST_READINGS = 8
_LONGEST_NEAREST = 500  # characters
_BY_WORDS = Note("The focus was looked for in {} by its words alone, not by meaning.")


class Reading(NamedTuple):
    ask: Ask
    places: Sequence[int]  # of the sentences that the writer reads


@dataclass(frozen=True)
class Finding:
    answered: bool | None = None  # None where there is no focus
    asks: Sequence[Ask] = ()  # those of the focus that the document covers
    readings: Sequence[Reading] = ()  # none where a summarizer is to write
    notes: Sequence[Note] = ()


def find(request: Request, document: Document, length: Length | None, model: Model) -> Finding:
    parts = parts_of(request.focus)
    is_talk = any(sentence.block.kind == Kind.TURN for sentence in document.sentences)
    # A model for news changes who said what in a transcript.
    is_for_the_reader = is_talk or model.answers_questions
    if not (parts or is_for_the_reader):
        return Finding(answered=True if request.focus else None)
    passages, aim = Passages(document.sentences), length.aim if length else 0
    if not passages.spans:
        return Finding(answered=False if request.focus else None)

    def ask(focus: str) -> Ask:
        return Ask(Search(passages, focus, model.meaning), model, aim)

    if not parts:
        usual = list(map(ask, _OF_A_MEETING if is_talk else _OF_ANY_DOCUMENT))
        # These questions would leave out a file that answers neither.
        is_read = bool(passages.is_latin and not request.document.files and model.reader)
        readings = _readings(usual, aim) if is_read else ()
        return Finding(True if request.focus else None, readings=readings)
    asks = list(map(ask, parts))
    covered = [each for each in asks if each.is_covered]
    is_read = is_for_the_reader or any(each.is_question for each in covered)
    is_sized = request.words or request.bullets
    readings = _readings(covered, aim if is_sized else 0) if is_read and covered else ()
    return Finding(bool(covered), covered, readings, list(_notes(asks, covered)))


def _readings(asks: Sequence[Ask], words: float) -> list[Reading]:
    """One for each. For a longer text, the next best passages make further ones."""
    turns = min(_MOST_READINGS, round(words / _WORDS_A_READING)) // len(asks)
    readings = []
    for ask in asks:
        search, read = ask.search, set(ask.search.reading)
        readings.append(Reading(ask, search.reading))
        for _ in range(turns - 1):
            unread = [at for at in search.ranked if read.isdisjoint(search.passages.spans[at])]
            if places := search.fitted(unread):
                readings.append(Reading(ask, places))
                read.update(places)
    return readings


def _notes(asks: Sequence[Ask], covered: Sequence[Ask]) -> Iterator[Note]:
    lacking = [each for each in asks if each not in covered]
    if missing := [code for each in lacking for code in each.search.identifiers.missing]:
        yield Note("Did not find {1} in {0}, which has only others like it.", (quoted(missing),))
    if lacking and covered:
        yield Note("Found nothing on {1} in {0}.", (quoted(each.focus for each in lacking),))
    elif lacking:
        search = lacking[0].search
        places = search.passages.spans[search.ranked[0]]
        said = " ".join(search.passages.sentences[place].text for place in places)
        nearest = shorten(said, _LONGEST_NEAREST, placeholder=" …")
        yield Note('The nearest passage of {} is: "{}"', (nearest,))
    if any(each.match.coverage is None for each in covered or lacking[:1]):
        yield _BY_WORDS
