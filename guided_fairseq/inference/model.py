"""A loaded model: what its card says, and the engine that runs it."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from guided_fairseq.checkpoints.card import Card
from guided_fairseq.checkpoints.checkpoint import Checkpoint
from guided_fairseq.checkpoints.places import stamp
from guided_fairseq.errors import InputError
from guided_fairseq.guidance.value import FOCUS
from guided_fairseq.inference import ANSWER_WRITER, DEFAULT_MODEL, HEADLINE_WRITER
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.nn.configs import GRUConfig, PointerConfig
from guided_fairseq.progress import stage
from guided_fairseq.runtime.engine import Engine
from guided_fairseq.runtime.formats import check_precision, has_int8, is_large
from guided_fairseq.runtime.int8 import cache
from guided_fairseq.runtime.int8.engine import Int8Engine
from guided_fairseq.runtime.machine import may_have_gpu
from guided_fairseq.runtime.pointer_engine import PointerEngine
from guided_fairseq.runtime.torch_extra import has_torch, require_torch
from guided_fairseq.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    name: str  # as the user gave it, for messages
    card: Card
    engine: Engine
    meaning: Meaning = field(default_factory=Meaning)
    precision: str = "auto"  # as they were asked for, so that the reader is loaded alike
    device: str | None = None
    is_stand_in: bool = False  # for the default model, which cannot read the document

    @property
    def answers_questions(self) -> bool:
        return FOCUS in self.card.trained_on

    @cached_property
    def reader(self) -> "Model | None":
        """What answers questions: this model, or else the answer writer if it can be had."""
        return self if self.answers_questions else load_reader(self.precision, self.device)

    @cached_property
    def for_bangla(self) -> "Model":
        """A model that the user chose stays."""
        return load_stand_in() if self.name == DEFAULT_MODEL else self

    @property
    def takes_guidance(self) -> bool:
        return self.card.takes_guidance

    @property
    def trained_on(self) -> tuple[str, ...]:
        return self.card.trained_on

    @property
    def strength(self) -> float:
        return self.card.config.strength

    @property
    def least_tokens(self) -> int:
        """The fewest that it writes when it is left to itself."""
        return self.card.search.get("min_len", 0)

    def count_tokens(self, text: str) -> int:
        return len(self.tokenizer.encode_target(text))

    def watched(self, watch: Callable[[], None]) -> AbstractContextManager[None]:
        return self.engine.watched(watch)

    @property
    def is_stock(self) -> bool:
        """Whether it is a model that this package has only converted, and not trained."""
        return self.card.takes_guidance and not self.card.trained_on

    @property
    def writes_headlines(self) -> bool:
        """Whether it is of a Bangla preset that copies, as the bundled model is."""
        is_gru = isinstance(self.card.config, GRUConfig | PointerConfig)
        return is_gru and self.tokenizer.cleaning.name == "bangla-light"

    @property
    def tokenizer(self) -> Tokenizer:
        assert self.card.tokenizer is not None
        return self.card.tokenizer

    @classmethod
    def load(cls, name: str | Path, precision: str, device: str | None, compile: bool) -> Self:
        # Before the download, which can take minutes.
        check_precision(precision)
        if precision not in ("auto", "int8"):
            require_torch(f"The precision {precision}")
        is_cpu, name = _is_cpu(device), str(name)
        may_be_int8, key = is_cpu and precision in ("auto", "int8"), stamp(name)
        if may_be_int8 and (found := cache.find(key, _has_its_base)):
            card = Card.from_dict(found.about["card"], name)
            engine: Engine = Int8Engine(found.graphs, card.config.max_positions)
            return cls(name, card, engine, precision=precision, device=device)

        from guided_fairseq.checkpoints.loading import load_checkpoint

        checkpoint = load_checkpoint(name)
        # A small model is as quick in fp32, but only torch runs that.
        prefers_int8 = precision == "int8" or is_large(checkpoint.weights) or not has_torch()
        if may_be_int8 and prefers_int8 and has_int8(checkpoint.card.config):
            engine = _in_int8(checkpoint, key)
        elif is_cpu and precision in ("auto", "fp32") and checkpoint.card.family == "gru_pointer":
            checkpoint.check()
            engine = PointerEngine(checkpoint.card.config, checkpoint.weights)
        else:
            require_torch(f"{name} in the precision {precision}")
            from guided_fairseq.runtime.choosing import make_engine
            from guided_fairseq.runtime.devices import choose_device

            engine = make_engine(checkpoint.network(), precision, choose_device(device), compile)
        return cls(name, checkpoint.card, engine, precision=precision, device=device)


@stage("Loading the answer writer")
def load_reader(precision: str, device: str | None) -> Model | None:
    try:
        return Model.load(ANSWER_WRITER, precision, device, compile=False)
    except InputError as error:
        logger.warning("%s Going on without the answer writer.", error)
        return None


@stage("Loading the headline model")
def load_stand_in() -> Model:
    """It is small, so the precision and the device that suit the default model do not apply."""
    return replace(Model.load(HEADLINE_WRITER, "auto", "cpu", compile=False), is_stand_in=True)


def _in_int8(checkpoint: Checkpoint, key: str) -> Engine:
    from guided_fairseq.runtime.int8.converting import convert_to_engine

    checkpoint.check()
    card, base = checkpoint.card, checkpoint.base

    def keep(convert: cache.Convert) -> cache.Converted:
        about = {"card": card.to_dict(), "base": base and [base, stamp(base)]}
        return cache.find_or_convert(key, lambda folder: convert(folder) | about, _has_its_base)

    return convert_to_engine(card.config, checkpoint.weights, keep)


def _is_cpu(device: str | None) -> bool:
    """torch takes seconds to import, so it is asked only where there may be a choice."""
    if device == "cpu" or (device is None and not (has_torch() and may_have_gpu())):
        return True
    require_torch(f"The device {device}")
    from guided_fairseq.runtime.devices import choose_device

    return choose_device(device).type == "cpu"


def _has_its_base(about: cache.About) -> bool:
    """An adapter's file stays the same when the model under it changes."""
    return not about["base"] or stamp(about["base"][0]) == about["base"][1]
