"""All that a search needs from a model, so that any engine can run one."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

# numpy's or torch's, whichever the engine computes in.
Array = Any


class Engine(Protocol):
    """Tokens are `[documents, length]`, padded on the right, and each row holds at least EOS."""

    max_positions: int
    workers: int  # how many searches it pays to run at once
    batch_tokens: int  # how many input tokens those searches should hold between them

    def array(self, values: np.ndarray) -> Array:
        """`values` as the kind of array that goes in and comes out, on the engine's device."""

    def encode(
        self, source: Array, guidance: Array | None, strength: Array, beams: int, steps: int
    ) -> Any:
        """The state of a search of at most `steps` steps. A `strength` of 0 means unguided."""

    def step(self, tokens: Array, state: Any) -> Array:
        """Log-probabilities `[documents, beams, vocabulary]` after `tokens` `[documents, beams]`.

        They are in fp32, and the caller may change them.
        """

    def reorder(
        self, state: Any, *, parents: Array | None = None, documents: Array | None = None
    ) -> None:
        """Beam `j` of document `i` continues beam `parents[i, j]`; only `documents` stay."""

    def watched(self, watch: Callable[[], None]) -> AbstractContextManager[None]:
        """Within the block, each thread that computes calls `watch` often. It may raise."""

    def use_cores(self, share: float) -> None:
        """Gives the calling thread's search this share of the cores."""
