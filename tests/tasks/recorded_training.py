"""Runs fairseq-train, and records the first update's gradients and the last one's weights.

As a script it is one of two workers, which runs every job in turn, to import fairseq only once:

    python recorded_training.py JOBS.json RANK
"""

import json
import sys
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import torch
from fairseq.models import distributed_fairseq_model
from fairseq.trainer import Trainer
from fairseq_cli import train
from torch.nn.parallel import DistributedDataParallel


def record(flags):
    found, train_step = {}, Trainer.train_step

    def recording_step(trainer, samples):
        logged = train_step(trainer, samples)
        trained = {n: p for n, p in trainer.get_model().named_parameters() if p.requires_grad}
        if not found:
            found["gradients"] = {name: each.grad.clone() for name, each in trained.items()}
            found["wrapper"] = type(getattr(trainer.model, "module", None)).__name__
        found["weights"] = {name: each.detach() for name, each in trained.items()}
        found["updates"] = trainer.get_num_updates()
        return logged

    vars(train.checkpoint_utils.save_checkpoint).pop("best", None)
    with (
        patch.object(Trainer, "train_step", recording_step),
        patch.object(sys, "argv", ["fairseq-train", *map(str, flags)]),
    ):
        train.cli_main()
    return found


def on_a_cpu(device_ids, output_device, **options):
    """fairseq names a GPU to torch's wrapper, which refuses one for a model on a CPU."""
    return DistributedDataParallel(**options)


def work(jobs, rank):
    meeting = jobs.with_name("meeting").as_uri()
    torch.distributed.init_process_group("gloo", meeting, timedelta(minutes=3), 2, rank)
    distributed_fairseq_model.DistributedDataParallel = on_a_cpu
    place = ["--distributed-world-size", 2, "--distributed-rank", rank, "--distributed-no-spawn"]
    for name, flags in json.loads(jobs.read_text()).items():
        found = record([*flags, *place, "--distributed-init-method", meeting])
        torch.save(found, jobs.with_name(f"{name}.{rank}.pt"))


if __name__ == "__main__":
    work(Path(sys.argv[1]), int(sys.argv[2]))
