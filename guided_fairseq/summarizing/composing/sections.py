"""Divides a long document, or several, into sections, so that a summary draws on all of them."""

from collections.abc import Sequence

import numpy as np
import regex

from guided_fairseq.document.document import Document, as_document

# About two windows of a news model. A shorter text is a story, whose start says the most.
LONG_DOCUMENT = 1600  # words
_WORDS_A_SECTION = 65  # of the summary
_SURROUNDINGS = 350  # words
# Chosen on the first half of the PubMed sample; see docs/gains.md.
_WEIGHTS = {"central": 1.0, "early": 0.5, "late": 0.5, "sums up": 0.3, "points away": -0.4}
_SUMS_UP = regex.compile(
    r"(?i)\b(?:in (?:conclusion|summary|short)|to sum up|overall"
    r"|we (?:conclude|found|find|recommend|propose|show|report)"
    r"|(?:this|our|the present) (?:study|report|paper|review|results|findings)"
    r"|recommends?|aims?|purpose)\b"
)
_POINTS_AWAY = regex.compile(r"(?i)\[ ?\d|\bet al\b|\b(?:figure|fig|table|appendix|see)\b")


def sections_of(text: str, sentences: Sequence[str], aim: int) -> np.ndarray | None:
    """Each sentence's section, or None for a text that is one story. Each file is a section."""
    if isinstance(text, Document) and as_document(text).files:
        files = np.array([each.block.file for each in text.sentences])
        return np.concatenate([[0], (files[1:] != files[:-1]).cumsum()])
    ends = np.cumsum([len(each.split()) for each in sentences])
    if ends[-1] < LONG_DOCUMENT:
        return None
    return (ends - 1) * max(1, round(aim / _WORDS_A_SECTION)) // ends[-1]


def worth_in_report(sentences: Sequence[str], central: np.ndarray) -> np.ndarray:
    """A report says what matters at both of its ends, and says that it does."""
    early = 1 / np.sqrt(1 + np.arange(len(sentences)))
    signs = {
        "central": central,
        "early": early,
        "late": early[::-1],
        "sums up": np.array([bool(_SUMS_UP.search(each)) for each in sentences]),
        "points away": np.array([bool(_POINTS_AWAY.search(each)) for each in sentences]),
    }
    return np.sum([_WEIGHTS[name] * sign for name, sign in signs.items()], 0).clip(0.01)


def surroundings(places: Sequence[int], sentences: Sequence[str], sections: np.ndarray) -> str:
    """What the model reads to rewrite these sentences: they, and their nearest neighbours."""
    read, size = set(places), 0
    for step in (1, 2, 3, 4):
        for place, other in ((at, at + way * step) for way in (-1, 1) for at in places):
            is_near = 0 <= other < len(sentences) and sections[other] == sections[place]
            if is_near and other not in read and size < _SURROUNDINGS:
                read.add(other)
                size += len(sentences[other].split())
    return " ".join(sentences[place] for place in sorted(read))
