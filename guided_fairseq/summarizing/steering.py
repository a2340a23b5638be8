"""Puts a person's guidance in a form that this model can follow."""

from collections.abc import Sequence
from dataclasses import dataclass

from guided_fairseq.errors import InputError
from guided_fairseq.guidance import version_1
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.guidance.value import GIVEN, KEYWORDS, SENTENCES, Guidance
from guided_fairseq.summarizing.avoiding import guidance_without_avoided
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.wishes import Wishes
from guided_fairseq.text.inflections import base_form
from guided_fairseq.text.sentences import split_sentences

_KEYWORD_SENTENCES = 3


@dataclass(frozen=True)
class Steering:
    guidance: Guidance  # what the guidance encoder reads
    strength: float
    favoured: Sequence[str] = ()  # keywords that the search favours until they are written


def steer(wishes: Wishes, document: str, model: Model, strength: float | None) -> Steering:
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
    guidance = guidance_without_avoided(guidance, wishes.avoid)
    strength = model.card.config.strength if strength is None else strength
    keywords = guidance.texts(KEYWORDS)
    if KEYWORDS in trained_on or GIVEN in trained_on or not _terms(" ".join(keywords)):
        return Steering(guidance, strength)
    # A model that never saw a list of keywords finds nothing in one to copy but the list.
    others = guidance.without(KEYWORDS)
    return Steering(others + _sentences_for(keywords, str(others), document), strength, keywords)


def _sentences_for(keywords: list[str], said: str, document: str) -> Guidance:
    """The few sentences that hold the most keywords not yet `said`, and then those left over."""
    wanted = _terms(" ".join(keywords)) - _terms(said)
    sentences = split_sentences(document)
    held = [_terms(sentence) & wanted for sentence in sentences]
    chosen = []
    for _ in range(_KEYWORD_SENTENCES):
        gains = [len(terms & wanted) for terms in held]
        if any(gains):
            chosen.append(gains.index(max(gains)))
            wanted -= held[chosen[-1]]
    quoted = Guidance.of(SENTENCES, [sentences[index] for index in sorted(chosen)])
    return quoted + Guidance.of(KEYWORDS, [each for each in keywords if _terms(each) & wanted])


def _terms(text: str) -> set[str]:
    return set(map(base_form, content_words(text)))
