"""The checkpoint of a sentence predictor: fairseq's file, with its vocabulary as the card."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from guided_fairseq.checkpoints.checkpoint import Weights
from guided_fairseq.checkpoints.unpickling import read_torch_file
from guided_fairseq.errors import InputError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class WordExtCard:
    key: ClassVar[str] = "guided_fairseq_word_ext"  # in a fairseq checkpoint's "task_state"
    limit: ClassVar[int] = 0  # it reads a whole document

    vocabulary: list[str]  # the commonest token first
    count: int  # the sentences in a selection

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT_VERSION, "vocabulary": self.vocabulary, "count": self.count}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], name: str) -> Self:
        if stored["format"] > FORMAT_VERSION:
            raise InputError(f"{name} was saved by a newer guided-fairseq. Upgrade to open it.")
        return cls(list(stored["vocabulary"]), int(stored["count"]))


def read_word_ext(path: Path) -> tuple[WordExtCard, Weights] | None:
    """None for a checkpoint of another kind."""
    content = read_torch_file(path)
    try:
        if not (stored := (content.get("task_state") or {}).get(WordExtCard.key)):
            return None
        weights = {key: tensor.float() for key, tensor in content["model"].items()}
        return WordExtCard.from_dict(stored, str(path)), weights
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is a damaged extractor ({error!r}).") from None
