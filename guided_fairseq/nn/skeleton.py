"""Builds a network with shapes but no numbers, for a checkpoint's weights to fill."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class _SkipInitialization(TorchFunctionMode):
    """On the meta device it would import torch's compiler, which takes seconds."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if getattr(function, "__module__", None) == "torch.nn.init":
            return args[0] if args else kwargs["tensor"]
        return function(*args, **kwargs or {})


@contextmanager
def without_weights() -> Iterator[None]:
    with torch.device("meta"), _SkipInitialization():
        yield
