"""The settings of every kind of guidance."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

TAGGERS = ("auto", "spacy", "none")


class Predictor(Protocol):
    """A trained model of guidance. `guided_fairseq.predictors.load_predictor` opens one."""

    name: str
    kinds: tuple[str, ...]  # that a model of its sort can predict
    files: list[Path]  # that hold it

    def predict(self, kind: str, sources: list[str], count: int) -> list[str]:
        """Each document's guidance, of `count` items at most. 0 leaves that to the model."""


@dataclass(frozen=True)
class GuideOptions:
    """Each field is the flag of the same name; docs/guidance.md describes them."""

    top: int | Mapping[str, int] | None = None  # one count for all kinds, or a count by kind
    fill: bool = False
    tagger: str = "auto"
    corpus: str | Path | None = None
    source_field: str | None = None  # of the corpus
    target_field: str | None = None
    index: str | None = None
    backend: str | None = None  # several may be joined with commas
    url: str | None = None
    corenlp_url: str | None = None
    workers: int = 1
    model: Predictor | Mapping[str, Predictor] | None = None  # one, or one by kind
    encoding: str | None = None  # of the corpus
    corpus_sheet: str | None = None  # no flag: `prepare` sets it where it retrieves from --train

    @property
    def backends(self) -> list[str]:
        return [name.strip() for name in self.backend.split(",")] if self.backend else []

    def count(self, kind: str, default: int) -> int:
        """How many items of `kind` to give at most."""
        return (self.top.get(kind) if isinstance(self.top, Mapping) else self.top) or default
