"""Matrix products of 8-bit integers."""

from collections.abc import Sequence

import numpy as np

from guided_fairseq.runtime.int8.graph import Graph, Value

TOP = 127
ZERO = np.uint8(128)  # the fast kernels take unsigned inputs


def memory_zero(top_level: int) -> np.integer:
    """The middle level of keys and values. Signed is quicker, but overflows without VNNI."""
    return np.int8(0) if top_level == TOP else ZERO


def to_levels(values: Value, step: float, zero: np.integer = ZERO) -> Value:
    return values.op("QuantizeLinear", step, zero, gives=type(zero))


def multiply_rows(rows: Value, *matrices: tuple[object, ...], twice: bool = False) -> Value:
    """`rows` times the sum of `matrices`, each of which is its levels, its step and its zero.

    Each row is rounded by its own peak, so rows never affect one another. A row of zeros gets
    arbitrary levels, whose product its peak of 0 wipes out. With `twice`, which is for encoders,
    what was rounded off the rows is multiplied too.
    """
    if not rows.graph.has_many_rows:
        peaks = rows.op("Abs").op("ReduceMax", [-1])
        return _multiply(to_levels(rows / peaks, 1 / TOP), matrices, 1 / TOP) * peaks
    # More operators, which write less.
    peaks = rows.op("ReduceMax", [-1]).op("Max", 0 - rows.op("ReduceMin", [-1]))
    steps = peaks.reshape(-1) * (1 / TOP)
    zeros = rows.graph.constant(ZERO).op("Expand", steps.op("Shape"))
    levels = rows.op("QuantizeLinear", steps, zeros, gives=np.uint8, axis=0)
    product = _multiply(levels, matrices, 1 / TOP)
    if twice:
        rest = rows - levels.op("DequantizeLinear", steps, zeros, gives=np.float32, axis=0)
        levels = rest.op("QuantizeLinear", steps * (0.5 / TOP), zeros, gives=np.uint8, axis=0)
        product += _multiply(levels, matrices, 0.5 / TOP**2)
    return product * peaks


def _multiply(levels: Value, matrices: Sequence[tuple[object, ...]], step: float) -> Value:
    first, *others = (
        levels.op(
            "MatMulIntegerToFloat", matrix, np.float32(step), own, ZERO, *zero, gives=np.float32
        )
        for matrix, own, *zero in matrices
    )
    return sum(others, first)


def probe() -> bytes:
    """A graph whose output is its input, unless the CPU's products overflow."""
    graph, levels = Graph(), np.full((64, 64), TOP, np.int8)
    product = multiply_rows(graph.input("rows"), (levels, np.float32(1 / (64 * TOP))))
    return graph.serialized({"product": product})
