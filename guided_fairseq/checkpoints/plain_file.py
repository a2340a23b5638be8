"""Reads, without torch, a fairseq file that this package wrote for a network that needs none."""

from pathlib import Path

from guided_fairseq.checkpoints.array_files import (
    first_key,
    not_a_checkpoint,
    read_plain_torch_file,
)
from guided_fairseq.checkpoints.card import CARD_KEY, Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint

PLAIN_KEY = "guided_fairseq_plain"  # the first of such a file


def read_plain_file(path: Path) -> Checkpoint | None:
    """None for a checkpoint of another kind."""
    if first_key(path) != PLAIN_KEY:
        return None
    content, name = read_plain_torch_file(path), str(path)
    try:
        card = Card.from_dict(content["task_state"][CARD_KEY], name)
        return Checkpoint(name, card, dict(content["model"]))
    except (KeyError, TypeError, ValueError):
        raise not_a_checkpoint(path) from None
