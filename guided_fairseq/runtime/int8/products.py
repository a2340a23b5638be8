"""Matrix products of 8-bit integers."""

import numpy as np

from guided_fairseq.runtime.int8.graph import Graph, Value

TOP, HALF = 127, 64
ZERO = np.uint8(128)  # the fast kernels take unsigned inputs


def to_levels(values: Value, step: float, zero: np.integer = ZERO) -> Value:
    return values.op("QuantizeLinear", step, zero, gives=type(zero))


def multiply_rows(rows: Value, matrix: np.ndarray, steps: np.ndarray | np.floating) -> Value:
    """`rows` times a matrix of levels, which are worth `steps` in each column.

    Each row is rounded by its own peak, so rows never affect one another. A row of zeros gets
    arbitrary levels, whose product its peak of 0 wipes out.
    """
    if rows.graph.has_many_rows:  # more operators, which write less
        peaks = rows.op("ReduceMax", [-1]).op("Max", 0 - rows.op("ReduceMin", [-1]))
        own = peaks.reshape(-1) * (1 / TOP)
        zeros = rows.graph.constant(ZERO).op("Expand", own.op("Shape"))
        levels = rows.op("QuantizeLinear", own, zeros, gives=np.uint8, axis=0)
    else:
        peaks = rows.op("Abs").op("ReduceMax", [-1])
        levels = to_levels(rows / peaks, 1 / TOP)
    return levels.op("MatMulIntegerToFloat", matrix, peaks, steps / TOP, ZERO, gives=np.float32)


def multiply_queries(queries: Value, keys: Value) -> Value:
    """The keys use all 8 bits, so the queries get 7, with which no pair of products overflows."""
    peaks, zero = queries.op("Abs").op("ReduceMax", [-1]), np.uint8(HALF)
    levels, step = to_levels(queries / peaks, 1 / HALF, zero), np.float32(1 / HALF)
    return levels.op("MatMulIntegerToFloat", keys, peaks, step, zero, gives=np.float32)


def probe() -> bytes:
    """A graph whose output is its input, unless the CPU's products overflow."""
    graph, levels = Graph(), np.full((64, 64), TOP, np.int8)
    product = multiply_rows(graph.input("rows"), levels, np.float32(1 / (64 * TOP)))
    return graph.serialized({"product": product})
