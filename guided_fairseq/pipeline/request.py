"""What a person asks of one document, whichever front it came through."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from guided_fairseq.decoding.settings import SearchSettings
from guided_fairseq.document.document import Document, as_document
from guided_fairseq.errors import InputError
from guided_fairseq.finding.focus import MOST_QUESTIONS, parts_of, without_orders
from guided_fairseq.guidance.value import KEYWORDS, SENTENCES, Guidance
from guided_fairseq.text.bangla import is_bangla
from guided_fairseq.text.lists import split_list

MAX_FOCUS_CHARACTERS = 2000
MAX_WORDS = 2000
MAX_BULLETS = 30
_USUAL_BULLETS = 5
MAX_CHARACTERS = 2_000_000  # about 700 pages
_SEARCH_OPTIONS = ("beam", "min_len", "max_len", "lenpen", "no_repeat_ngram_size")


@dataclass(frozen=True)
class Options:
    """What one call asks for all of its documents. None leaves the choice to the model."""

    raw: bool = False
    strength: float | None = None
    long: bool = False
    candidates: bool = False
    beam: int | None = None
    min_len: int | None = None
    max_len: int | None = None
    lenpen: float | None = None
    no_repeat_ngram_size: int | None = None
    batch_size: int | None = None

    def __post_init__(self) -> None:
        """Finds every mistake that needs no model, so that none waits for one to load."""
        if self.strength is not None and not 0 <= self.strength <= 1:
            raise InputError.naming("{strength} must be from 0 to 1, not {}.", self.strength)
        if self.candidates and (self.beam, self.lenpen) != (None, None):
            raise InputError.naming(
                "{candidates} draws its summaries, so it takes no {beam} or {lenpen}."
            )
        if (self.batch_size or 0) < 0:
            raise InputError.naming("{batch_size} must be 1 or more, not {}.", self.batch_size)
        replace(SearchSettings(min_len=0, max_len=sys.maxsize), **self.search)

    @property
    def search(self) -> dict[str, Any]:
        """The `SearchSettings` that were asked for."""
        asked = {name: getattr(self, name) for name in _SEARCH_OPTIONS}
        return {name: value for name, value in asked.items() if value is not None}


@dataclass(frozen=True)
class Request:
    document: Document
    options: Options
    guidance: Guidance = field(default_factory=Guidance)  # with the keywords and the highlights
    highlight: Sequence[int] = ()
    avoid: Sequence[str] = ()
    focus: str = ""
    words: int | None = None
    is_automatic: bool = False  # all of the guidance was chosen by a program
    bullets: int | None = None

    @cached_property
    def wants_a_bangla_model(self) -> bool:
        """`raw` gives the named model's own output, whatever that makes of the text."""
        return not self.options.raw and is_bangla(self.document)

    @classmethod
    def of(
        cls,
        text: str,
        place: str,
        options: Options,
        *,
        guidance: Guidance | None = None,
        keywords: str | Iterable[str] | None = None,
        highlight: Iterable[int] | None = None,
        avoid: str | Iterable[str] | None = None,
        focus: str | None = None,
        words: int | None = None,
        bullets: int | None = None,
        is_automatic: bool = False,
    ) -> Self:
        """Refuses what cannot be done. `place` is such as "news.csv, line 3", for messages."""
        document, focus = as_document(text), (focus or "").strip()
        _check(document, place, options, focus, words, bullets)
        focus, points, size = without_orders(focus)
        if points is not None:
            bullets = bullets or min(points or _USUAL_BULLETS, MAX_BULLETS)
        words = words or (min(size, MAX_WORDS) if size else None)
        highlight = sorted(set(highlight or ())) if document.strip() else []
        # A model reads the keywords first, then the highlighted sentences, then the rest.
        given = Guidance.of(KEYWORDS, keywords or ()) + _highlighted(document, place, highlight)
        avoid = split_list(avoid) if isinstance(avoid, str) else list(avoid or ())
        guidance, is_automatic = given + (guidance or Guidance()), is_automatic and not given
        wishes = guidance, highlight, avoid, focus, words, is_automatic, bullets
        return cls(document, options, *wishes)


def _check(
    document: str, place: str, options: Options, focus: str, words: int | None, bullets: int | None
) -> None:
    if options.raw and (focus or (words, bullets) != (None, None)):
        raise InputError.naming(
            "{raw} gives the model's own output, so it takes no {focus}, {words} or {bullets}. "
            "Drop one."
        )
    if bullets is not None and not 1 <= bullets <= MAX_BULLETS:
        raise InputError.naming(
            "{}: {bullets} must be from 1 to {}, not {}.", place, MAX_BULLETS, bullets
        )
    if len(focus) > MAX_FOCUS_CHARACTERS:
        raise InputError.naming(
            "{}: {focus} can have {:,} characters, and has {:,}. Give more as {guidance}.",
            *(place, MAX_FOCUS_CHARACTERS, len(focus)),
        )
    if (count := len(parts_of(focus))) > MOST_QUESTIONS:
        raise InputError.naming(
            "{}: {focus} can ask {} questions, and asks {}. Ask fewer at a time.",
            *(place, MOST_QUESTIONS, count),
        )
    if words is not None and not 1 <= words <= MAX_WORDS:
        raise InputError.naming(
            "{}: {words} must be from 1 to {}, not {}.", place, MAX_WORDS, words
        )
    if len(document) > MAX_CHARACTERS and (options.long or not options.raw):
        raise InputError.naming(
            "{}: a document that is read whole can have at most {:,} characters, and this one "
            "has {:,}. Split it.",
            *(place, MAX_CHARACTERS, len(document)),
        )


def _highlighted(document: Document, place: str, numbers: Sequence[int]) -> Guidance:
    if wrong := [number for number in numbers if not 1 <= number <= len(document.sentences)]:
        raise InputError(
            f"{place}: cannot highlight sentence {wrong[0]}. "
            f"The document's sentences are numbered 1 to {len(document.sentences)}."
        )
    return Guidance.of(SENTENCES, [document.sentences[number - 1].text for number in numbers])
