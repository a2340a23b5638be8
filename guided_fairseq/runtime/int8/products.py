"""Matrix products of 8-bit integers."""

import numpy as np

from guided_fairseq.runtime.int8.graph import Graph, Value

TOP = 127
ZERO = np.uint8(128)  # the fast kernels take unsigned inputs


def memory_zero(top_level: int) -> np.integer:
    """The middle level of keys and values. Signed is quicker, but overflows without VNNI."""
    return np.int8(0) if top_level == TOP else ZERO


def to_levels(values: Value, step: float, zero: np.integer = ZERO) -> Value:
    return values.op("QuantizeLinear", step, zero, gives=type(zero))


def multiply_rows(
    rows: Value, matrix: Value | np.ndarray, step: np.ndarray | np.floating, *zero: np.integer
) -> Value:
    """`rows` times a matrix of levels, which are worth `step` each and start from `zero`.

    Each row is rounded by its own peak, so rows never affect one another. A row of zeros gets
    arbitrary levels, whose product its peak of 0 wipes out.
    """
    if rows.graph.has_many_rows:  # more operators, which write less
        peaks = rows.op("ReduceMax", [-1]).op("Max", 0 - rows.op("ReduceMin", [-1]))
        steps = peaks.reshape(-1) * (1 / TOP)
        zeros = rows.graph.constant(ZERO).op("Expand", steps.op("Shape"))
        levels = rows.op("QuantizeLinear", steps, zeros, gives=np.uint8, axis=0)
    else:
        peaks = rows.op("Abs").op("ReduceMax", [-1])
        levels = to_levels(rows / peaks, 1 / TOP)
    return levels.op(
        "MatMulIntegerToFloat", matrix, peaks, step / TOP, ZERO, *zero, gives=np.float32
    )


def probe() -> bytes:
    """A graph whose output is its input, unless the CPU's products overflow."""
    graph, levels = Graph(), np.full((64, 64), TOP, np.int8)
    product = multiply_rows(graph.input("rows"), levels, np.float32(1 / (64 * TOP)))
    return graph.serialized({"product": product})
