"""What a tokenizer does to raw text first. A checkpoint stores its name and its stop words."""

from dataclasses import dataclass

from guided_fairseq.errors import InputError
from guided_fairseq.text import bangla


@dataclass(frozen=True)
class Cleaning:
    """Stored models rely on what each name does, so a new behaviour needs a new name."""

    name: str = "none"
    stop_words: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        if self.name not in ("none", "bangla-light", "bangla-paper"):
            raise InputError(f"The cleaning {self.name!r} needs a newer guided-fairseq. Upgrade.")

    def source(self, text: str) -> str:
        if self.name == "bangla-paper":
            return bangla.clean_article(text, self.stop_words)
        return bangla.clean_lightly(text) if self.name == "bangla-light" else text

    def target(self, text: str) -> str:
        return bangla.clean_headline(text) if self.name == "bangla-paper" else self.source(text)
