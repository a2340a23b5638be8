"""Chooses among the headlines that were written for one passage."""

from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import chain, islice
from statistics import geometric_mean

import regex

from guided_fairseq.guidance.value import KEYWORDS
from guided_fairseq.pipeline.headline_check import HeadlineCheck
from guided_fairseq.pipeline.headline_judge import Verdict, bundled_judge
from guided_fairseq.pipeline.keywords import KeywordPlaces
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.text.bangla_clauses import opening_clauses
from guided_fairseq.text.bangla_grammar import is_function_word
from guided_fairseq.text.inflections import base_form, base_forms
from guided_fairseq.text.words import words
from guided_fairseq.writers.candidates import COUNT
from guided_fairseq.writers.planning import Part

# A headline's score is its chance of being sound, times its expected likeness to an editor's, times
# the root of its recurrence. That and these were chosen on validation articles.
_LEAST_CHANCE = 0.5
_QUOTED = 0.8  # a factor; a lower one quotes less often and garbles more
_USUAL_WORDS = 8  # of an editor's headline
_LEFT_OUT = 1e-6  # a factor for each keyword
_MOST_CLAUSES = 4  # of a sentence, shortest first
_NEARLY_THE_SAME = 0.85  # F1 over words
_QUOTATIONS = regex.compile(r"""‘[^‘’]*’|“[^“”]*”|[(][^()]*[)]|"[^"]*"|(?<!\S)'[^']*'""")
_LONE_MARK = regex.compile(r"""[‘“”()"]|’(?![০-৯])|(?<!\S)'(?![০-৯])""")  # ’৭১ is a year


class HeadlineChoice:
    """`part` has a sentence a line."""

    def __init__(self, article: str, part: Part) -> None:
        self._sentences, self._steering = part.text.split("\n"), part.steering
        self._counts = Counter(base_forms(article))
        keywords = part.steering.guidance.texts(KEYWORDS)
        lacking = KeywordPlaces(keywords, self._sentences).absent
        self._keywords = [each for each in keywords if each not in lacking]

    def ranked(self, written: Iterable[str]) -> tuple[list[Candidate], bool]:
        """The choices that pass and differ, best first, and whether the best is quoted.

        The passage's own key clause is one of them.
        """
        check = HeadlineCheck(self._sentences)
        own = [text for text in _tidy(written) if not check.faults(text)]
        starts = (islice(opening_clauses(each), _MOST_CLAUSES) for each in self._sentences)
        clauses = _tidy(chain.from_iterable(starts))
        texts = list(dict.fromkeys(own + clauses))
        verdicts = dict(zip(texts, bundled_judge().verdicts(self._sentences, texts), strict=True))
        sound = [text for text in own if verdicts[text].chance >= _LEAST_CHANCE]
        found = [self._candidate(text, verdicts[text], 1.0) for text in sound]
        quotes = (self._candidate(text, verdicts[text], _QUOTED) for text in clauses)
        found += nlargest(1, quotes, key=lambda each: each.score)
        kept = _distinct(sorted(found, key=lambda each: -each.score))[:COUNT]
        return kept, bool(kept) and kept[0].summary not in sound

    def _candidate(self, text: str, verdict: Verdict, factor: float) -> Candidate:
        likeness = 2 * verdict.shared / (len(words(text)) + _USUAL_WORDS)
        left_out = len(KeywordPlaces(self._keywords, [text]).absent)
        score = verdict.chance * likeness * self._recurrence(text) ** 0.5
        guidance, strength = self._steering.guidance, self._steering.strength
        return Candidate(
            text, factor * score * _LEFT_OUT**left_out, str(guidance), strength * bool(guidance)
        )

    def _recurrence(self, text: str) -> float:
        """From 0 to 1. The model reads only an opening, but an article repeats its subject."""
        said = (word for word in words(text) if not is_function_word(word))
        counts = [self._counts[base_form(word)] or 1 for word in said]
        return geometric_mean(counts or [1]) / max(self._counts.values(), default=1)


def _tidy(headlines: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(_without_lone_marks, filter(words, headlines))))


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
        if all(_f1(own, other) < _NEARLY_THE_SAME for _, other in kept):
            kept.append((each, own))
    return [each for each, _ in kept]


def _f1(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total())
