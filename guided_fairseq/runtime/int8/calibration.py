"""Runs a network once in fp32, on random words, to see what each of its linear layers reads."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from guided_fairseq.runtime.int8.graph import Graph, Value, joined
from guided_fairseq.runtime.int8.sessions import Arrays, Session
from guided_fairseq.runtime.machine import usable_cores
from guided_fairseq.text.vocabularies import UNK

_SAMPLE_TOKENS = 96
_CHANCES = 2**24


def random_words(vocabulary: int, positions: int) -> list[int]:
    count = min(_SAMPLE_TOKENS, positions - 2)
    # numpy never changes this generator.
    draws = np.random.RandomState(0).randint(_CHANCES, size=count) / _CHANCES
    # Low ids are frequent words, and are drawn more often.
    return (UNK + min(2000, vocabulary - UNK) ** draws).astype(int).tolist()


class Calibration:
    """A `Weighing`. The weights are inputs of its graph, so ONNX Runtime does not copy them."""

    def __init__(self, weights: Arrays) -> None:
        self.weights = weights
        self.layers: set[str] = set()  # the linear ones
        self.states: dict[str, list[Value]] = defaultdict(list)  # that each of them has read
        self._graph, self._given = Graph(), dict[str, np.ndarray]()

    def given(self, array: np.ndarray) -> Value:
        self._given[name := f"given{len(self._given)}"] = array
        return self._graph.input(name, array.dtype.type)

    def look_up(self, table: np.ndarray, ids: Value) -> Value:
        return self.given(table).op("Gather", ids)

    def after_norm(self, states: Value, layers: Sequence[str]) -> Value:
        self.states[layers[0]].append(states)
        return joined([self.after_activation(states, layer) for layer in layers], -1)

    def before_self_attention(self, states: Value, layers: Sequence[str]) -> Value:
        return self.after_norm(states, layers)

    def after_activation(self, states: Value, layer: str) -> Value:
        self.layers.add(layer)
        product = states.op("FusedMatMul", self.given(self.weights[f"{layer}.weight"]), transB=1)
        bias = self.weights.get(f"{layer}.bias")
        return product if bias is None else product + bias

    def samples(self) -> Arrays:
        """Computes `states`, as `[tokens, width]` for each layer."""
        outputs = {layer: joined(states, 0) for layer, states in self.states.items()}
        return Session(self._graph.serialized(outputs), usable_cores()).run(self._given)
