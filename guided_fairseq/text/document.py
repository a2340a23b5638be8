"""A text that knows which files and pages it came from."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, Self

from guided_fairseq.text.sentences import sentence_starts, split_sentences

_BETWEEN_FILES = "\n\n"


class Origin(NamedTuple):
    start: int  # in the text; it holds until the next origin's
    file: str | None = None  # only where there are several
    page: int | None = None  # counted from 1, whatever is printed on it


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
            own = text if isinstance(text, Document) else cls(text)
            origins += [
                Origin(start + at, name, page) for at, _, page in own.origins or [Origin(0)]
            ]
            gaps += [f"in {name}, {gap}" for gap in own.gaps]
            texts.append(text)
            start += len(text) + len(_BETWEEN_FILES)
        return cls.of(_BETWEEN_FILES.join(texts), origins, gaps)

    def by_file(self) -> list[tuple[str, str]]:
        """What `together` was given, as plain strings."""
        firsts = [next(own) for _, own in groupby(self.origins, lambda origin: origin.file)]
        ends = [origin.start for origin in firsts[1:]] + [len(self)]
        return [
            (first.file or "", self[first.start : end].strip())
            for first, end in zip(firsts, ends, strict=True)
        ]

    def sentence_origins(self) -> list[Origin]:
        """Where each sentence starts, or nothing for a lone file that has no pages."""
        if not self.origins:
            return []
        starts = [origin.start for origin in self.origins]
        return [
            self.origins[bisect_right(starts, at) - 1]
            for at in sentence_starts(self, split_sentences(self))
        ]


def files_of(text: str) -> list[str]:
    """The names of those that a text was joined from. A lone file's text has none."""
    origins = text.origins if isinstance(text, Document) else ()
    return list(dict.fromkeys(origin.file for origin in origins if origin.file))
