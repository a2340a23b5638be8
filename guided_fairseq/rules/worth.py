"""What each sentence of a prose document is worth to a summary, with or without a focus."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex

from guided_fairseq.document.blocks import Sentence
from guided_fairseq.guidance.salience import centralities, term_spread
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.messages import Note
from guided_fairseq.rules import focus
from guided_fairseq.rules.quoting import quotes_of
from guided_fairseq.rules.references import leans_back
from guided_fairseq.text.words import words


class Worth(NamedTuple):
    scores: np.ndarray  # of each sentence
    quotes: list[str]  # each sentence as a summary may give it, or "" if none may
    topics: Sequence[str] = ()  # those of the focus that the document covers
    notes: Sequence[Note] = ()
    least: float = 0.0  # of the best score; a sentence with less would be padding


class _Weights(NamedTuple):
    """The weights are beside 1 for the focus's own words."""

    meaning: float
    position: float
    centrality: float
    least: float = 0.0


# Chosen with benchmarks/focus.py, on the first half of each set.
_TOPIC = _Weights(meaning=0.25, position=0.4, centrality=0.1)
# An answer seldom has the words of its question, and is no likelier to stand early.
_QUESTION = _Weights(meaning=1.5, position=0.05, centrality=0.05, least=0.35)
_OFF_TOPIC = 0.6  # what a rewriting loses, if it leaves out all that its source has of the focus
# Chosen with benchmarks/documents.py, on the first half of the PubMed sample.
_IN_A_REPORT = {"central": 1.0, "early": 0.5, "late": 0.5, "sums up": 0.3, "points away": -0.4}
_SUMS_UP = regex.compile(
    r"(?i)\b(?:in (?:conclusion|summary|short)|to sum up|overall"
    r"|we (?:conclude|found|find|recommend|propose|show|report)"
    r"|(?:this|our|the present) (?:study|report|paper|review|results|findings)"
    r"|recommends?|aims?|purpose)\b"
)
_POINTS_AWAY = regex.compile(r"(?i)\[ ?\d|\bet al\b|\b(?:figure|fig|table|appendix|see)\b")


def worth_in_prose(
    sentences: Sequence[Sentence], asked: str, is_report: bool, meaning: Meaning
) -> Worth:
    """`asked` is the focus. A report is one long file, and not a story whose start says most."""
    texts = [sentence.text for sentence in sentences]
    # Each file has a start and a subject of its own.
    by_file = groupby(sentences, lambda sentence: sentence.block.file)
    files = [[words(sentence.text) for sentence in own] for _, own in by_file]
    central = np.concatenate([centralities(own, term_spread(own)) for own in files])
    early = np.concatenate([1 / np.sqrt(1 + np.arange(len(own))) for own in files])
    topics = focus.topics_of(asked)
    found = focus.match(topics, texts, meaning) if topics else None
    if not (found and found.topics):
        scores = _in_a_report(texts, central, early) if is_report else central + early
        return Worth(
            scores, quotes_of(texts, np.zeros(len(texts))), (), found.notes if found else ()
        )
    weights = _QUESTION if any(map(focus.is_question, found.topics)) else _TOPIC
    scores = _for_all(found.by_words + weights.meaning * found.by_meaning.clip(0), texts)
    scores += weights.position * early + weights.centrality * central
    quotes = quotes_of(texts, found.by_words.max(0))
    return Worth(scores, quotes, found.topics, found.notes, weights.least)


def loss_of_focus(topics: Sequence[str], rewritten: str, source: str) -> float:
    kept, had = focus.by_words(topics, [rewritten, source]).sum(0)
    return _OFF_TOPIC * max(0, had - kept) / len(topics)


def _in_a_report(texts: Sequence[str], central: np.ndarray, early: np.ndarray) -> np.ndarray:
    """A report says what matters at both of its ends, and says that it does."""
    signs = {
        "central": central,
        "early": early,
        "late": early[::-1],
        "sums up": np.array([bool(_SUMS_UP.search(text)) for text in texts]),
        "points away": np.array([bool(_POINTS_AWAY.search(text)) for text in texts]),
    }
    return np.sum([_IN_A_REPORT[name] * sign for name, sign in signs.items()], 0).clip(0.01)


def _for_all(scores: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    """From `[topics, sentences]`. Each topic gets its turn, and a sentence for several wins."""
    levelled = scores / scores.max(1, keepdims=True) * scores.max()
    joined = (levelled.max(0) + levelled.mean(0)) / 2
    for place in range(1, len(texts)):
        if leans_back(texts[place]):  # and so goes on with the same subject
            joined[place] = max(joined[place], 0.9 * joined[place - 1])
    return joined
