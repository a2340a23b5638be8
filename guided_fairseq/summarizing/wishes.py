"""What a person asks of one document, whichever front it came through."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from guided_fairseq.errors import InputError
from guided_fairseq.guidance.value import GIVEN, KEYWORDS, SENTENCES, Guidance
from guided_fairseq.text.lists import split_list
from guided_fairseq.text.sentences import split_sentences


@dataclass(frozen=True)
class Wishes:
    document: str
    place: str  # such as "news.csv, line 3", for messages
    guidance: Guidance = field(default_factory=Guidance)
    avoid: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        document: str,
        place: str,
        *,
        guidance: Guidance | str | None = None,
        keywords: str | Iterable[str] | None = None,
        highlight: Sequence[int] | None = None,
        avoid: str | Iterable[str] | None = None,
    ) -> Self:
        """The model reads the keywords first, then the highlighted sentences, then the rest."""
        if not isinstance(guidance, Guidance):
            guidance = Guidance.of(GIVEN, guidance or "")
        chosen = _highlighted(document, place, highlight or ())
        guidance = Guidance.of(KEYWORDS, keywords or ()) + Guidance.of(SENTENCES, chosen) + guidance
        avoid = split_list(avoid) if isinstance(avoid, str) else list(avoid or ())
        return cls(document, place, guidance, avoid)


def _highlighted(document: str, place: str, numbers: Sequence[int]) -> list[str]:
    if not (numbers and document.strip()):
        return []
    sentences = split_sentences(document)
    if wrong := [number for number in numbers if not 1 <= number <= len(sentences)]:
        raise InputError(
            f"{place}: cannot highlight sentence {min(wrong)}. "
            f"The document's sentences are numbered 1 to {len(sentences)}."
        )
    return [sentences[number - 1] for number in sorted(set(numbers))]
