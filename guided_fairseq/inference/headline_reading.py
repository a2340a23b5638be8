"""What a pointer network makes of a passage and of headlines for it, word by word."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise

import numpy as np

from guided_fairseq.decoding.arrays import padded
from guided_fairseq.inference.model import Model
from guided_fairseq.runtime.pointer_engine import PointerEngine
from guided_fairseq.text.vocabularies import EOS, UNK
from guided_fairseq.text.words import words


class HeadlineReading:
    """`states` is `[words, width]`, and `salience` the chance that a headline holds each word."""

    def __init__(self, model: Model, passage: str) -> None:
        assert isinstance(model.engine, PointerEngine)
        self._engine, self._encode = model.engine, model.tokenizer.source.encode
        tokens, spans = self._tokens(passage)
        self._state = self._engine.encode(np.array([tokens]), None, np.zeros(1, np.float32), 1, 0)
        self.states = np.array([self._state.states[0, span].mean(0) for span in spans])
        odds = self._state.salience[0, [span.start for span in spans]]
        self.salience = (1 + np.tanh(odds / 2)) / 2

    def log_probs(self, headlines: Sequence[str]) -> list[np.ndarray]:
        """`[words, 2]` for each: of writing the word, and at the last of ending there."""
        tokens, spans = zip(*map(self._tokens, headlines), strict=True)
        found = []
        for own, own_spans, by_token in zip(tokens, spans, self._forced(tokens), strict=True):
            found.append(np.array([(by_token[span].sum(), 0) for span in own_spans], np.float32))
            found[-1][-1, 1] = by_token[len(own) - 1]
        return found

    def _forced(self, headlines: Sequence[list[int]]) -> np.ndarray:
        """Of each token. The headlines stand where a search has its beams."""
        tokens, lengths = padded(headlines), np.array(list(map(len, headlines)))
        found, state = np.zeros(tokens.shape, np.float32), replace(self._state)
        going, parents = np.arange(len(tokens)), np.zeros(len(tokens), int)
        for step in range(lengths.max()):
            self._engine.reorder(state, parents=parents[None])
            previous = tokens[going, step - 1] if step else np.full(len(going), EOS)
            log_probs = self._engine.step(previous[None], state)[0]
            found[going, step] = log_probs[np.arange(len(going)), tokens[going, step]]
            parents = np.flatnonzero(lengths[going] > step + 1)
            going = going[parents]
        return found

    def _tokens(self, text: str) -> tuple[list[int], list[slice]]:
        """And the span of each word. Words that no space parts, as in "৭০-৮০", share one."""
        parts = text.split()
        pieces = [self._encode(part) or [UNK] for part in parts]
        ends = pairwise(accumulate(map(len, pieces), initial=0))
        spans = [slice(*span) for part, span in zip(parts, ends, strict=True) for _ in words(part)]
        return [*chain.from_iterable(pieces), EOS], spans
