"""Decides whether a document says anything on a focus.

The reranker knows when a passage is about something else. The reader knows when it is about the
right thing and still lacks the answer. So both are asked.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from guided_fairseq.finding.focus import asks_why, is_question
from guided_fairseq.finding.search import Search
from guided_fairseq.finding.sentences import Match, match
from guided_fairseq.inference.chat_model import AnyModel
from guided_fairseq.inference.reader import Leaning, leaning

# Chosen with benchmarks/answers.py, on its valid rows. The reader's logit has a weight of 1.
RERANKER_WEIGHT, THRESHOLD = 0.3, -0.1
RERANKER_RANGE = -3.0, 3.0
# The reader's logit, from which a thread's latest message may answer, and surely does.
_LATEST_MAY, _LATEST_DOES = -2.2, 1.5
RERANKER_ALONE = 0.0  # the least logit, where there is no reader
# Of a topic's coverage. Chosen with benchmarks/focus.py, on the first half of each set.
_SURELY_NOT, _LISTED, _SURELY = 0.2, 0.28, 0.55
_LEAST_SHARE = 0.3  # of a question's words, where no model reads the document
_LONGEST_TOPIC = 6  # words; a longer one is a list of what a subject can include


@dataclass(frozen=True, eq=False)
class Ask:
    """One question or topic of a focus. Each model runs when it is first needed."""

    search: Search
    model: AnyModel
    least_words: float = 0  # that may have to be quoted
    _leanings: dict[str, Leaning] = field(default_factory=dict)

    @property
    def focus(self) -> str:
        return self.search.focus

    @property
    def is_question(self) -> bool:
        return is_question(self.focus)

    @cached_property
    def match(self) -> Match:
        return match(self.search, self.is_question, self.least_words)

    @cached_property
    def readings(self) -> list[list[int]]:
        """Given a whole thread, the reader prefers the mail that has the question's words."""
        search = self.search
        latest = sorted(set(search.passages.latest).intersection(search.reading))
        alone = self.leaning_on(latest) if latest else None
        if not alone or alone.to_answer < _LATEST_MAY:
            return [search.reading]
        return [latest] if alone.to_answer >= _LATEST_DOES else [latest, search.reading]

    @property
    def leaning(self) -> Leaning | None:
        return self.leaning_on(self.readings[-1])

    def leaning_on(self, places: Sequence[int]) -> Leaning | None:
        """None where the reader cannot be had, or does not read this script."""
        if not (self.search.passages.is_latin and (reader := self.model.reader)):
            return None
        if (prompt := self.search.prompt(places)) not in self._leanings:
            self._leanings[prompt] = leaning(reader, prompt, self.focus)
        return self._leanings[prompt]

    @property
    def is_about_a_cell(self) -> bool:
        """The reader often declines these, since a row does not read as a sentence does."""
        return self.search.names_a_cell and not asks_why(self.focus)

    @cached_property
    def is_covered(self) -> bool:
        if self.search.identifiers.missing:
            return False
        if self.is_question:
            return self.is_about_a_cell or self._is_answered()
        if (coverage := self.match.coverage) is None:
            return bool(self.match.shares.any())
        if len(self.focus.split()) > _LONGEST_TOPIC:
            return coverage >= _LISTED
        return coverage >= _SURELY or (coverage >= _SURELY_NOT and self._is_answered())

    def _is_answered(self) -> bool:
        relevance = self.search.relevance
        if self.leaning:
            return support(self.leaning.to_answer, relevance or 0.0) > THRESHOLD
        if relevance is not None:
            return relevance > RERANKER_ALONE
        return bool(self.match.shares.max() >= _LEAST_SHARE)


def support(to_answer: float, relevance: float) -> float:
    """The reranker's part is bounded, since no passage is "about" a question such as "Why?"."""
    lowest, highest = RERANKER_RANGE
    return to_answer + RERANKER_WEIGHT * min(max(relevance, lowest), highest)
