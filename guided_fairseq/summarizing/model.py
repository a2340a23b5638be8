"""A loaded model: what its card says, and the engine that runs it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from guided_fairseq.checkpoints.checkpoint import Card, Checkpoint
from guided_fairseq.checkpoints.loading import load_checkpoint
from guided_fairseq.runtime.devices import choose_device
from guided_fairseq.runtime.engine import Engine
from guided_fairseq.runtime.formats import check_precision
from guided_fairseq.runtime.torch_engine import TorchEngine
from guided_fairseq.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Model:
    name: str  # as the user gave it, for messages
    card: Card
    tokenizer: Tokenizer
    engine: Engine

    @classmethod
    def load(cls, name: str | Path, precision: str, device: str | None, compile: bool) -> Self:
        # Before the download, which can take minutes.
        check_precision(precision)
        choose_device(device)
        return cls.of(load_checkpoint(name), precision, device, compile)

    @classmethod
    def of(
        cls, checkpoint: Checkpoint, precision: str, device: str | None, compile: bool = False
    ) -> Self:
        assert checkpoint.card.tokenizer is not None
        network = checkpoint.network()
        engine = TorchEngine.optimized(network, precision, choose_device(device), compile)
        return cls(checkpoint.name, checkpoint.card, checkpoint.card.tokenizer, engine)
