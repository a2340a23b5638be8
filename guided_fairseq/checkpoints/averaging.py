"""The mean of several checkpoints of one model, which is often a little better than any of them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from guided_fairseq.checkpoints.checkpoint import Checkpoint, shapes_of
from guided_fairseq.errors import InputError


def averaged(first: Checkpoint, others: Iterable[Checkpoint]) -> Checkpoint:
    """It has the settings of the first. Only one of the others is in memory at a time."""
    sums, count = {key: weight.astype(np.float32) for key, weight in first.weights.items()}, 1
    for other in others:
        if _kind_of(other) != _kind_of(first):
            raise InputError(f"{other.name} and {first.name} differ in their sizes or tokenizers.")
        for key, weight in other.weights.items():
            sums[key] += weight
        count += 1
    for each in sums.values():
        each /= count
    return replace(first, weights=sums, factors={})


def _kind_of(checkpoint: Checkpoint) -> object:
    card, shapes = checkpoint.card, shapes_of(checkpoint.weights)
    tokenizer = card.tokenizer and card.tokenizer.to_dict()
    return shapes, tokenizer, getattr(card.config, "blended", None)
