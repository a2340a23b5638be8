"""Puts a person's guidance in a form that this model can follow."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from guided_fairseq.errors import InputError
from guided_fairseq.guidance import version_1
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.guidance.value import GIVEN, KEYWORDS, RETRIEVED, SENTENCES, Guidance
from guided_fairseq.summarizing.avoiding import Avoided
from guided_fairseq.summarizing.keyword_sentences import absent_from, sentences_for, sentences_near
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.notes import Note
from guided_fairseq.summarizing.wishes import Wishes

# Of a stock model's own strength, for guidance that a program chose. All of it lowers ROUGE.
AUTOMATIC_SHARE = 0.3
_RETRIEVED_LEFT_OUT = Note(
    "The model was not trained on retrieved summaries, and would copy other articles' facts, "
    "so they were not used for {}. Give a {strength} to use them all the same."
)
_SENTENCES_LEFT_OUT = Note(
    "Sentences that were found automatically make this model's summaries worse, "
    "so they were not used for {}. Give a {strength} to use them all the same."
)
_RETRIEVED_MAY_BE_COPIED = Note(
    "The model was not trained on retrieved summaries, "
    "so it may copy other articles' facts into the summary of {}."
)


@dataclass(frozen=True)
class Steering:
    guidance: Guidance  # what the guidance encoder reads
    strength: float
    favoured: Sequence[str] = ()  # keywords that the search favours until they are written
    absent: Sequence[str] = ()  # keywords that the document lacks, which it must not write
    notes: Sequence[Note] = ()
    is_by_meaning: bool = False  # some of the guidance stands for a keyword in other words


def steer(
    wishes: Wishes, document: str, avoided: Avoided, model: Model, strength: float | None
) -> Steering:
    """`document` is all of the text that may be read."""
    guidance, trained_on = wishes.guidance, model.card.trained_on
    if guidance and not model.card.takes_guidance:
        raise InputError.naming(
            "{} has not been trained with guidance, and would ignore it. "
            "Leave the guidance out ({guidance:None}), or use a guided model.",
            model.name,
        )
    # A trained model reads plain text as it stands, just as it did in training.
    if not trained_on:
        guidance = version_1.with_kinds(guidance, wishes.document)
    guidance = avoided.out_of_guidance(guidance)
    notes = []
    is_cautious = wishes.is_automatic and model.is_stock and strength is None
    if is_cautious and RETRIEVED in guidance.kinds:
        guidance = guidance.without(RETRIEVED)
        notes.append(_RETRIEVED_LEFT_OUT)
    elif RETRIEVED in guidance.kinds and not {RETRIEVED, GIVEN} & {*trained_on}:
        notes.append(_RETRIEVED_MAY_BE_COPIED)
    if is_cautious and SENTENCES in guidance.kinds and not wishes.is_predicted:
        guidance = guidance.without(SENTENCES)
        notes.append(_SENTENCES_LEFT_OUT)
    if strength is None:
        strength = model.card.config.strength * (AUTOMATIC_SHARE if is_cautious else 1)
    keywords = guidance.texts(KEYWORDS)
    lacking = absent_from(document, keywords) if keywords and document.strip() else []
    reads_lists = KEYWORDS in trained_on or GIVEN in trained_on
    # Plain text that only looks like keywords is never dropped.
    absent = (
        [] if reads_lists else [each for each in lacking if each in wishes.guidance.texts(KEYWORDS)]
    )
    if kept := [each for each in lacking if each not in absent]:
        template = "Did not find {1} in {0}. The model may write it all the same."
        notes.append(Note(template, (quoted(kept),)))
    if reads_lists or not content_words(" ".join(keywords)):
        return Steering(guidance, strength, notes=notes)
    near = sentences_near(absent, document, model.meaning)
    if near:
        template = "Did not find {1} in {0}, so the summary follows what is nearest in meaning."
        notes.append(Note(template, (quoted(near),)))
    if ignored := [keyword for keyword in absent if keyword not in near]:
        notes.append(
            Note("Did not find {1} in {0}, so the summary leaves it out.", (quoted(ignored),))
        )
    # A model that never saw a list of keywords finds nothing in one to copy but the list.
    keywords = [keyword for keyword in keywords if keyword not in absent]
    others = guidance.without(KEYWORDS) + Guidance.of(
        SENTENCES, dict.fromkeys(each for own in near.values() for each in own)
    )
    guidance = others + sentences_for(keywords, str(others), document)
    return Steering(guidance, strength, keywords, absent, notes, bool(near))


def quoted(keywords: Iterable[str]) -> str:
    return " or ".join(f'"{keyword}"' for keyword in keywords)
