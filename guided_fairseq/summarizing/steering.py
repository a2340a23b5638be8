"""Puts a person's guidance in a form that this model can follow."""

from collections.abc import Sequence
from dataclasses import dataclass

from guided_fairseq.errors import InputError
from guided_fairseq.guidance import version_1
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.guidance.value import GIVEN, KEYWORDS, Guidance
from guided_fairseq.summarizing.avoiding import Avoided
from guided_fairseq.summarizing.keyword_sentences import sentences_for
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.wishes import Wishes


@dataclass(frozen=True)
class Steering:
    guidance: Guidance  # what the guidance encoder reads
    strength: float
    favoured: Sequence[str] = ()  # keywords that the search favours until they are written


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
    strength = model.card.config.strength if strength is None else strength
    keywords = guidance.texts(KEYWORDS)
    if KEYWORDS in trained_on or GIVEN in trained_on or not content_words(" ".join(keywords)):
        return Steering(guidance, strength)
    # A model that never saw a list of keywords finds nothing in one to copy but the list.
    others = guidance.without(KEYWORDS)
    return Steering(others + sentences_for(keywords, str(others), document), strength, keywords)
