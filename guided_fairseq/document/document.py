"""A text that knows its sentences, and where each of them stands."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self

from guided_fairseq.document.blocks import Origin, Sentence, sentences_of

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
        return sentences_of(self, self.origins)

    @property
    def files(self) -> list[str]:
        """The names of those that it was joined from. A lone file's text has none."""
        return list(dict.fromkeys(origin.file for origin in self.origins if origin.file))


def as_document(text: str) -> Document:
    return text if isinstance(text, Document) else Document(text)
