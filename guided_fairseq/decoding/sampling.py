"""Turns a search with one beam into a random draw that is the same in every run and batch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from guided_fairseq.decoding.arrays import library, put, take, top_k
from guided_fairseq.runtime.engine import Array

# Label smoothing leaves a tenth of the probability on words that make no sense.
_LIKELIEST_WORDS = 10
_TEMPERATURE = 0.8
_CHANCES = 2**24


@dataclass(frozen=True)
class Sampler:
    chances: Array  # [documents, steps], uniform

    @classmethod
    def of(cls, seeds: Sequence[int], steps: int, array: Callable[[np.ndarray], Array]) -> Self:
        # These are the numbers of `torch.rand`, from a generator that numpy never changes.
        rows = [np.random.RandomState(seed).randint(_CHANCES, size=steps) for seed in seeds]
        return cls(array(1 - np.array(rows, np.float32) / _CHANCES))

    def __getitem__(self, documents: Array) -> "Sampler":
        return Sampler(self.chances[documents])

    def apply(self, log_probs: Array, history: Array) -> None:
        scores, words = top_k(log_probs, min(_LIKELIEST_WORDS, log_probs.shape[-1]))
        sums = library(scores).exp((scores - scores[..., :1]) / _TEMPERATURE).cumsum(-1)
        chances = self.chances[:, history.shape[-1] - 1, None, None]
        drawn = (sums < chances * sums[..., -1:]).sum(-1)[..., None]
        log_probs[...] = -math.inf
        put(log_probs, take(words, drawn), take(scores, drawn))
