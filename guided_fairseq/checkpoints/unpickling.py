"""Reads torch files without running their code, and writes them."""

import argparse
import threading
import zipfile
from pathlib import Path
from typing import Any

import torch

from guided_fairseq.checkpoints.array_files import holds_objects, not_a_checkpoint
from guided_fairseq.errors import InputError


class _Meter:
    """Stands in for the training meters that fairseq 0.9 pickled. Nothing reads them."""


# What `torch.load` must allow to open fairseq's checkpoints with `weights_only` still on.
FAIRSEQ_OBJECTS: list[Any] = [
    argparse.Namespace,
    *((_Meter, f"fairseq.meters.{kind}Meter") for kind in ("Average", "Time", "Stopwatch")),
]
# torch keeps one list of allowed classes for all threads.
_ALLOWING = threading.Lock()


def _load(path: Path) -> Any:
    with _ALLOWING:
        # Leaving the block forbids its classes again, even those that were allowed before.
        allowed = torch.serialization.get_safe_globals()
        with torch.serialization.safe_globals(
            [one for one in FAIRSEQ_OBJECTS if one not in allowed]
        ):
            return torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))


def read_torch_file(path: Path) -> dict[str, Any]:
    try:
        content = _load(path)
    except Exception as error:  # a damaged pickle can raise nearly anything
        if "Unsupported global" in str(error):
            raise holds_objects(path) from None
        raise not_a_checkpoint(path) from None
    if not isinstance(content, dict):
        raise InputError(f"{path} is a torch file, but not a checkpoint.")
    return content


def write_torch_file(content: dict[str, Any], path: Path) -> None:
    try:
        with path.open("wb") as file:
            torch.save(content, file)
    except RuntimeError as error:  # torch's own complaint hides the cause, such as a full disk
        raise error.__context__ or error from None
