"""Maps files of weights into numpy's arrays, without torch and without running their code.

An array is read from the disk when it is used, and a change to it does not reach the file.
"""

import json
import math
import pickle
import pickletools
import struct
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from ml_dtypes import bfloat16

from guided_fairseq.errors import InputError

_SAFETENSORS_TYPES: dict[str, Any] = {
    **{f"F{bits}": f"<f{bits // 8}" for bits in (16, 32, 64)},
    **{f"{kind}{bits}": f"<{kind.lower()}{bits // 8}" for kind in "IU" for bits in (8, 16, 32, 64)},
    "BF16": bfloat16,
    "BOOL": bool,
}
_TORCH_TYPES: dict[str, Any] = {
    "BFloat16Storage": bfloat16,
    "HalfStorage": "<f2",
    "FloatStorage": "<f4",
}
_ZIP_ENTRY = struct.Struct("<26xHH")  # it ends with the lengths of two fields before the content


def read_safetensors(path: Path) -> dict[str, np.ndarray]:
    try:
        # The library checks the file's layout, but would copy each array, and has no bf16.
        with safetensors.safe_open(path, "numpy"):
            pass
    except safetensors.SafetensorError:
        raise InputError(f"{path} is damaged or cut short.") from None
    content = _mapped(path)
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    entries, arrays = json.loads(content[8:start].tobytes()), {}
    entries.pop("__metadata__", None)
    for key, entry in entries.items():
        if entry["dtype"] not in _SAFETENSORS_TYPES:
            raise InputError(f"{path} holds {key} in {entry['dtype']}, which is not supported.")
        own = content[start:][slice(*entry["data_offsets"])]
        arrays[key] = own.view(_SAFETENSORS_TYPES[entry["dtype"]]).reshape(entry["shape"])
    return arrays


def first_key(path: Path) -> str | None:
    """Of the dictionary in a torch file. None for a damaged one, or for torch's older format."""
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        operations = pickletools.genops(archive.open(_pickle_name(archive)))
        return next(value for _, value, _ in operations if type(value) is str)
    return None


def read_plain_torch_file(path: Path) -> Any:
    """One that holds only Python's plain values, and tensors of floats."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _PlainUnpickler(archive, _mapped(path)).load()
    except _ForeignObjectError:
        raise holds_objects(path) from None
    except Exception:  # a damaged pickle can raise nearly anything
        raise not_a_checkpoint(path) from None


def holds_objects(path: Path) -> InputError:
    return InputError(f"{path} was not opened: it holds Python objects, which could run code.")


def not_a_checkpoint(path: Path) -> InputError:
    return InputError(f"{path} is not a checkpoint, or is damaged or cut short.")


def _mapped(path: Path) -> np.ndarray:
    return np.asarray(np.memmap(path, np.uint8, mode="c"))


def _pickle_name(archive: zipfile.ZipFile) -> str:
    return f"{archive.namelist()[0].partition('/')[0]}/data.pkl"


class _ForeignObjectError(Exception):
    pass


class _PlainUnpickler(pickle.Unpickler):
    """A pickle can call only what `find_class` gives it, and can alter that, so each is new."""

    def __init__(self, archive: zipfile.ZipFile, content: np.ndarray) -> None:
        super().__init__(archive.open(name := _pickle_name(archive)))
        self._archive, self._content, self._folder = archive, content, name.removesuffix(".pkl")

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda storage, start, shape, strides, *_: _view(storage, start, shape, strides)
        if (module, name) == ("collections", "OrderedDict"):
            return lambda: {}  # noqa: PIE807
        if (module, name) == ("argparse", "Namespace"):  # fairseq's flags, which nothing reads
            return type("Flags", (), {})
        if module == "torch" and name in _TORCH_TYPES:
            return name
        raise _ForeignObjectError

    def persistent_load(self, stored: Any) -> np.ndarray:
        _, kind, key, _, _ = stored
        entry = self._archive.getinfo(f"{self._folder}/{key}")
        if entry.compress_type != zipfile.ZIP_STORED:
            raise pickle.UnpicklingError
        fields = _ZIP_ENTRY.unpack_from(self._content.data, entry.header_offset)
        start = entry.header_offset + _ZIP_ENTRY.size + sum(fields)
        return self._content[start : start + entry.file_size].view(_TORCH_TYPES[kind])


def _view(storage: np.ndarray, start: int, shape: tuple, strides: tuple) -> np.ndarray:
    last = start + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    is_inside = min((start, *shape, *strides)) >= 0 and last < storage.size
    if storage.ndim != 1 or not is_inside or math.prod(shape) > storage.size:
        raise pickle.UnpicklingError
    in_bytes = [stride * storage.itemsize for stride in strides]
    return np.ndarray(shape, storage.dtype, storage, start * storage.itemsize, in_bytes)
