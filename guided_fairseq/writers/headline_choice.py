"""Chooses among the headlines that were written for one passage."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from statistics import fmean, geometric_mean

import regex

from guided_fairseq.guidance.value import KEYWORDS
from guided_fairseq.pipeline.headline_check import HeadlineCheck, Risks
from guided_fairseq.pipeline.keywords import KeywordPlaces
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.text.bangla_clauses import opening_clauses
from guided_fairseq.text.bangla_grammar import is_function_word
from guided_fairseq.text.inflections import base_form, base_forms
from guided_fairseq.text.words import words
from guided_fairseq.writers.candidates import COUNT
from guided_fairseq.writers.planning import Part
from guided_fairseq.writers.searching import Written

# The log-odds that a headline is grammatical and true: a constant, a weight for its mean
# log-probability, and one for each risk. Fitted to 273 model-labelled validation headlines.
_SOUND, _CONFIDENCE = 2.4, 2.8
_RISKS = Risks(-0.8, -0.3, -0.4, -0.5, -0.7, -0.7, -1.2, -1.5, -1.0)
_LEAST_CHANCE = 0.5  # below it, the article is quoted; a lower one raises ROUGE and garbles more
# A headline's score is its agreement with the draws, times these powers of its mean probability a
# token, its chance and its recurrence. Chosen on validation articles.
_POWERS = 3.0, 0.5, 1.5
_LEFT_OUT = 0.001  # a factor for each keyword
_LEAST_AGREEMENT = 0.02  # so that a keyword still counts in a clause that no draw touches
_LATER = 0.6  # a factor for the clauses of later sentences, which may lean on what came before
_NEARLY_THE_SAME = 0.85  # F1 over words
_QUOTATIONS = regex.compile(r"""‘[^‘’]*’|“[^“”]*”|[(][^()]*[)]|"[^"]*"|(?<!\S)'[^']*'""")
_LONE_MARK = regex.compile(r"""[‘“”()"]|’(?![০-৯])|(?<!\S)'(?![০-৯])""")  # ’৭১ is a year


class HeadlineChoice:
    """`written` is a search followed by draws, and `part` has a sentence a line."""

    def __init__(self, article: str, part: Part, written: Sequence[Written]) -> None:
        self._sentences, self._steering = part.text.split("\n"), part.steering
        self._check, self._written = HeadlineCheck(self._sentences), written
        self._draws = [Counter(words(each.texts[0])) for each in written[1:]]
        self._counts = Counter(base_forms(article))
        keywords = part.steering.guidance.texts(KEYWORDS)
        lacking = KeywordPlaces(keywords, self._sentences).absent
        self._keywords = [each for each in keywords if each not in lacking]

    def ranked(self) -> tuple[list[Candidate], bool]:
        """The choices that pass the check and differ, best first, and whether the best is quoted.

        Those that are likely unsound come last, for an editor to mend.
        """
        found = sorted(self._passing(), key=lambda each: -each[0].score)
        sound = [each for each, chance in found if chance >= _LEAST_CHANCE]
        doubtful = [each for each, chance in found if chance < _LEAST_CHANCE]
        clause = self._key_clause()
        is_quoted = not sound or self._left_out(clause.summary) < self._left_out(sound[0].summary)
        kept = _distinct([clause] * is_quoted + sound + doubtful)[:COUNT]
        scores = accumulate((each.score for each in kept), min)
        return [replace(each, score=next(scores)) for each in kept], is_quoted

    def _key_clause(self) -> Candidate:
        """The passage's own statement that is nearest to what the model meant to say."""
        clauses = (
            self._candidate(clause, _LATER if number else 1.0, self._draws)
            for number, sentence in enumerate(self._sentences)
            for clause in opening_clauses(sentence)
        )
        return max(clauses, key=lambda each: each.score)

    def _passing(self) -> Iterator[tuple[Candidate, float]]:
        """Each with its chance of being grammatical and true."""
        seen: set[str] = set()
        for number, each in enumerate(self._written):
            # A draw is no judge of itself.
            judges = [draw for at, draw in enumerate(self._draws, 1) if at != number]
            for text, log_probability in zip(each.texts, each.scores, strict=True):
                if text in seen or not words(text) or self._check.faults(text):
                    continue
                seen.add(text)
                chance = self._chance(text, log_probability)
                factors = math.exp(log_probability), chance, self._recurrence(text)
                worth = math.prod(map(math.pow, factors, _POWERS))
                yield self._candidate(text, worth, judges), chance

    def _chance(self, text: str, log_probability: float) -> float:
        risks = zip(_RISKS, self._check.risks(text), strict=True)
        odds = _SOUND + _CONFIDENCE * log_probability + sum(weight * n for weight, n in risks)
        return (1 + math.tanh(odds / 2)) / 2

    def _recurrence(self, text: str) -> float:
        """From 0 to 1. The model reads only an opening, but an article repeats its subject."""
        said = (word for word in words(text) if not is_function_word(word))
        counts = [self._counts[base_form(word)] or 1 for word in said]
        return geometric_mean(counts or [1]) / max(self._counts.values(), default=1)

    def _left_out(self, text: str) -> int:
        return len(KeywordPlaces(self._keywords, [text]).absent)

    def _candidate(self, text: str, worth: float, judges: Sequence[Counter[str]]) -> Candidate:
        own, steering = Counter(words(text)), self._steering
        score = worth * max(_LEAST_AGREEMENT, fmean(_f1(own, judge) for judge in judges))
        score *= _LEFT_OUT ** self._left_out(text)
        strength = steering.strength * bool(steering.guidance)
        return Candidate(_without_lone_marks(text), score, str(steering.guidance), strength)


def _without_lone_marks(headline: str) -> str:
    """The model may copy one end of a quotation."""
    paired = {at for pair in _QUOTATIONS.finditer(headline) for at in range(*pair.span())}
    return " ".join(
        _LONE_MARK.sub(lambda mark: mark[0] * (mark.start() in paired), headline).split()
    )


def _distinct(ranked: Sequence[Candidate]) -> list[Candidate]:
    kept: list[tuple[Candidate, Counter[str]]] = []
    for each in ranked:
        own = Counter(words(each.summary))
        if not kept or (own and all(_f1(own, other) < _NEARLY_THE_SAME for _, other in kept)):
            kept.append((each, own))
    return [each for each, _ in kept]


def _f1(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total() or 1)
