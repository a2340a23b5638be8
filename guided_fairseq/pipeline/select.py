"""The first step: what in the whole document matters, and how much should be said of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from guided_fairseq.document.document import Document
from guided_fairseq.inference.chat_model import AnyModel
from guided_fairseq.messages import Note, quoted
from guided_fairseq.pipeline.avoiding import of_what_was_read, without_avoided
from guided_fairseq.pipeline.finding import Finding, find
from guided_fairseq.pipeline.length import Length, length_for
from guided_fairseq.pipeline.ranking import Ranking, rank
from guided_fairseq.pipeline.request import Request
from guided_fairseq.pipeline.steering import Steering, steer
from guided_fairseq.pipeline.unreadable import gaps_in, why_unreadable
from guided_fairseq.progress import stage
from guided_fairseq.text.words import words

_EMPTY = Note("Found no text that the model reads in {}.")
_ALL_AVOIDED = Note("Every sentence of {} has something that {avoid} names, so none is left.")
_STAND_IN = "Used the model {1} for {0}, since the default one cannot read Bangla."
_NOTHING_TO_CUT = 25  # words
_LONGEST_WORD = 20  # characters, on average, in a script that has spaces


@dataclass(frozen=True, eq=False)
class Brief:
    """All that a writer is given. A "place" is an index into this document's sentences."""

    request: Request
    document: Document = field(default_factory=Document)  # less what is to be avoided
    steering: Steering = field(default_factory=Steering)
    ranking: Ranking = field(default_factory=Ranking)
    length: Length | None = None  # None leaves the length, and what to say, to the writer
    is_whole: bool = False  # the document is so short that it is its own summary
    notes: Sequence[Note] = ()
    finding: Finding = field(default_factory=Finding)


@stage("Finding what matters")
def select(request: Request, model: AnyModel) -> Brief:
    is_raw, told = request.options.raw, gaps_in(request.document)
    if model.is_stand_in:
        told.insert(0, Note(_STAND_IN, (model.name,)))
    if not is_raw and (note := why_unreadable(request.document, model)):
        return Brief(request, notes=[note, *told])
    document = without_avoided(request.document, request.avoid)
    steering = steer(request, document, model)
    notes = [*of_what_was_read(steering.notes, document, request.document), *told]
    if signs := [phrase for phrase in request.avoid if phrase.strip() and not words(phrase)]:
        notes.append(
            Note("Only words and numbers are avoided in {}, and not {}.", (quoted(signs),))
        )
    if not document.strip():
        notes = [_ALL_AVOIDED if request.document.strip() else _EMPTY, *notes]
        return Brief(request, notes=notes, finding=Finding(False if request.focus else None))
    if is_raw:
        return Brief(request, document, steering, notes=notes)

    length = length_for(request, document, model.least_tokens)
    finding = find(request, document, length, model)
    notes += of_what_was_read(finding.notes, document, request.document)
    if finding.answered is False:
        return Brief(request, notes=notes, finding=finding)
    ranking = rank(document, finding.asks, steering.guidance, length)
    size, is_whole = len(document.split()), False
    if len(document) <= _LONGEST_WORD * size:
        is_one_sentence = length and len(document.sentences) == 1 and size <= length.most
        is_whole = bool(is_one_sentence) or size <= (request.words or _NOTHING_TO_CUT)
        is_whole &= not (finding.asks and finding.readings) and not request.bullets
    elif request.words:
        notes.append(Note("Words were counted between spaces, of which {} has few."))
    return Brief(request, document, steering, ranking, length, is_whole, notes, finding)
