"""Moves weights between numpy, in which checkpoints are held, and torch. Both share the memory."""

from collections.abc import Mapping

import numpy as np
import torch
from ml_dtypes import bfloat16
from torch import Tensor


def as_array(tensor: Tensor) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:
        return tensor.detach().view(torch.int16).numpy().view(bfloat16)
    return tensor.detach().numpy()


def as_tensor(array: np.ndarray) -> Tensor:
    array = np.require(array, requirements=["ALIGNED", "WRITEABLE"])
    if array.dtype == bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def arrays_of(tensors: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    return {key: as_array(tensor) for key, tensor in tensors.items()}


def tensors_of(arrays: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    """Tied weights become one tensor, which torch saves once."""
    places = {key: (each.ctypes.data, each.shape, each.strides) for key, each in arrays.items()}
    distinct = {places[key]: each for key, each in arrays.items()}
    tensors = {place: as_tensor(each) for place, each in distinct.items()}
    return {key: tensors[place] for key, place in places.items()}
