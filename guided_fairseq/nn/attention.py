"""Multi-head attention over packed inputs and over remembered keys and values."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

# On a CPU, rows this long are faster one by one than padded together.
_LONG_ROW = 128


class Packing:
    """Moves between padded rows `[rows, length, ...]` and their real tokens `[tokens, ...]`."""

    def __init__(self, is_token: Tensor) -> None:
        self.is_token = is_token
        self.rows, self.positions = is_token.nonzero(as_tuple=True)
        self.lengths: list[int] = is_token.sum(1).tolist()

    def unpack_heads(self, packed: Tensor) -> Tensor:
        """`[tokens, heads, size]` to `[rows, heads, length, size]`."""
        rows, length = self.is_token.shape
        padded = packed.new_zeros(rows, packed.size(1), length, packed.size(2))
        padded[self.rows, :, self.positions] = packed
        return padded


@dataclass
class Memory:
    """Keys and values `[documents, heads, length, size]`, and which of them a query may see."""

    keys: Tensor
    values: Tensor
    visible: Tensor | None = None  # [documents, 1, queries or 1, length]


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = dropout
        self.q_proj = nn.Linear(width, width)
        self.k_proj = nn.Linear(width, width)
        self.v_proj = nn.Linear(width, width)
        self.out_proj = nn.Linear(width, width)

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.heads, -1))

    def _attend(self, queries: Tensor, memory: Memory, causal: bool = False) -> Tensor:
        dropout = self.dropout if self.training else 0.0
        return scaled_dot_product_attention(
            queries, memory.keys, memory.values, memory.visible, dropout, is_causal=causal
        )

    def remember(self, states: Tensor) -> Memory:
        """The memory of `states` `[documents, length, width]`."""
        keys, values = self._split(self.k_proj(states)), self._split(self.v_proj(states))
        return Memory(keys.transpose(1, 2), values.transpose(1, 2))

    def remember_packed(self, states: Tensor, packing: Packing) -> Memory:
        """The memory of `states` `[tokens, width]`."""
        return Memory(
            packing.unpack_heads(self._split(self.k_proj(states))),
            packing.unpack_heads(self._split(self.v_proj(states))),
            packing.is_token[:, None, None, :],
        )

    def forward(self, states: Tensor, memory: Memory, causal: bool = False) -> Tensor:
        """`states` `[documents, queries, width]` read `memory`."""
        queries = self._split(self.q_proj(states)).transpose(1, 2)
        return self.out_proj(self._attend(queries, memory, causal).transpose(1, 2).flatten(2))

    def within_rows(self, states: Tensor, packing: Packing) -> Tensor:
        """Self-attention of `states` `[tokens, width]`, each token reading its own row."""
        if states.is_cpu and max(packing.lengths) >= _LONG_ROW:
            rows = (row[None] for row in states.split(packing.lengths))
            return torch.cat([self(row, self.remember(row))[0] for row in rows])
        queries = packing.unpack_heads(self._split(self.q_proj(states)))
        read = self._attend(queries, self.remember_packed(states, packing))
        return self.out_proj(read[packing.rows, :, packing.positions].flatten(1))
