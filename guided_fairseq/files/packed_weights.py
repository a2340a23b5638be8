"""The file of a small network that ships: its vocabulary, and its weights in 16 bits."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save


def pack_weights(vocabulary: Iterable[str], weights: Mapping[str, np.ndarray]) -> bytes:
    halved = {name: weight.astype(np.float16) for name, weight in weights.items()}
    return save(halved, {"vocabulary": json.dumps(list(vocabulary))})


def read_packed_weights(path: Path) -> tuple[list[str], dict[str, np.ndarray]]:
    with safe_open(path, "numpy") as file:
        weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return json.loads(file.metadata()["vocabulary"]), weights
