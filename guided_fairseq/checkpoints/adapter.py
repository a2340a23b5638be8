"""A fine-tuned model as a small file: only how it differs from the model that it started as."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from ml_dtypes import bfloat16

from guided_fairseq.checkpoints.array_files import first_key, read_plain_torch_file
from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Arrays, Checkpoint
from guided_fairseq.errors import InputError

FORMAT_VERSION = 1
_KEY = "guided_fairseq_adapter"
_ROUNDING = 1e-4  # what fp32 can lose when a change is added to one of T5's large weights


@dataclass(frozen=True)
class Adapter:
    card: Card
    base: str
    fingerprint: str
    # For each weight that changed: the change, or two factors whose product is nearest to it.
    changes: dict[str, list[np.ndarray]]

    @classmethod
    def between(cls, base: Checkpoint, tuned: Checkpoint, rank: int | None) -> Self:
        if len({getattr(each.card.config, "blended", None) for each in (base, tuned)}) > 1:
            raise InputError(f"{tuned.name} was not trained from the steering start.")
        before = _fitted(base, tuned.card, tuned.name)
        changes = {
            key: _factors(change, rank, tuned.factors.get(key))
            for key, weight in tuned.weights.items()
            if (change := np.subtract(weight, before[key], dtype=np.float32)).any()
        }
        return cls(tuned.card, base.name, _fingerprint(before), changes)

    def on(self, base: Checkpoint, name: str) -> Checkpoint:
        weights = _fitted(base, self.card, name)
        if _fingerprint(weights) != self.fingerprint:
            raise InputError(f"{self.base} is no longer the model that {name} was made from.")
        for key, stored in self.changes.items():
            change, *second = (each.astype(np.float32) for each in stored)
            product = change @ second[0] if second else change
            weights[key] = np.add(weights[key], product, out=product)
        return Checkpoint(name, self.card, weights, self.base)

    def write(self, path: Path, home: Path) -> None:
        """`home` is the folder that the file will end in."""
        from guided_fairseq.checkpoints.unpickling import write_torch_file
        from guided_fairseq.nn.tensors import as_tensor

        changes = {key: list(map(as_tensor, parts)) for key, parts in self.changes.items()}
        stored = vars(self) | {"format": FORMAT_VERSION, "card": self.card.to_dict()}
        stored["changes"] = changes
        if Path(self.base).exists():  # so that the two can move together
            stored["base"] = os.path.join(".", os.path.relpath(Path(self.base).resolve(), home))
        write_torch_file({_KEY: stored}, path)

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None for a checkpoint of another kind."""
        if first_key(path) != _KEY:
            return None
        content, name = read_plain_torch_file(path), str(path)
        try:
            stored = dict(content[_KEY])
            if stored.pop("format") > FORMAT_VERSION:
                raise InputError(f"{name} was saved by a newer guided-fairseq. Upgrade to open it.")
            if stored["base"].startswith("."):
                stored["base"] = os.path.normpath(path.resolve().parent / stored["base"])
            stored["card"] = Card.from_dict(stored["card"], name)
            return cls(**stored)
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"{name} is a damaged adapter.") from None


def _fitted(base: Checkpoint, card: Card, name: str) -> Arrays:
    """The base's weights, less the <mask> embedding that training drops."""
    weights = {
        key: weight[: card.config.source_vocabulary] if "embed_tokens" in key else weight
        for key, weight in base.weights.items()
    }
    try:
        Checkpoint(name, card, weights).check()
    except InputError:
        raise InputError(f"{name} did not start from {base.name}: their sizes differ.") from None
    return weights


def _factors(
    change: np.ndarray, rank: int | None, own: tuple[np.ndarray, np.ndarray] | None
) -> list[np.ndarray]:
    """`own` are those of low-rank training. They are all of the change if it began at the base."""
    if own and len(own[1]) <= (rank or len(own[1])):
        left, right = (factor.astype(np.float32) for factor in own)
        if np.allclose(change, left @ right, atol=_ROUNDING):
            return [left.astype(bfloat16), right.astype(bfloat16)]
    if rank is None or change.ndim < 2 or rank * sum(change.shape) >= change.size:
        return [change.astype(bfloat16)]
    left, sizes, right = np.linalg.svd(change, full_matrices=False)
    return [(left[:, :rank] * sizes[:rank]).astype(bfloat16), right[:rank].astype(bfloat16)]


def _fingerprint(weights: Arrays) -> str:
    """Of the first values of the weights that are not computed, so it is the same on any CPU."""
    digest = hashlib.sha256()
    for key, weight in sorted(weights.items()):
        if "z_encoder_attn" not in key:
            digest.update(weight.flat[:256].astype("<f4").tobytes())
    return digest.hexdigest()[:16]
