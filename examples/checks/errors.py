"""Makes up errors: each function spoils a true claim, or gives None where it cannot."""

import re
from random import Random

from verdicts import Claim

from guided_fairseq.guidance.terms import STOP_WORDS, content_forms
from guided_fairseq.text.sentences import split_sentences

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_NUMBER = re.compile(r"(?<![\w.,-])\d+(?:[,.]\d+)*(?![\w])")
_VERB = re.compile(r"\b(is|are|was|were|will|could|would)( not)?\b(?!['’]| only| no\b| never)")
_LOST_WORDS = 4  # of the claim, that only the removed sentence held


def swapped_name(claim: Claim, chance: Random) -> Claim | None:
    return _swapped(_NAME, claim, chance)


def swapped_number(claim: Claim, chance: Random) -> Claim | None:
    return _swapped(_NUMBER, claim, chance)


def _swapped(pattern: re.Pattern[str], claim: Claim, chance: Random) -> Claim | None:
    """For one of another sentence, which is seldom the same thing by another name."""
    if not (own := list(pattern.finditer(claim.text))):
        return None
    old = chance.choice(own)
    others = [
        new
        for sentence in split_sentences(claim.source)
        if content_forms(sentence).isdisjoint(content_forms(old[0]))
        for new in pattern.findall(sentence)
        if new not in claim.text and new.lower() not in STOP_WORDS
        if abs(len(new) - len(old[0])) <= len(old[0]) // 2
    ]
    if not others:
        return None
    text = claim.text[: old.start()] + chance.choice(others) + claim.text[old.end() :]
    return Claim(claim.source, text, False)


def negated(claim: Claim, chance: Random) -> Claim | None:
    if not (verbs := list(_VERB.finditer(claim.text))):
        return None
    verb = chance.choice(verbs)
    turned = verb[1] if verb[2] else f"{verb[1]} not"
    return Claim(
        claim.source, claim.text[: verb.start()] + turned + claim.text[verb.end() :], False
    )


def half_supported(claim: Claim, chance: Random) -> Claim | None:
    """A claim that needs two sentences, with one of them taken away."""
    sentences, said = split_sentences(claim.source), content_forms(claim.text)
    rests = [" ".join(sentences[:at] + sentences[at + 1 :]) for at in range(len(sentences))]
    held = len(said & content_forms(claim.source))
    rests = [
        rest
        for rest in rests
        if _LOST_WORDS <= len(said & content_forms(rest)) <= held - _LOST_WORDS
    ]
    return Claim(chance.choice(rests), claim.text, False) if rests else None


ERRORS = (swapped_name, swapped_number, negated, half_supported)
