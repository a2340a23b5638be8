"""What stands for `nn.attention.Attention` in a graph.

A step's time goes into reading the keys and values of the source, so those are kept in 8 bits too.
Rows that read one document sit side by side, as the queries of that document.
"""

from dataclasses import dataclass

import numpy as np

from guided_fairseq.runtime.int8.graph import Value
from guided_fairseq.runtime.int8.memories import NEGLIGIBLE
from guided_fairseq.runtime.int8.products import TOP, multiply_rows, to_levels
from guided_fairseq.runtime.int8.weighing import Weighing

# A long source gets many small shares of attention, which add up. 8 bits would round them all to
# 0, so each share is read in two parts: what lies below this, and what lies above.
_SMALL_SHARE = 1 / 32


@dataclass(frozen=True)
class Rows:
    """Stands for `nn.attention.Packing`, for rows that are taken with their padding."""

    tokens: Value  # [rows, length]
    is_token: Value | None = None  # the same, in int32; None where nothing is padding
    bias: Value | None = None  # of relative positions: [rows, heads, length, length]

    @property
    def positions(self) -> Value:
        return self.pack((0 * self.tokens + 1).cumsum(1) - 1)

    def pack(self, padded: Value) -> Value:
        return padded.reshape(-1)


@dataclass(frozen=True)
class Memory:
    """`memories.py` describes the parts."""

    parts: dict[str, Value]
    seated_rows: Value  # [texts, seats]: the row in each seat
    places: Value  # [rows]: each row's seat, counted through all texts
    hidden: Value  # [texts, 1, seats or 1, length]: 0, or very low where a row may not look


@dataclass(frozen=True)
class Past(Memory):
    """The keys and values that the decoder made in earlier steps, and then in this one."""

    newest: list[Value]


class Attention:
    def __init__(self, name: str, heads: int, is_scaled: bool, weighing: Weighing) -> None:
        self._queries, *self._keys_and_values = (f"{name}.{letter}_proj" for letter in "qkv")
        self._out, self._weighing, self._heads = f"{name}.out_proj", weighing, heads
        self._width = len(weighing.weights[f"{self._queries}.weight"])
        self._size = self._width // heads
        self._scale = self._size**-0.5 if is_scaled else 1.0

    def within_rows(self, states: Value, rows: Rows) -> Value:
        shape = rows.tokens.op("Shape").op("Concat", [-1], axis=0)
        queries, *memory = self._project(states).op("Reshape", shape).chunk(3, -1)
        absent = Value(states.graph, "", np.float32)
        if rows.bias is not None:
            memory += [absent, absent, rows.bias]
        elif rows.is_token is not None:
            memory += [absent, rows.is_token]
        return self._attend(queries, memory)

    def read_states(self, states: Value, text: Value) -> Value:
        """What `remember` and `read` compute, with no rounding. Both are `[tokens, width]`."""
        queries = self._weighing.after_norm(states, [self._queries])
        memory = self._weighing.after_norm(text, self._keys_and_values)
        return self._attend(queries[None,], memory[None,].chunk(2, -1))

    def look_back(self, states: Value, past: Past) -> Value:
        projected = self._project(states)
        past.newest.append(projected)
        queries, keys, values = (self._seated(part, past) for part in projected.chunk(3, -1))
        # The earlier keys stay where they are: joining them to the new ones would copy them all.
        earlier, new = (
            queries.op("FusedMatMul", each, transB=1, alpha=self._scale)
            for each in (past.parts["keys"], keys)
        )
        scores = earlier.op("Concat", new, axis=-1) + past.hidden
        shares = scores.op("Max", scores.op("ReduceMax", [-1]) + NEGLIGIBLE).op("Softmax")
        border, end = earlier.op("Shape", start=-1), shares.op("Shape", start=-1)
        read = shares.op("Slice", [0], border, [-1]) @ past.parts["values"]
        return self._output(read + shares.op("Slice", border, end, [-1]) @ values, past)

    def remember(self, states: Value, zero: np.integer) -> dict[str, Value]:
        """The parts of one document's `Memory`. Each channel is spread over all of the levels."""
        both = self._weighing.after_norm(states, self._keys_and_values)
        low, high = both.op("ReduceMin", [0]), both.op("ReduceMax", [0])
        centres, steps = (high + low) * 0.5, (high - low) * (0.5 / TOP)
        levels = to_levels((both - centres) / steps, 1.0, zero)
        keys, values = levels.reshape(0, -1, self._size).chunk(2, 1)
        key_steps, value_steps = steps.reshape(-1, 1, self._size).chunk(2, 0)
        return {
            "keys": keys.permute(1, 2, 0),
            "values": values.permute(1, 0, 2),
            "key_steps": key_steps * self._scale,
            "value_steps": value_steps,
            # The keys' centre adds the same to every score, which changes nothing.
            "value_centres": centres.reshape(-1, 1, self._size).chunk(2, 0)[1],
        }

    def read(self, states: Value, memory: Memory, zero: np.integer) -> Value:
        """`zero` is the middle level that `remember` was given."""
        parts, one = memory.parts, np.float32(1)
        queries = self._seated(self._weighing.after_norm(states, [self._queries]), memory)
        scores = multiply_rows(queries * parts["key_steps"], parts["keys"], one, zero)
        shares = (scores + memory.hidden).op("Softmax")
        below = to_levels(shares, _SMALL_SHARE / 255, np.uint8(0))
        above = to_levels(shares - _SMALL_SHARE, 1 / 255, np.uint8(0))
        matrix = parts["values"], np.float32(1 / 255), one, np.uint8(0), zero
        both = below.op("Concat", above, axis=2).op(
            "MatMulIntegerToFloat", *matrix, gives=np.float32
        )
        read_below, read_above = both.chunk(2, 2)
        read = read_below * _SMALL_SHARE + read_above
        return self._output(read * parts["value_steps"] + parts["value_centres"], memory)

    def _attend(self, queries: Value, memory: list[Value]) -> Value:
        read = queries.op("MultiHeadAttention", *memory, num_heads=self._heads, scale=self._scale)
        return self._weighing.after_activation(read.reshape(-1, self._width), self._out)

    def _project(self, states: Value) -> Value:
        layers = [self._queries, *self._keys_and_values]
        return self._weighing.before_self_attention(states, layers)

    def _seated(self, rows: Value, memory: Memory) -> Value:
        """`[rows, 1, width]` to `[texts, heads, seats, size]`."""
        return rows.reshape(0, -1, self._size).op("Gather", memory.seated_rows).permute(0, 2, 1, 3)

    def _output(self, read: Value, memory: Memory) -> Value:
        rows = read.permute(0, 2, 1, 3).reshape(-1, 1, self._width).op("Gather", memory.places)
        return self._weighing.after_activation(rows, self._out)
