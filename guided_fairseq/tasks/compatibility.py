"""Faults of fairseq's own, which no release of it has mended."""

from typing import Any

import torch
from fairseq.distributed import utils as distributed_utils
from fairseq.optim.amp_optimizer import AMPOptimizer

from guided_fairseq.checkpoints.unpickling import FAIRSEQ_OBJECTS


def _broadcast_object(obj: Any, src_rank: int, group: Any, dist_device: torch.device) -> Any:
    objects = [obj]
    torch.distributed.broadcast_object_list(objects, src_rank, group, dist_device)
    return objects[0]


def mend_checkpoint_loading() -> None:
    """fairseq predates `weights_only`, and cannot load its own checkpoints under it."""
    torch.serialization.add_safe_globals(FAIRSEQ_OBJECTS)
    # The first worker reads the file safely, and sends the others what it made of it. fairseq
    # does that through `torch.load`, which refuses fairseq's own configuration classes.
    distributed_utils._broadcast_object_slow = _broadcast_object


def _amp_step(self: AMPOptimizer) -> None:
    self.scaler.step(self.optimizer)
    self.scaler.update()


def mend_amp() -> None:
    """fairseq unscales torch's optimizer and steps its wrapper, which the scaler unscales again."""
    AMPOptimizer.step = _amp_step
