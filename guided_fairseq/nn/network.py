"""What training and the torch engine need from a summarization network.

To add one, implement this, or `two_streams.py` for a Transformer. Add its config to `configs.py`,
name it in `checkpoints/card.py` and `checkpoints/networks.py`, and register a subclass of
`GuidedModel` in `models/`.
"""

from collections.abc import Iterator
from typing import Any, Protocol

from torch import Tensor, nn

# fairseq's ids, in every vocabulary.
BOS, PAD, EOS, UNK = 0, 1, 2, 3


class DecodingState(Protocol):
    """Everything a network remembers between the steps of one search."""

    def follow(self, parents: Tensor) -> None:
        """Beam `j` of document `i` continues what was beam `parents[i, j]`."""

    def select(self, documents: Tensor) -> None:
        """Keeps these documents in this order. One may be named twice."""


class Network(nn.Module):
    """Tokens are `[documents, length]`, padded on the right, and each row holds at least EOS.

    `strength` is `[documents]`. Where it is 0, or `guidance` is None, the row is unguided.
    All parameters live in child modules. `config` is a frozen dataclass of plain values with at
    least `source_vocabulary`, `target_vocabulary`, `max_positions` and the default `strength`.
    """

    config: Any

    def forward(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> Tensor:
        """Logits `[documents, length, vocabulary]` of the token after each of `previous`."""
        raise NotImplementedError

    def features(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, previous: Tensor
    ) -> tuple[Tensor, Tensor] | None:
        """States and a weight whose product is `forward`'s logits, if the network has such."""
        return None

    def start(
        self, source: Tensor, guidance: Tensor | None, strength: Tensor, beams: int, steps: int
    ) -> DecodingState:
        """Encodes the inputs once, for a search of at most `steps` steps."""
        raise NotImplementedError

    def step(self, tokens: Tensor, state: Any) -> Tensor:
        """Logits `[documents, beams, vocabulary]` after `tokens` `[documents, beams]`."""
        raise NotImplementedError

    def guidance_parameters(self) -> Iterator[nn.Parameter]:
        """The parameters that an unguided row never touches."""
        raise NotImplementedError
