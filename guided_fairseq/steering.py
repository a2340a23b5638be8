"""Turns what a person says matters into guidance text."""

import math
from collections.abc import Sequence

import regex

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.text.sentences import split_sentences

_KEYWORD_SENTENCES = 3
_LONGEST_KEYWORD = 10  # words, which admits a list with no commas
_SENTENCE_END = regex.compile(r"(?<!\b\p{Lu})[.!?।]\W{0,3}$")


def check_strength(strength: float | None) -> None:
    if strength is not None and not (math.isfinite(strength) and 0 <= strength <= 1):
        raise InputError(f"--strength must be from 0 to 1, not {strength}.")


def compose_guidance(
    document: str,
    place: str,
    *,
    text: str | None = None,
    keywords: str | Sequence[str] | None = None,
    highlight: Sequence[int] | None = None,
) -> str:
    """Keywords, then highlighted sentences (counted from 1), then free text."""
    if isinstance(keywords, str):
        keywords = keywords.split(",")
    parts = [", ".join(filter(None, map(str.strip, keywords or ())))]
    if highlight and document.strip():
        sentences = split_sentences(document)
        for number in sorted(set(highlight)):
            if not 1 <= number <= len(sentences):
                raise InputError(
                    f"{place}: cannot highlight sentence {number}. "
                    f"The document's sentences are numbered 1 to {len(sentences)}."
                )
            parts.append(sentences[number - 1])
    return "\n".join(filter(None, [*parts, (text or "").strip()]))


def keywords_to_sentences(document: str, guidance: str) -> str:
    """Replaces lists of keywords by the few sentences that hold the most of them.

    A model that was never trained on guidance reads it as it would a document, and a bare list
    gives it nothing to copy but the list. Keywords that those sentences lack stay, at the end.
    """
    lines = [line.strip() for line in guidance.split("\n")]
    lists = dict.fromkeys(filter(_is_keyword_list, lines))
    prose = [line for line in lines if line not in lists]
    keywords = [item.strip() for line in lists for item in line.split(",")]
    if not (wanted := _terms(" ".join(keywords))):
        return guidance
    wanted -= _terms(" ".join(prose))
    sentences = split_sentences(document)
    held = [_terms(sentence) & wanted for sentence in sentences]
    chosen = []
    for _ in range(_KEYWORD_SENTENCES):
        gains = [len(terms & wanted) for terms in held]
        if any(gains):
            chosen.append(gains.index(max(gains)))
            wanted -= held[chosen[-1]]
    rest = ", ".join(keyword for keyword in keywords if _terms(keyword) & wanted)
    return "\n".join(filter(None, [*prose, *(sentences[index] for index in sorted(chosen)), rest]))


def _is_keyword_list(line: str) -> bool:
    """Short items between commas, with no full stop but that of a "U.S." at the end."""
    is_short_items = all(len(item.split()) <= _LONGEST_KEYWORD for item in line.split(","))
    return is_short_items and not _SENTENCE_END.search(line)


def _terms(text: str) -> set[str]:
    return {word.removesuffix("s") for word in content_words(text)}
