"""Lets one search run on numpy's arrays and on torch's tensors, without importing torch.

The two libraries agree on most of what a search uses. Here is the rest, always on the last axis.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from guided_fairseq.runtime.engine import Array
from guided_fairseq.text.vocabularies import PAD


def library(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    tokens = np.full((len(rows), max(map(len, rows))), PAD, np.int64)
    for place, row in enumerate(rows):
        tokens[place, : len(row)] = row
    return tokens


def indices(count: int, like: Array) -> Array:
    return library(like).arange(count, device=like.device)


def take(array: Array, index: Array) -> Array:
    if isinstance(array, np.ndarray):
        return np.take_along_axis(array, index, -1)
    return array.gather(-1, index)


def put(array: Array, index: Array, values: Array | float) -> None:
    if isinstance(array, np.ndarray):
        np.put_along_axis(array, index, values, -1)
    else:
        array.scatter_(-1, index, values)


def top_k(array: Array, count: int) -> tuple[Array, Array]:
    """The `count` largest values, largest first, and their indices."""
    if not isinstance(array, np.ndarray):
        return array.topk(count)
    index = np.argpartition(-array, count - 1)[..., :count]
    index = take(index, best_first(take(array, index)))
    return take(array, index), index


def best_first(scores: Array) -> Array:
    return library(scores).argsort(-scores, axis=-1, stable=True)


def windows(array: Array, size: int) -> Array:
    """Every run of `size` values: `[..., length - size + 1, size]`."""
    return array[..., indices(array.shape[-1] - size + 1, array)[:, None] + indices(size, array)]


def after_fillers(array: Array, count: int, filler: int) -> Array:
    xp = library(array)
    fillers = xp.full((*array.shape[:-1], count), filler, dtype=array.dtype, device=array.device)
    return xp.concatenate([fillers, array], -1)
