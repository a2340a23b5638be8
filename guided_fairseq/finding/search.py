"""Ranks a document's passages for a focus: by words and by meaning, and then with a reranker."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

import numpy as np

from guided_fairseq.document.blocks import Kind
from guided_fairseq.finding.by_words import in_base_forms
from guided_fairseq.finding.identifiers import Identifiers
from guided_fairseq.finding.narrowing import MOST_READ_WHOLE, candidates
from guided_fairseq.finding.passages import Passages
from guided_fairseq.guidance.terms import content_forms
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.inference.reader import DECLINE

READING = 230  # words; the answer writer was trained on up to so many
# Chosen with benchmarks/answers.py, on its valid rows.
_SHORTLIST = 16
_WORDS, _MEANING = 2.0, 4.0  # beside 1 for the reranker's logit
_PROMPT = f'{{}} Question: {{}} (If the question is unanswerable, say "{DECLINE}")'


@dataclass(frozen=True, eq=False)
class Search:
    """One focus in one document. No model runs until a ranking is needed."""

    passages: Passages
    focus: str
    meaning: Meaning

    @cached_property
    def identifiers(self) -> Identifiers:
        return self.passages.identifiers.find(self.focus)

    @cached_property
    def reading(self) -> list[int]:
        """The places of the sentences that the reader is given."""
        everything = self._without_rivals(range(len(self.passages.lines)))
        if self.passages.size(everything) <= READING:
            return everything
        return self.fitted(self.ranked)

    def prompt(self, places: Iterable[int]) -> str:
        """One sentence can be longer than a reading, and must not push the question out."""
        said = self.passages.text(places).split(" ")
        return _PROMPT.format(" ".join(said[: 2 * READING]), self.focus)

    def fitted(self, ranked: Iterable[int]) -> list[int]:
        """The places of the first of these passages, and of as many more as one reading holds."""
        places: list[int] = []
        for passage in list(ranked)[:_SHORTLIST]:
            more = [*places, *self._without_rivals(self.passages.spans[passage])]
            if not places or self.passages.size(more) <= READING:
                places = more
        return sorted(places)

    @cached_property
    def ranked(self) -> list[int]:
        """The passages, best first. Each file, and a thread's latest message, has one early."""
        spans, sentences = self.passages.spans, self.passages.sentences
        order = np.argsort(-self.scores, stable=True).tolist()
        holders, latest = set(self.identifiers.holders), set(self.passages.latest)
        exact = [at for at in order if holders.intersection(spans[at])]
        newest = [at for at in order if latest.intersection(spans[at])]
        by_file: dict[str | None, list[int]] = {}
        for at in order:
            by_file.setdefault(sentences[spans[at][0]].block.file, []).append(at)
        firsts = next(zip_longest(*by_file.values()), ())
        return list(dict.fromkeys(chain(exact[:2], order[:1], newest[:1], firsts[:3], order)))

    @property
    def relevance(self) -> float | None:
        """The reranker's logit for the best passage. None if no model reads this document."""
        return max(self._reranked.values(), default=None)

    @cached_property
    def scores(self) -> np.ndarray:
        """Of each passage."""
        lowest = min(self._reranked.values(), default=0.0)
        logits = [self._reranked.get(at, lowest) for at in range(len(self._first_scores))]
        return self._first_scores + logits

    @property
    def is_narrowed(self) -> bool:
        return sum(self.passages.sizes) > MOST_READ_WHOLE

    @cached_property
    def candidates(self) -> Sequence[int]:
        """The passages that the sentence encoder reads."""
        return candidates(self._by_words) if self.is_narrowed else range(len(self.passages.spans))

    @cached_property
    def _by_words(self) -> np.ndarray:
        return self.passages.word_ranking.scores(self.focus)

    @cached_property
    def _first_scores(self) -> np.ndarray:
        texts = [self.passages.texts[at] for at in self.candidates]
        if (found := self.meaning.similarities([self.focus], texts)) is None:
            return _WORDS * self._by_words
        cosines = np.full(len(self._by_words), found.min())
        cosines[self.candidates] = found[0]
        return _WORDS * self._by_words + _MEANING * cosines

    @cached_property
    def _reranked(self) -> dict[int, float]:
        best = np.argsort(-self._first_scores, stable=True)[:_SHORTLIST].tolist()
        logits = self.meaning.relevance(self.focus, [self.passages.texts[at] for at in best])
        return {} if logits is None else dict(zip(best, logits.tolist(), strict=True))

    def _without_rivals(self, places: Iterable[int]) -> list[int]:
        return [place for place in places if place not in self._rivals]

    @cached_property
    def names_a_cell(self) -> bool:
        """Whether the focus is a row's name and a column's heading, and has no word beyond them."""
        asked = content_forms(self.focus)
        for row in self._named_rows:
            first, *cells = self.passages.sentences[row].text.split("; ")
            headings = (content_forms(cell.partition(": ")[0]) for cell in cells)
            if any(own and own == asked - content_forms(first) for own in headings):
                return True
        return False

    @cached_property
    def _named_rows(self) -> set[int]:
        asked = in_base_forms(self.focus)
        return {row for row, name in self.passages.row_names.items() if name in asked}

    @cached_property
    def _rivals(self) -> set[int]:
        """The lines about other codes and other rows, from which a model would take its answer."""
        sentences, named = self.passages.sentences, self._named_rows
        rivals = {at for at in self.identifiers.rivals if sentences[at].block.kind != Kind.HEADING}
        for rows in self.passages.tables:
            if named.intersection(rows):
                rivals.update(set(rows) - named)
        return rivals
