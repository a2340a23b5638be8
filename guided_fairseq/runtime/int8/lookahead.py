"""Guesses which hypotheses a beam search will ask about next.

A pass over the weights takes hardly longer for a dozen rows than for one, and a summary copies
long runs of its source. So a pass also scores the likely next hypotheses, and a step whose beams
are all among them needs no pass. A wrong guess only wastes a row: the search is unchanged.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from guided_fairseq.runtime.int8.memories import Text
from guided_fairseq.text.vocabularies import EOS

Options = list[tuple[int, float]]  # tokens, with their log-probabilities

_CONTEXTS = (4, 3, 2, 1)  # how many of a hypothesis's last tokens must match, best first
_COPIED = -0.4  # about the log-probability of going on with a run of the source
_UNLIKELY = -4.5
_MOST_OPTIONS = 6


class Lookahead:
    def __init__(self, texts: Sequence[Text]) -> None:
        """`texts` are those that may be copied, the likeliest first."""
        self._guesses: dict[Text, Options] = {}
        for text in ((EOS, *each) for each in texts):  # as a hypothesis starts
            for size in _CONTEXTS:
                for end in range(size, len(text)):
                    self._guesses.setdefault(text[end - size : end], [(text[end], _COPIED)])
        self._scored: dict[Text, Options] = {}

    def learn(self, hypothesis: Text, log_probs: np.ndarray) -> None:
        """Beams often differ only far back, so what follows one is the best guess for another."""
        likely = np.flatnonzero(log_probs > _UNLIKELY)
        likely = likely[np.argsort(-log_probs[likely])[:_MOST_OPTIONS]]
        options = list(zip(likely.tolist(), log_probs[likely].tolist(), strict=True))
        self._scored[hypothesis] = options
        self._guesses |= {hypothesis[-size:]: options for size in _CONTEXTS}

    def after(self, beams: Mapping[Text, float], width: int, steps: int) -> Iterator[Text]:
        """The beams of the next `steps` steps, nearest first, from `beams` and their scores."""
        for _ in range(steps):
            longer = {
                (*hypothesis, token): score + log_prob
                for hypothesis, score in beams.items()
                for token, log_prob in self._options(hypothesis)
                if token != EOS
            }
            beams = {
                each: longer[each] for each in heapq.nlargest(width, longer, longer.__getitem__)
            }
            yield from beams

    def _options(self, hypothesis: Text) -> Options:
        if hypothesis in self._scored:
            return self._scored[hypothesis]
        guesses = (self._guesses.get(hypothesis[-size:]) for size in _CONTEXTS)
        return next(filter(None, guesses), [])
