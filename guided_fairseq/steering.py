"""Turns what a person says matters into guidance text."""

import math
from collections.abc import Sequence

from guided_fairseq.errors import InputError
from guided_fairseq.text.sentences import split_sentences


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
