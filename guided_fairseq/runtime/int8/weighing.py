"""How a graph applies a model's large weights: exactly in `calibration`, or in `rounding`."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from guided_fairseq.runtime.int8.graph import Value
from guided_fairseq.runtime.int8.sessions import Arrays


class Weighing(Protocol):
    """A linear layer is named as in `weights`, and by the kind of states that it reads."""

    weights: Arrays

    def look_up(self, table: np.ndarray, ids: Value) -> Value: ...

    def after_norm(self, states: Value, layers: Sequence[str]) -> Value:
        """The outputs of `layers`, side by side."""

    def before_self_attention(self, states: Value, layers: Sequence[str]) -> Value:
        """The same, for the queries, keys and values of one text."""

    def after_activation(self, states: Value, layer: str) -> Value: ...
