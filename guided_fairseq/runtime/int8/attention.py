"""What stands for `nn.attention.Attention` in a graph.

A step's time goes into reading the keys and values of the source, so those are kept in 8 bits too.
Rows that read one document sit side by side, as the queries of that document.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from guided_fairseq.runtime.int8.graph import Value, joined
from guided_fairseq.runtime.int8.memories import NEGLIGIBLE
from guided_fairseq.runtime.int8.products import TOP, multiply_queries, to_levels
from guided_fairseq.runtime.int8.weighing import Weighing

# A long source gets many small shares of attention, which add up. 8 bits would round them all to
# 0, so each share is read in two parts: what lies below this, and what lies above.
_SMALL_SHARE = 1 / 64
# What a level is worth in each. Two shares never pass 256 levels, past which products overflow.
_SHARE_STEPS = _SMALL_SHARE / 128, 1 / 255
_LEAST_STEP = 1e-12  # for a channel that never varies, as in a text of one token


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
class Seating:
    """Where the rows of a pass sit around the texts of one stream. All layers share it."""

    seats: Value  # [texts, heads, seats]: which head of which row, counted through all rows
    places: Value  # [rows, heads]: where it sits, counted through all seats
    hidden: Value  # [texts, 1, seats or 1, length]: 0, or very low where a row may not look

    @cached_property
    def share_steps(self) -> Value:
        """`_SHARE_STEPS` for each seat: `[2 * seats, 1]`."""
        shape = self.seats.op("Shape", start=-1).op("Concat", [1], axis=0)
        steps = (self.seats.graph.constant(step, np.float32) for step in _SHARE_STEPS)
        return joined([step.op("Expand", shape) for step in steps], 0)

    @cached_property
    def earlier_and_new(self) -> Value:
        """How many keys of the decoder's past come from earlier passes, and from this one."""
        new = self.seats.op("Shape", start=-1)
        return (self.hidden.op("Shape", start=-1) - new).op("Concat", new, axis=0)


@dataclass(frozen=True)
class Memory:
    """`memories.py` describes the parts."""

    parts: dict[str, Value]
    seating: Seating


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
        scores = earlier.op("Concat", new, axis=-1) + past.seating.hidden
        shares = scores.op("Max", scores.op("ReduceMax", [-1]) + NEGLIGIBLE).op("Softmax")
        to_earlier, to_new = shares.split(past.seating.earlier_and_new, 2, -1)
        return self._output(to_earlier @ past.parts["values"] + to_new @ values, past)

    def remember(self, states: Value) -> dict[str, Value]:
        """The parts of one document's `Memory`. Each channel is spread over all of the levels."""
        both = self._weighing.after_norm(states, self._keys_and_values)
        low, high = (both.op(end, [0], keepdims=0) for end in ("ReduceMin", "ReduceMax"))
        centres, steps = (high + low) * 0.5, ((high - low) * (0.5 / TOP)).op("Max", _LEAST_STEP)
        levels = to_levels(both.standardized(centres, steps), 1.0, np.int8(0))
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

    def read(self, states: Value, memory: Memory) -> Value:
        parts, seating = memory.parts, memory.seating
        queries = self._seated(self._weighing.after_norm(states, [self._queries]), memory)
        scores = multiply_queries(queries * parts["key_steps"], parts["keys"])
        shares = (scores + seating.hidden).op("Softmax")
        below = to_levels(shares.op("Min", _SMALL_SHARE), _SHARE_STEPS[0], np.uint8(0))
        above = to_levels(shares - _SMALL_SHARE, _SHARE_STEPS[1], np.uint8(0))
        matrix = parts["values"], seating.share_steps, parts["value_steps"]
        both = joined([below, above], 2).op("MatMulIntegerToFloat", *matrix, gives=np.float32)
        return self._output(parts["value_centres"].op("Sum", *both.chunk(2, 2)), memory)

    def _attend(self, queries: Value, memory: list[Value]) -> Value:
        read = queries.op("MultiHeadAttention", *memory, num_heads=self._heads, scale=self._scale)
        return self._weighing.after_activation(read.reshape(-1, self._width), self._out)

    def _project(self, states: Value) -> Value:
        layers = [self._queries, *self._keys_and_values]
        return self._weighing.before_self_attention(states, layers)

    def _seated(self, rows: Value, memory: Memory) -> Value:
        """`[rows, width]` to `[texts, heads, seats, size]`."""
        return rows.reshape(-1, self._size).op("Gather", memory.seating.seats)

    def _output(self, read: Value, memory: Memory) -> Value:
        rows = read.reshape(-1, self._size).op("Gather", memory.seating.places)
        return self._weighing.after_activation(rows.reshape(-1, self._width), self._out)
