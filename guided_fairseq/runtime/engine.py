"""All that a search needs from a model, so that any engine can run one."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Protocol

import torch
from torch import Tensor


class Engine(Protocol):
    """Tokens are `[documents, length]`, padded on the right, and each row holds at least EOS."""

    device: torch.device  # of every tensor that goes in or comes out
    max_positions: int
    workers: int  # how many searches it pays to run at once

    def encode(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, beams: int, steps: int
    ) -> Any:
        """The state of a search of at most `steps` steps. A `strength` of 0 means unguided."""

    def step(self, tokens: Tensor, state: Any) -> Tensor:
        """Logits `[documents, beams, vocabulary]` after `tokens` `[documents, beams]`."""

    def reorder(
        self, state: Any, *, parents: Tensor | None = None, documents: Tensor | None = None
    ) -> None:
        """Beam `j` of document `i` continues beam `parents[i, j]`; only `documents` stay."""

    def watched(self, watch: Callable[[], None]) -> AbstractContextManager[None]:
        """Within the block, each thread that computes calls `watch` often. It may raise."""
