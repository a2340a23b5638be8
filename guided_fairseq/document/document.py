"""A text that knows its sentences, and where each of them stands."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, wraps
from typing import Self, TypeVar

from guided_fairseq.document import recent
from guided_fairseq.document.blocks import Origin, Sentence, sentences_of, text_of

Result = TypeVar("Result")

_BETWEEN_FILES = "\n\n"


class Document(str):
    """It goes wherever a string does. Any string made from it is a plain one."""

    origins: Sequence[Origin] = ()
    gaps: Sequence[str] = ()  # what could not be read, such as "page 3 is a picture"

    @classmethod
    def of(cls, text: str, origins: Sequence[Origin] = (), gaps: Sequence[str] = ()) -> Self:
        document = cls(text)
        document.origins, document.gaps = origins, gaps
        return document

    @classmethod
    def together(cls, named: Iterable[tuple[str, str]]) -> Self:
        """One document of several, each given after its name."""
        texts, origins, gaps, start = [], [], [], 0
        for name, text in named:
            own = as_document(text)
            origins += [
                origin._replace(start=start + origin.start, file=name)
                for origin in own.origins or [Origin(0)]
            ]
            gaps += [f"in {name}, {gap}" for gap in own.gaps]
            texts.append(text)
            start += len(text) + len(_BETWEEN_FILES)
        return cls.of(_BETWEEN_FILES.join(texts), origins, gaps)

    @cached_property
    def sentences(self) -> list[Sentence]:
        """It is split when they are first asked for, and never again."""
        return _split(self)

    @cached_property
    def digest(self) -> bytes:
        """Two documents have the same only if all that is known of them is the same."""
        return _digest(str(self), list(self.origins))

    def reduced_to(self, sentences: list[Sentence]) -> "Document":
        """They are some of its own, and keep their numbers."""
        rest = Document(text_of(sentences))
        rest.sentences = sentences
        rest.digest = _digest(self.digest, [sentence.number for sentence in sentences])
        return rest

    @property
    def files(self) -> list[str]:
        """The names of those that it was joined from. A lone file's text has none."""
        return list(dict.fromkeys(origin.file for origin in self.origins if origin.file))


def as_document(text: str) -> Document:
    return text if isinstance(text, Document) else Document(text)


def once_for_a_document(work: Callable[[Document], Result]) -> Callable[[Document], Result]:
    """For work that depends on the document alone. Its callers share the result, unchanged."""

    @wraps(work)
    def remembered(document: Document) -> Result:
        if not recent.SHORTEST_KEPT <= len(document) <= recent.MOST_KEPT:
            return work(document)
        results = recent.RECENT.results_of(document.digest, len(document))
        if work not in results:
            results[work] = work(document)
        return results[work]

    return remembered


@once_for_a_document
def _split(document: Document) -> list[Sentence]:
    return sentences_of(document, document.origins)


def _digest(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()
