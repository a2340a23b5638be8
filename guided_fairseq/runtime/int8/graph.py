"""Writes an ONNX graph from arithmetic on values that stand for tensors."""

from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
import xxhash
from onnx import TensorProto, helper, numpy_helper

from guided_fairseq.runtime.int8.sessions import WEIGHTS_FILE

_OWN_OPERATORS = {"FusedMatMul", "MatMulIntegerToFloat", "MultiHeadAttention"}
_ALIGNMENT = 2**10


class WeightFile:
    """Takes the large constants of a model's graphs as they come, and keeps each once."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[str, int] = {}

    def add(self, name: str, array: np.ndarray) -> TensorProto:
        """`name` is the same for equal arrays."""
        if name not in self._offsets:
            self._file.write(bytes(-self._file.tell() % _ALIGNMENT))
            self._offsets[name] = self._file.tell()
            self._file.write(array.tobytes())
        place = {"location": WEIGHTS_FILE, "offset": self._offsets[name], "length": array.nbytes}
        return TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
            external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
        )


class Graph:
    def __init__(self, weights: WeightFile | None = None, has_many_rows: bool = False) -> None:
        self._weights = weights
        self.has_many_rows = has_many_rows  # as an encoder has, in values `[tokens, width]`
        self._inputs: list[Any] = []
        self._constants: dict[str, TensorProto] = {}
        self._nodes: list[Any] = []

    def input(self, name: str, dtype: type = np.float32) -> "Value":
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, None))
        return Value(self, name, dtype)

    def constant(self, values: Any, dtype: type | None = None) -> "Value":
        array = np.asarray(values, dtype)
        name = f"{array.dtype}{array.shape}{xxhash.xxh3_128_hexdigest(array.tobytes())}"
        if name not in self._constants:
            if self._weights and array.nbytes >= _ALIGNMENT:
                self._constants[name] = self._weights.add(name, array)
            else:
                self._constants[name] = numpy_helper.from_array(array, name)
        return Value(self, name, array.dtype.type)

    def node(self, kind: str, inputs: list["Value"], count: int, **attributes: Any) -> list[str]:
        names = [f"v{len(self._nodes)}.{place}" for place in range(count)]
        domain = "com.microsoft" if kind in _OWN_OPERATORS else ""
        given = [each.name for each in inputs]
        self._nodes.append(helper.make_node(kind, given, names, domain=domain, **attributes))
        return names

    def serialized(self, outputs: Mapping[str, "Value"]) -> bytes:
        """Each output is one that no operator reads."""
        names = {value.name: name for name, value in outputs.items()}
        for node in self._nodes:
            node.output[:] = [names.get(name, name) for name in node.output]
        results = list(map(helper.make_empty_tensor_value_info, outputs))
        graph = helper.make_graph(
            self._nodes, "g", self._inputs, results, [*self._constants.values()]
        )
        versions = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=11).SerializeToString()


class Value:
    """A tensor of a graph. Its methods are named after torch's."""

    def __init__(self, graph: Graph, name: str, dtype: type) -> None:
        self.graph, self.name, self.dtype = graph, name, dtype

    def op(self, kind: str, *others: Any, gives: type | None = None, **attributes: Any) -> "Value":
        """The ONNX operator `kind` of this value and `others`, which may be plain numbers."""
        (name,) = self.graph.node(kind, [self, *map(self._as_value, others)], 1, **attributes)
        return Value(self.graph, name, gives or self.dtype)

    def _as_value(self, other: Any) -> "Value":
        if isinstance(other, Value):
            return other
        if isinstance(other, list):  # a shape, or axes
            return self.graph.constant(other, np.int64)
        return self.graph.constant(other, self.dtype if type(other) in (int, float) else None)

    def __add__(self, other: Any) -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", other)

    def __rsub__(self, other: Any) -> "Value":
        return self._as_value(other) - self

    def __mul__(self, other: Any) -> "Value":
        return self if isinstance(other, float) and other == 1 else self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.op("Div", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.op("MatMul", other)

    def __mod__(self, other: Any) -> "Value":
        return self.op("Mod", other)

    def __eq__(self, other: Any) -> "Value":  # type: ignore[override]
        return self.op("Equal", other, gives=np.bool_)

    def __gt__(self, other: Any) -> "Value":
        return self.op("Greater", other, gives=np.bool_)

    # ONNX rounds a quotient of integers toward 0, and no layer divides a negative one.
    __radd__, __rmul__, __floordiv__ = __add__, __mul__, __truediv__

    def __bool__(self) -> bool:
        raise TypeError("A layer that branches on a tensor cannot become a graph.")

    def __getitem__(self, index: tuple[slice | None, ...]) -> "Value":
        assert all(each in (None, slice(None)) for each in index), "only new axes can be indexed"
        return self.op("Unsqueeze", [axis for axis, each in enumerate(index) if each is None])

    def to(self, dtype: type) -> "Value":
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self if dtype is self.dtype else self.op("Cast", gives=dtype, to=kind)

    def cumsum(self, axis: int) -> "Value":
        return self.to(np.int64).op("CumSum", axis)

    def where(self, condition: "Value", other: Any) -> "Value":
        return condition.op("Where", self, self._as_value(other), gives=self.dtype)

    def reshape(self, *shape: int) -> "Value":
        """A size of 0 keeps that axis as it is."""
        return self.op("Reshape", list(shape))

    def standardized(self, centre: Any, spread: Any) -> "Value":
        """`(self - centre) / spread` in one pass. They hold a number for each of the columns."""
        ones, zeros = spread * 0 + 1, spread * 0
        return self.op("BatchNormalization", ones, zeros, centre, spread * spread, epsilon=0.0)

    def permute(self, *axes: int) -> "Value":
        return self.op("Transpose", perm=axes)

    def chunk(self, count: int, axis: int) -> list["Value"]:
        names = self.graph.node("Split", [self], count, axis=axis, num_outputs=count)
        return [Value(self.graph, name, self.dtype) for name in names]

    def split(self, sizes: "Value", count: int, axis: int) -> list["Value"]:
        names = self.graph.node("Split", [self, sizes], count, axis=axis)
        return [Value(self.graph, name, self.dtype) for name in names]


def joined(values: Sequence[Value], axis: int) -> Value:
    return values[0].op("Concat", *values[1:], axis=axis)
