"""What each sentence is worth to a summary: by its place, its words and its match with a focus."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex

from guided_fairseq.document.blocks import Kind, Sentence
from guided_fairseq.document.document import Document, once_for_a_document
from guided_fairseq.document.statements import Statement, statements
from guided_fairseq.finding.by_words import WordShares
from guided_fairseq.finding.gate import Ask
from guided_fairseq.guidance.salience import centralities, term_spread
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.progress import stoppable
from guided_fairseq.rules.quoting import quotable, quotes_of
from guided_fairseq.rules.references import leans_back
from guided_fairseq.text.words import words


class Worth(NamedTuple):
    scores: np.ndarray  # of each sentence
    quotes: list[str]  # each sentence as a summary may give it, or "" if none may
    least: float = 0.0  # of the best score; a sentence with less would be padding


# Chosen with benchmarks/focus.py, on the first half of each set. An answer is no likelier to stand
# early, so these are for topics alone.
_EARLY, _CENTRAL = 0.6, 0.3
_LEAST_FOR_A_QUESTION = 0.35
_OFF_TOPIC = 0.6  # what a rewriting loses, if it leaves out all that its source has of the focus
_SHORTEST_STATEMENT, _LONGEST_STATEMENT = 6, 45  # words
# Chosen with benchmarks/documents.py, on the first half of the PubMed sample.
_IN_A_REPORT = {"central": 1.0, "early": 0.5, "late": 0.5, "sums up": 0.3, "points away": -0.4}
_SUMS_UP = regex.compile(
    r"(?i)\b(?:in (?:conclusion|summary|short)|to sum up|overall"
    r"|we (?:conclude|found|find|recommend|propose|show|report)"
    r"|(?:this|our|the present) (?:study|report|paper|review|results|findings)"
    r"|recommends?|aims?|purpose)\b"
)
_POINTS_AWAY = regex.compile(r"(?i)\[ ?\d|\bet al\b|\b(?:figure|fig|table|appendix|see)\b")


class _Traits:
    """What the document alone tells. Each list and array has an item for each sentence."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._sentences, self.texts = sentences, [sentence.text for sentence in sentences]
        self.is_turn = np.array([sentence.block.kind == Kind.TURN for sentence in sentences])
        self.quotable = list(map(quotable, stoppable(self.texts)))
        # Each file has a start and a subject of its own.
        by_file = groupby(stoppable(sentences), lambda sentence: sentence.block.file)
        files = [[words(sentence.text) for sentence in own] for _, own in by_file]
        self.central = np.concatenate([centralities(own, term_spread(own)) for own in files])
        self.early = np.concatenate([1 / np.sqrt(1 + np.arange(len(own))) for own in files])

    @cached_property
    def leaning_back(self) -> list[int]:
        """The places of those that go on with the subject of the one before."""
        return [at for at, text in enumerate(stoppable(self.texts)) if at and leans_back(text)]

    @cached_property
    def in_a_report(self) -> np.ndarray:
        """A report says what matters at both of its ends, and says that it does."""
        signs = {
            "central": self.central,
            "early": self.early,
            "late": self.early[::-1],
            "sums up": self._have(_SUMS_UP),
            "points away": self._have(_POINTS_AWAY),
        }
        return np.sum([_IN_A_REPORT[name] * sign for name, sign in signs.items()], 0).clip(0.01)

    @cached_property
    def statements(self) -> list[tuple[Statement, float]]:
        """The whole ones, each with a factor, since much of what people say has hardly content."""
        found = []
        for each in stoppable(statements(self._sentences)):
            size = len(each.text.split())
            if _SHORTEST_STATEMENT <= size <= _LONGEST_STATEMENT and each.text[-1] != "?":
                found.append((each, 2 * len(set(content_words(each.text))) / (size + 5)))
        return found

    def _have(self, pattern: regex.Pattern) -> np.ndarray:
        return np.array([bool(pattern.search(text)) for text in stoppable(self.texts)])


@once_for_a_document
def _traits_of(document: Document) -> _Traits:
    return _Traits(document.sentences)


def worth_of(document: Document, asks: Sequence[Ask], is_report: bool) -> Worth:
    """A report is one long file, and not a story whose start says most."""
    traits = _traits_of(document)
    central, early, is_turn = traits.central, traits.early, traits.is_turn
    is_asked = any(ask.is_question for ask in asks)
    if asks:
        scores = _for_all(np.array([ask.match.scores for ask in asks]), traits.leaning_back)
        scores += (not is_asked) * ~is_turn * (_EARLY * early + _CENTRAL * central) / len(asks)
    else:
        scores = np.where(is_turn, central, traits.in_a_report if is_report else central + early)
    shares = np.max([np.zeros(len(is_turn)), *(ask.match.shares for ask in asks)], 0)
    quotes = quotes_of(traits.texts, traits.quotable, shares)
    quotes = ["" if turn else own for turn, own in zip(is_turn, quotes, strict=True)]
    for statement, factor in traits.statements:
        if not quotes[statement.place]:
            quotes[statement.place] = statement.quote
            scores[statement.place] *= factor
    return Worth(scores.clip(1e-3), quotes, _LEAST_FOR_A_QUESTION * is_asked)


def loss_of_focus(topics: Sequence[str], rewritten: str, source: str) -> float:
    kept, had = np.sum([WordShares([rewritten, source]).of(topic) for topic in topics], 0)
    return _OFF_TOPIC * max(0, had - kept) / len(topics)


def _for_all(scores: np.ndarray, leaning_back: Sequence[int]) -> np.ndarray:
    """From `[topics, sentences]`. Each topic gets its turn, and a sentence for several wins."""
    levelled = scores / scores.max(1, keepdims=True).clip(1e-6) * scores.max()
    joined = (levelled.max(0) + levelled.mean(0)) / 2
    for place in leaning_back:
        joined[place] = max(joined[place], 0.9 * joined[place - 1])
    return joined
