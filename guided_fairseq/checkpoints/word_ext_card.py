"""What a sentence predictor's checkpoint holds beside its weights."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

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
