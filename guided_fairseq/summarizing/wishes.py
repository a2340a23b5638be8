"""What a person asks of one document, whichever front it came through."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from guided_fairseq.document.document import as_document
from guided_fairseq.errors import InputError
from guided_fairseq.guidance.value import GIVEN, KEYWORDS, SENTENCES, Guidance
from guided_fairseq.messages import Message
from guided_fairseq.text.lists import split_list
from guided_fairseq.text.sentences import split_sentences

MAX_FOCUS_CHARACTERS = 2000
MAX_WORDS = 2000
MAX_CHARACTERS = 2_000_000  # about 700 pages


@dataclass(frozen=True)
class Wishes:
    document: str
    place: str  # such as "news.csv, line 3", for messages
    guidance: Guidance = field(default_factory=Guidance)
    avoid: Sequence[str] = ()
    focus: str = ""
    words: int | None = None
    is_automatic: bool = False  # the guidance was chosen by a program
    is_predicted: bool = False  # and that program is a trained model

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
        focus: str | None = None,
        words: int | None = None,
        is_automatic: bool = False,
        is_predicted: bool = False,
    ) -> Self:
        """The model reads the keywords first, then the highlighted sentences, then the rest."""
        if not isinstance(guidance, Guidance):
            guidance = Guidance.of(GIVEN, guidance or "")
        chosen = _highlighted(document, place, highlight or ())
        guidance = Guidance.of(KEYWORDS, keywords or ()) + Guidance.of(SENTENCES, chosen) + guidance
        avoid = split_list(avoid) if isinstance(avoid, str) else list(avoid or ())
        focus = (focus or "").strip()
        if len(focus) > MAX_FOCUS_CHARACTERS:
            raise InputError.naming(
                "{}: {focus} can have {:,} characters, and has {:,}. Give more as {guidance}.",
                *(place, MAX_FOCUS_CHARACTERS, len(focus)),
            )
        if words is not None and not 1 <= words <= MAX_WORDS:
            raise InputError.naming(
                "{}: {words} must be from 1 to {}, not {}.", place, MAX_WORDS, words
            )
        is_automatic &= not (keywords or highlight)
        return cls(document, place, guidance, avoid, focus, words, is_automatic, is_predicted)

    @property
    def files(self) -> list[str]:
        return as_document(self.document).files

    @property
    def is_composed(self) -> bool:
        """From the whole document, and not left to the model."""
        return bool(self.focus or self.words or self.files)

    def check_length(self) -> None:
        """For a document that is to be read whole."""
        if len(self.document) > MAX_CHARACTERS:
            option = "{focus}" if self.focus else "{words}" if self.words else "{long}"
            option = "{together}" if self.files else option
            raise InputError.naming(
                "{}: {} reads at most {:,} characters, and the document has {:,}. Split it.",
                *(self.place, Message(option), MAX_CHARACTERS, len(self.document)),
            )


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
