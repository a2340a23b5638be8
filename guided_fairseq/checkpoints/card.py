"""All that a model needs beside its weights: its sizes, tokenizer and search settings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from guided_fairseq.errors import InputError
from guided_fairseq.nn.configs import BertAbsConfig, GRUConfig, PointerConfig, TransformerConfig
from guided_fairseq.text.tokenizer import Frame, Frames, Tokenizer

# Version 2 added the fields for other Transformers than BART, whose defaults are BART's.
FORMAT_VERSION = 2
# The key of the card in a fairseq checkpoint's "task_state".
CARD_KEY = "guided_fairseq"
# Each family's name is that of its fairseq model.
FAMILIES: dict[str, Any] = {
    "guided_bart": TransformerConfig,
    "guided_bert_abs": BertAbsConfig,
    "gru_attention": GRUConfig,
    "gru_pointer": PointerConfig,
}


@dataclass(frozen=True)
class Card:
    family: str
    config: Any
    frames: Frames
    tokenizer: Tokenizer | None  # None where a checkpoint of another toolkit does not say
    takes_guidance: bool
    search: dict[str, Any] = field(default_factory=dict)  # the model's own SearchSettings
    trained_on: tuple[str, ...] = ()  # the kinds of guidance; none if only converted
    model_type: str = "bart"  # transformers' name, for a "guided_bart"

    def for_questions(self) -> Self:
        """A T5's inputs start with an order to summarize, which would overrule a question."""
        return self.with_prefix("") if self.model_type in ("t5", "mt5") else self

    def with_prefix(self, text: str) -> Self:
        prefix = tuple(self.tokenizer.source.encode(text)) if self.tokenizer else ()
        source, guidance = (
            replace(frame, prefix=prefix) for frame in (self.frames.source, self.frames.guidance)
        )
        return replace(self, frames=replace(self.frames, source=source, guidance=guidance))

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT_VERSION,
            "family": self.family,
            "config": asdict(self.config),
            "frames": asdict(self.frames),
            "tokenizer": self.tokenizer and self.tokenizer.to_dict(),
            "takes_guidance": self.takes_guidance,
            "search": self.search,
            "trained_on": list(self.trained_on),
            "model_type": self.model_type,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], name: str) -> Self:
        if stored["format"] > FORMAT_VERSION or stored["family"] not in FAMILIES:
            raise InputError(f"{name} was saved by a newer guided-fairseq. Upgrade to open it.")
        return cls(
            stored["family"],
            FAMILIES[stored["family"]](**stored["config"]),
            Frames(**{stream: _frame(**frame) for stream, frame in stored["frames"].items()}),
            stored["tokenizer"] and Tokenizer.from_dict(stored["tokenizer"]),
            stored["takes_guidance"],
            stored["search"],
            tuple(stored["trained_on"]),
            stored.get("model_type", "bart"),
        )


def _frame(limit: int, bos: bool, prefix: Sequence[int] = (), suffix: Sequence[int] = ()) -> Frame:
    return Frame(limit, bos, tuple(prefix), tuple(suffix))
