"""Puts a person's guidance in a form that this model can follow."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.guidance import version_1
from guided_fairseq.guidance.value import GIVEN, KEYWORDS, RETRIEVED, SENTENCES, Guidance
from guided_fairseq.inference.chat_model import AnyModel
from guided_fairseq.messages import Note, quoted
from guided_fairseq.pipeline.avoiding import guidance_without_avoided
from guided_fairseq.pipeline.keywords import KeywordPlaces, is_sought, sentences_near
from guided_fairseq.pipeline.request import Request

# Of a stock model's own strength, for guidance that a program chose; see benchmarks/steering.py.
AUTOMATIC_SHARE = 0.3
_RETRIEVED_MAY_BE_COPIED = Note(
    "The model was not trained on retrieved summaries, "
    "so it may copy other articles' facts into the summary of {}."
)


@dataclass(frozen=True)
class Steering:
    guidance: Guidance = field(default_factory=Guidance)  # what the guidance encoder reads
    strength: float = 0.0
    favoured: Sequence[str] = ()  # keywords that the search favours until they are written
    absent: Sequence[str] = ()  # keywords that the document lacks, which it must not write
    notes: Sequence[Note] = ()
    not_found: Sequence[str] = ()  # all that the document lacks, which a trained model still gets


def refuse_unusable_guidance(request: Request, model: AnyModel) -> None:
    if request.guidance and not model.takes_guidance:
        raise InputError.naming(
            "{} has not been trained with guidance, and would ignore it. "
            "Leave the guidance out ({guidance:None}), or use a guided model.",
            model.name,
        )


def steer(request: Request, document: Document, model: AnyModel) -> Steering:
    """`document` is all of the text that may be read."""
    refuse_unusable_guidance(request, model)
    guidance, trained_on, notes = request.guidance, model.trained_on, []
    # A trained model reads plain text as it stands, just as it did in training.
    if not trained_on:
        guidance = version_1.with_kinds(guidance, request.document)
    guidance = guidance_without_avoided(guidance, request.avoid)
    may_copy = RETRIEVED in guidance.kinds and not {RETRIEVED, GIVEN} & {*trained_on}
    if may_copy and request.options.raw:
        notes.append(_RETRIEVED_MAY_BE_COPIED)
    if (strength := request.options.strength) is None:
        share = AUTOMATIC_SHARE if request.is_automatic and model.is_stock else 1
        strength = share * model.strength
    keywords = guidance.texts(KEYWORDS)
    if not (any(map(is_sought, keywords)) and document.strip()):
        return Steering(guidance, strength, notes=notes)

    sentences = [sentence.text for sentence in document.sentences]
    places = KeywordPlaces(keywords, document)
    # Plain text that only looks like keywords is never dropped.
    absent = [each for each in places.absent if each in request.guidance.texts(KEYWORDS)]
    reads_lists = KEYWORDS in trained_on or GIVEN in trained_on
    if kept := [each for each in places.absent if reads_lists or each not in absent]:
        outcome = " The model may write it all the same." * request.options.raw
        notes.append(Note("Did not find {1} in {0}." + outcome, (quoted(kept),)))
    if reads_lists:
        return Steering(guidance, strength, notes=notes, not_found=places.absent)
    if near := sentences_near(absent, sentences, model.meaning):
        template = "Did not find {1} in {0}, so the summary follows what is nearest in meaning."
        notes.append(Note(template, (quoted(near),)))
    if ignored := [keyword for keyword in absent if keyword not in near]:
        template = "Did not find {1} in {0}, so the summary leaves it out."
        notes.append(Note(template, (quoted(ignored),)))
    # A model that never saw a list of keywords finds nothing in one to copy but the list.
    nearest = dict.fromkeys(each for own in near.values() for each in own)
    others = guidance.without(KEYWORDS) + Guidance.of(SENTENCES, nearest)
    unsaid = KeywordPlaces([k for k in keywords if k not in absent], [str(others)]).incomplete
    guidance = others + places.guidance_for(unsaid)
    return Steering(guidance, strength, places.spellings(), absent, notes, places.absent)
