"""Hides what is to be avoided, which the model then cannot copy."""

from collections.abc import Sequence

from guided_fairseq.guidance.value import KEYWORDS, Guidance, Item
from guided_fairseq.text.inflections import base_forms
from guided_fairseq.text.sentences import split_sentences


def without_avoided(text: str, avoid: Sequence[str]) -> str:
    """Less the sentences that hold one of these phrases, as whole words in any inflection."""
    if not avoid:
        return text
    phrases, sentences = _phrases(avoid), split_sentences(text)
    kept = [sentence for sentence in sentences if not _holds(sentence, phrases)]
    return text if len(kept) == len(sentences) else "\n".join(kept)


def guidance_without_avoided(guidance: Guidance, avoid: Sequence[str]) -> Guidance:
    if not avoid:
        return guidance
    phrases = _phrases(avoid)
    items = (
        Item(kind, text if kind == KEYWORDS else without_avoided(text, avoid))
        for kind, text in guidance.items
    )
    return Guidance(tuple(item for item in items if item.text and not _holds(item.text, phrases)))


def _phrases(avoid: Sequence[str]) -> list[str]:
    return list(filter(str.strip, map(_spaced, avoid)))


def _holds(text: str, phrases: list[str]) -> bool:
    said = _spaced(text)
    return any(phrase in said for phrase in phrases)


def _spaced(text: str) -> str:
    return f" {' '.join(base_forms(text))} "
