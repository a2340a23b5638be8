"""Multi-head attention over packed inputs and over remembered keys and values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot, pad, scaled_dot_product_attention

from guided_fairseq.nn.kernels import attend
from guided_fairseq.nn.positions import PositionBias

# On a CPU, rows this long are faster one by one than padded together.
_LONG_ROW = 128


class Packing:
    """Moves between padded rows `[rows, length, ...]` and their real tokens `[tokens, ...]`."""

    def __init__(self, is_token: Tensor) -> None:
        self.is_token = is_token
        self.rows, self.positions = is_token.nonzero(as_tuple=True)
        self.lengths: list[int] = is_token.sum(1).tolist()
        self.prefers_single_rows = is_token.is_cpu and max(self.lengths) >= _LONG_ROW

    def pack(self, padded: Tensor) -> Tensor:
        return padded[self.rows, self.positions]

    def unpack_heads(self, packed: Tensor) -> Tensor:
        """`[tokens, heads, size]` to `[rows, heads, length, size]`."""
        rows, length = self.is_token.shape
        padded = packed.new_zeros(rows, packed.size(1), length, packed.size(2))
        padded[self.rows, :, self.positions] = packed
        return padded

    @cached_property
    def offsets(self) -> Tensor:
        return pad(self.is_token.sum(1).cumsum(0), (1, 0))

    def jagged_heads(self, packed: Tensor) -> Tensor:
        """The same with no padding, as a nested tensor."""
        return torch.nested.nested_tensor_from_jagged(
            packed, self.offsets, min_seqlen=min(self.lengths), max_seqlen=max(self.lengths)
        ).transpose(1, 2)


class SharedRows:
    """Which document each row reads, where several rows share one. They take seats around it."""

    def __init__(self, documents: Tensor) -> None:
        self.documents = documents
        self.seats = one_hot(documents).cumsum(0).gather(1, documents[:, None])[:, 0] - 1
        self.table = int(documents.max()) + 1, int(self.seats.max()) + 1

    def join(self, queries: Tensor) -> Tensor:
        """`[rows, heads, queries, size]` to `[documents, heads, seats * queries, size]`."""
        seated = queries.new_zeros(*self.table, *queries.shape[1:])
        seated[self.documents, self.seats] = queries
        return seated.transpose(1, 2).flatten(2, 3)

    def part(self, read: Tensor) -> Tensor:
        return read.unflatten(2, (self.table[1], -1))[self.documents, :, self.seats]


@dataclass
class Memory:
    """Keys and values `[documents, heads, length, size]`, and which of them a query may see."""

    keys: Tensor
    values: Tensor
    visible: Tensor | None = None  # [documents, 1, queries or 1, length]
    shared: SharedRows | None = None  # None where row `i` reads document `i`


class Attention(nn.Module):
    def __init__(
        self,
        width: int,
        heads: int,
        dropout: float,
        head_size: int | None = None,
        biases: bool = True,
        is_scaled: bool = True,
        position_bias: PositionBias | None = None,
    ) -> None:
        super().__init__()
        self.heads, self.head_size = heads, head_size or width // heads
        self.dropout, self.is_scaled = dropout, is_scaled
        self.q_proj = nn.Linear(width, heads * self.head_size, biases)
        self.k_proj = nn.Linear(width, heads * self.head_size, biases)
        self.v_proj = nn.Linear(width, heads * self.head_size, biases)
        self.out_proj = nn.Linear(heads * self.head_size, width, biases)
        # All layers share their stack's, so it is kept out of this module's state dict.
        self.position_bias: PositionBias | None
        vars(self)["position_bias"] = position_bias
        # Decoding puts one product in the place of "qkv" or "kv".
        self.merged = nn.ModuleDict()

    def _project(self, states: Tensor, letters: str) -> list[Tensor]:
        """The named projections, each `[..., heads, size]`."""
        if name := next((name for name in self.merged if letters in name), None):
            products = self.merged[name](states).chunk(len(name), -1)
            parts = [products[name.index(letter)] for letter in letters]
        else:
            parts = [getattr(self, f"{letter}_proj")(states) for letter in letters]
        return [part.unflatten(-1, (-1, self.head_size)) for part in parts]

    def _attend(
        self, queries: Tensor, memory: Memory, causal: bool = False, bias: Tensor | None = None
    ) -> Tensor:
        """`bias` is added to the scores, and hides the future itself where it must."""
        dropout = self.dropout if self.training else 0.0
        asked = queries.to(memory.keys.dtype)
        if not self.is_scaled:
            asked = asked * self.head_size**0.5  # which the kernels divide by
        seated = memory.shared.join(asked) if memory.shared else asked
        if bias is None:
            read = attend(seated, memory.keys, memory.values, memory.visible, dropout, causal)
        else:
            bias = bias.to(asked.dtype)
            bias = bias if memory.visible is None else bias.where(memory.visible, -math.inf)
            read = scaled_dot_product_attention(seated, memory.keys, memory.values, bias, dropout)
        return (memory.shared.part(read) if memory.shared else read).to(queries.dtype)

    def remember(self, states: Tensor) -> Memory:
        """The memory of `states` `[documents, length, width]`."""
        keys, values = (part.transpose(1, 2) for part in self._project(states, "kv"))
        return Memory(keys, values)

    def remember_packed(self, states: Tensor, packing: Packing) -> Memory:
        """The memory of `states` `[tokens, width]`."""
        is_padded = len(states) < packing.is_token.numel()
        visible = packing.is_token[:, None, None, :] if is_padded else None
        if torch.is_grad_enabled() or not packing.prefers_single_rows:
            keys, values = map(packing.unpack_heads, self._project(states, "kv"))
            return Memory(keys, values, visible)
        rows, length = packing.is_token.shape
        shape = (rows, self.heads, length, self.head_size)
        keys, values = (states.new_zeros(shape) for _ in "kv")
        for row, own in enumerate(states.split(packing.lengths)):
            for whole, part in zip((keys, values), self._project(own, "kv"), strict=True):
                whole[row, :, : len(own)] = part.transpose(0, 1)
        return Memory(keys, values, visible)

    def forward(self, states: Tensor, memory: Memory, causal: bool = False) -> Tensor:
        """`states` `[documents, queries, width]` read `memory`."""
        queries = self._project(states, "q")[0].transpose(1, 2)
        return self.out_proj(self._attend(queries, memory, causal).transpose(1, 2).flatten(2))

    def look_back(self, states: Tensor, extend: Callable[[Memory], Memory] | None) -> Tensor:
        """A decoder's self-attention: over whole targets, or over the past that `extend` keeps."""
        queries, keys, values = (part.transpose(1, 2) for part in self._project(states, "qkv"))
        memory = extend(Memory(keys, values)) if extend else Memory(keys, values)
        bias, count = None, queries.size(2)
        if self.position_bias and extend:  # the past holds a key for each beam at each step
            bias = self.position_bias(1, memory.keys.size(2) // count).repeat_interleave(count, -1)
        elif self.position_bias:
            bias = self.position_bias(count, count)
        read = self._attend(queries, memory, extend is None, bias)
        return self.out_proj(read.transpose(1, 2).flatten(2))

    def within_rows(self, states: Tensor, packing: Packing) -> Tensor:
        """Self-attention of `states` `[tokens, width]`, each token reading its own row."""
        parts = self._project(states, "qkv")
        # Flash attention takes neither a mask nor a bias, and only heads in multiples of 8.
        suits_flash = not self.position_bias and self.head_size % 8 == 0
        if packing.prefers_single_rows:
            attend = self._row_by_row
        elif states.is_cuda and parts[0].dtype != torch.float32 and suits_flash:
            attend = self._jagged
        else:
            attend = self._padded
        return self.out_proj(attend(parts, packing).flatten(1))

    def _among(self, queries: Tensor, memory: Memory) -> Tensor:
        length = queries.size(2)
        bias = self.position_bias(length, length) if self.position_bias else None
        return self._attend(queries, memory, bias=bias)

    def _row_by_row(self, parts: list[Tensor], packing: Packing) -> Tensor:
        rows = (part.transpose(0, 1)[None].split(packing.lengths, 2) for part in parts)
        reads = (self._among(queries, Memory(*row)) for queries, *row in zip(*rows, strict=True))
        return torch.cat([read[0].transpose(0, 1) for read in reads])

    def _jagged(self, parts: list[Tensor], packing: Packing) -> Tensor:
        queries, keys, values = (packing.jagged_heads(part.contiguous()) for part in parts)
        return self._attend(queries, Memory(keys, values)).transpose(1, 2).values()

    def _padded(self, parts: list[Tensor], packing: Packing) -> Tensor:
        queries, keys, values = map(packing.unpack_heads, parts)
        read = self._among(queries, Memory(keys, values, packing.is_token[:, None, None, :]))
        return read[packing.rows, :, packing.positions]
