"""Compares a focus with texts by their words. The texts are indexed once, for any focus."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from guided_fairseq.guidance.terms import content_words
from guided_fairseq.progress import stoppable
from guided_fairseq.text.inflections import base_form, base_forms
from guided_fairseq.text.words import words

if TYPE_CHECKING:
    from bm25s import BM25

_PHRASE_SHARE = 0.3


class WordRanking:
    def __init__(self, texts: Sequence[str]) -> None:
        self._terms = list(map(_terms_of, stoppable(texts)))
        self._known = set().union(*self._terms)

    def scores(self, focus: str) -> np.ndarray:
        """Each text's BM25, as a share of the best text's."""
        if not (asked := [term for term in dict.fromkeys(_terms_of(focus)) if term in self._known]):
            return np.zeros(len(self._terms))
        scores = self._index.get_scores(asked)
        return scores / scores.max()

    @cached_property
    def _index(self) -> "BM25":
        import bm25s

        index = bm25s.BM25(k1=1.2, b=0.75)
        index.index(self._terms, show_progress=False)
        return index


class WordShares:
    def __init__(self, sentences: Sequence[str]) -> None:
        self._texts = list(map(in_base_forms, stoppable(sentences)))

    def of(self, focus: str) -> np.ndarray:
        """The share of its words that each sentence holds. A rarer word counts for more."""
        terms = list(dict.fromkeys(content_words(focus) or words(focus))) or [""]
        held = np.array(list(map(self._holds, stoppable(terms))), float)
        rarity = np.log(1 + len(self._texts) / np.maximum(held.sum(1), 1))
        shares, whole = rarity @ held / rarity.sum(), self._holds(focus)
        return (1 - _PHRASE_SHARE) * shares + _PHRASE_SHARE * whole if whole.any() else shares

    def _holds(self, phrase: str) -> np.ndarray:
        spelled = in_base_forms(phrase)
        return np.array([spelled in text for text in self._texts])


def in_base_forms(text: str) -> str:
    """With a space at each end, so that one text is in another only by whole words."""
    return f" {' '.join(base_forms(text))} "


def _terms_of(text: str) -> list[str]:
    return list(map(base_form, content_words(text)))
