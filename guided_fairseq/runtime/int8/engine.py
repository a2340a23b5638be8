"""Runs a converted Transformer on ONNX Runtime."""

import threading
from functools import lru_cache, partial

import numpy as np

from guided_fairseq.runtime.int8.memories import Memories, Text
from guided_fairseq.runtime.int8.sessions import Arrays, Graphs, Session
from guided_fairseq.runtime.int8.state import State
from guided_fairseq.runtime.machine import usable_cores
from guided_fairseq.runtime.watches import Watched
from guided_fairseq.text.vocabularies import EOS, PAD

_SOURCES_KEPT = 4  # 25 MB each at most, for bart-large
# How many rows a pass takes almost for free, with VNNI and without.
_ROWS_AHEAD = {127: 16, 63: 8}


class Int8Engine(Watched):
    """An `Engine`."""

    batch_tokens = 20_000  # bart-large keeps 24 kB for each

    def __init__(self, graphs: Graphs, max_positions: int) -> None:
        self._graphs, self._cores = graphs, usable_cores()
        self.max_positions, self.workers = max_positions, min(2, self._cores)
        self._own = threading.local()
        super().__init__()
        # So that a document is steered again without being encoded again.
        self._source = lru_cache(_SOURCES_KEPT)(partial(self._memory, "source"))

    def array(self, values: np.ndarray) -> np.ndarray:
        return values

    def encode(
        self,
        source: np.ndarray,
        guidance: np.ndarray | None,
        strength: np.ndarray,
        beams: int,
        steps: int,
    ) -> State:
        self.watch()
        sources, strengths = _texts(source), strength.tolist()
        if guidance is None:
            guidance, strengths = source, [0.0] * len(source)
        # The graph always reads a guidance. An unguided row gets the shortest, at no strength.
        guidances = [
            text if own else (EOS,) for text, own in zip(_texts(guidance), strengths, strict=True)
        ]
        memories = (
            Memories("source", sources, self._source),
            Memories("guidance", guidances, partial(self._memory, "guidance")),
        )
        requests = list(zip(strengths, guidances, sources, strict=True))
        rows_ahead = _ROWS_AHEAD[self._graphs.top_level]
        return State(self._session("step"), memories, requests, beams, steps, rows_ahead)

    def step(self, tokens: np.ndarray, state: State) -> np.ndarray:
        self.watch()
        return state.step(tokens)

    def reorder(
        self,
        state: State,
        *,
        parents: np.ndarray | None = None,
        documents: np.ndarray | None = None,
    ) -> None:
        if parents is not None:
            state.follow(parents)
        if documents is not None:
            state.select(documents)

    def use_cores(self, share: float) -> None:
        """From the thread's next search on."""
        self._own.threads = max(1, int(self._cores * share))

    def _session(self, name: str) -> Session:
        return self._graphs.session(name, getattr(self._own, "threads", self._cores))

    def _memory(self, stream: str, text: Text) -> Arrays:
        tokens = {"tokens": np.array([text], np.int64)}
        states = self._session("shared").run_watched(tokens, self.watch)
        return self._session(stream).run_watched({**tokens, **states}, self.watch)


def _texts(tokens: np.ndarray) -> list[Text]:
    return [tuple(row[row != PAD].tolist()) for row in tokens]
