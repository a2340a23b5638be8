"""What each sentence is worth to a summary: by its place, its words and its match with a focus."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex

from guided_fairseq.document.blocks import Kind, Sentence
from guided_fairseq.document.statements import statements
from guided_fairseq.finding.gate import Ask
from guided_fairseq.finding.sentences import word_shares
from guided_fairseq.guidance.salience import centralities, term_spread
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.rules.quoting import quotes_of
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


def worth_of(sentences: Sequence[Sentence], asks: Sequence[Ask], is_report: bool) -> Worth:
    """A report is one long file, and not a story whose start says most."""
    texts = [sentence.text for sentence in sentences]
    # Each file has a start and a subject of its own.
    by_file = groupby(sentences, lambda sentence: sentence.block.file)
    files = [[words(sentence.text) for sentence in own] for _, own in by_file]
    central = np.concatenate([centralities(own, term_spread(own)) for own in files])
    early = np.concatenate([1 / np.sqrt(1 + np.arange(len(own))) for own in files])
    is_turn = np.array([sentence.block.kind == Kind.TURN for sentence in sentences])
    is_asked = any(ask.is_question for ask in asks)
    if asks:
        scores = _for_all(np.array([ask.match.scores for ask in asks]), texts)
        scores += (not is_asked) * ~is_turn * (_EARLY * early + _CENTRAL * central) / len(asks)
    else:
        scores = _in_a_report(texts, central, early) if is_report else central + early
        scores = np.where(is_turn, central, scores)
    shares = np.max([np.zeros(len(texts)), *(ask.match.shares for ask in asks)], 0)
    quotes = [
        "" if turn else own for turn, own in zip(is_turn, quotes_of(texts, shares), strict=True)
    ]
    for statement in statements(sentences):
        size = len(statement.text.split())
        is_whole = _SHORTEST_STATEMENT <= size <= _LONGEST_STATEMENT and statement.text[-1] != "?"
        if is_whole and not quotes[statement.place]:
            quotes[statement.place] = statement.quote
            # Much of what people say has hardly a word that carries content.
            scores[statement.place] *= 2 * len(set(content_words(statement.text))) / (size + 5)
    return Worth(scores.clip(1e-3), quotes, _LEAST_FOR_A_QUESTION * is_asked)


def loss_of_focus(topics: Sequence[str], rewritten: str, source: str) -> float:
    kept, had = np.sum([word_shares(topic, [rewritten, source]) for topic in topics], 0)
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
    levelled = scores / scores.max(1, keepdims=True).clip(1e-6) * scores.max()
    joined = (levelled.max(0) + levelled.mean(0)) / 2
    for place in range(1, len(texts)):
        if leans_back(texts[place]):  # and so goes on with the same subject
            joined[place] = max(joined[place], 0.9 * joined[place - 1])
    return joined
