"""Where a headline so far lies in its article. It runs on numpy's arrays and on torch's.

A headline mostly walks forward through one sentence, and skips some words. A network that is told
where it stands need not learn to find that out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from guided_fairseq.text.vocabularies import EOS, PAD

Array = Any
TRAIL_FEATURES, SOURCE_MARKS, GUIDANCE_MARKS = 11, 4, 2


def token_kinds(symbols: Sequence[str]) -> np.ndarray:
    """`[vocabulary, 2]`: whether each subword starts a word, and whether it ends a sentence."""
    kinds = [(each.startswith("▁"), each.endswith(("।", "৷", "?", "!"))) for each in symbols]
    return np.array(kinds, np.float32)


def source_marks(xp: Any, tokens: Array) -> Array:
    """`[rows, length, 4]`: whether each token, and the pair it ends, come earlier and later."""
    sides = (side(each) for each in matches(xp, tokens, tokens) for side in (xp.tril, xp.triu))
    return xp.stack([side.sum(-1) > 1 for side in sides], -1)


def found_in(xp: Any, tokens: Array, others: Array) -> Array:
    """`[rows, length, 2]`: whether `others` hold each token, and the pair that it ends."""
    return xp.stack([each.any(-1) for each in matches(xp, tokens, others)], -1)


def matches(xp: Any, tokens: Array, others: Array) -> tuple[Array, Array]:
    """Each is `[rows, length, other length]`: equal tokens, and equal pairs."""
    same = (tokens[:, :, None] == others[:, None]) & (others > EOS)[:, None]
    pairs = xp.zeros_like(same)
    pairs[:, 1:, 1:] = same[:, 1:, 1:] & same[:, :-1, :-1]
    return same, pairs


def _after(xp: Any, marks: Array) -> Array:
    moved = xp.zeros_like(marks)
    moved[..., 1:] = marks[..., :-1]
    return moved


@dataclass(frozen=True)
class Layout:
    """Each is `[documents, 1, length]`. `words` and `sentences` number those of each token."""

    tokens: Array
    starts_word: Array
    words: Array
    sentences: Array

    @classmethod
    def of(cls, source: Array, kinds: Array) -> Self:
        tokens = source[:, None]
        starts, ends = (kinds[tokens, kind] > 0 for kind in (0, 1))
        return cls(tokens, starts, starts.cumsum(-1), ends.cumsum(-1) - 1 * ends)

    @property
    def is_padding(self) -> Array:
        return self.tokens == PAD

    def __getitem__(self, documents: Array) -> "Layout":
        return Layout(*(each[documents] for each in vars(self).values()))


@dataclass(frozen=True)
class Trail:
    """Each marks positions of the article, and is `[documents, beams, length]`."""

    last: Array  # that hold the last token
    last_two: Array  # that end the last two
    written: Array  # whose token has been written
    place: Array  # the one that was most likely copied last

    @classmethod
    def empty(cls, xp: Any, layout: Layout, beams: int) -> Self:
        nowhere = xp.concatenate([layout.tokens < 0] * beams, 1)
        return cls(nowhere, nowhere, nowhere, nowhere)

    def __getitem__(self, index: Any) -> "Trail":
        return Trail(*(each[index] for each in vars(self).values()))

    def after(self, xp: Any, tokens: Array, layout: Layout) -> "Trail":
        """Once `tokens` `[documents, beams]` are written. A new word or ending keeps the place."""
        last = (tokens[..., None] == layout.tokens) & (layout.tokens > EOS)
        last_two = last & _after(xp, self.last)
        is_ahead = self.place.cumsum(-1) > 0
        likely = last * (8 * _after(xp, self.place) + 4 * last_two)
        likely = likely + (last & layout.starts_word) * (1 + is_ahead)
        best = (likely == xp.amax(likely, -1)[..., None]) & (likely > 0)
        place = xp.where(best.any(-1)[..., None], best & (best.cumsum(-1) == 1), self.place)
        return Trail(last, last_two, self.written | last, place)

    def reading(self) -> Array:
        """How much the decoder reads of each position."""
        weights = 1 * self.last + 6 * self.last_two + 4 * self.place
        return weights / weights.sum(-1)[..., None].clip(1)

    def features(self, xp: Any, layout: Layout) -> Array:
        """`[documents, beams, TRAIL_FEATURES, length]`"""
        word, sentence = (
            (self.place * numbers).sum(-1)[..., None]
            for numbers in (layout.words, layout.sentences)
        )
        ahead = layout.words - word
        spans = ((-3, -1), (0, 0), (1, 1), (2, 2), (3, 5), (6, 1024))
        return xp.stack(
            [
                *(_after(xp, each) for each in (self.last, self.last_two, self.place & self.last)),
                self.written,
                layout.sentences == sentence,
                *((low <= ahead) & (ahead <= high) for low, high in spans),
            ],
            -2,
        )
