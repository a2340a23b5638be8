"""Judges whether Bangla headlines are grammatical and true.

It reads with the bundled headline model, whichever model wrote them.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from guided_fairseq.files.packed_weights import pack_weights, read_packed_weights
from guided_fairseq.guidance.word_features import UNKNOWN, numbered_vocabulary
from guided_fairseq.inference import HEADLINE_WRITER
from guided_fairseq.inference.headline_reading import HeadlineReading
from guided_fairseq.inference.model import Model
from guided_fairseq.pipeline.headline_features import Features, HeadlineFeatures
from guided_fairseq.pipeline.headline_network import Case, risks
from guided_fairseq.text.words import gaps, normalize

BUNDLED = Path(__file__).parents[1] / "checkpoints" / "bundled" / "headline-judge.safetensors"
_LONGEST_PASSAGE, _LONGEST_HEADLINE = 1200, 400  # characters


class Verdict(NamedTuple):
    chance: float  # that it is sound: grammatical and true
    shared: float  # how many of its words an editor's headline is expected to hold


class HeadlineJudge:
    def __init__(
        self, reader: Model, vocabulary: Sequence[str], weights: Mapping[str, np.ndarray]
    ) -> None:
        self._reader = reader
        self._ids = numbered_vocabulary(vocabulary)
        self._weights = {name: weight.astype(np.float32) for name, weight in weights.items()}

    @classmethod
    def load(cls, reader: Model, path: Path) -> Self:
        return cls(reader, *read_packed_weights(path))

    def packed(self) -> bytes:
        return pack_weights(self._ids, self._weights)

    def verdicts(self, sentences: Sequence[str], headlines: Sequence[str]) -> list[Verdict]:
        """The passage and each headline must have a word."""
        if not headlines:
            return []
        case, salience = self.case(sentences, headlines)
        chances = np.exp(-risks(self._weights, case)).tolist()
        shared = (float(salience[np.unique(own[own >= 0])].sum()) for own in case.places)
        return list(map(Verdict, chances, shared))

    def case(self, sentences: Sequence[str], headlines: Sequence[str]) -> tuple[Case, np.ndarray]:
        """What the network reads, and the salience of the passage's words."""
        sentences = _opening("\n".join(sentences), _LONGEST_PASSAGE).split("\n")
        headlines = [_opening(each, _LONGEST_HEADLINE) for each in headlines]
        features = HeadlineFeatures(sentences)
        reading = HeadlineReading(self._reader, " ".join(sentences))
        said = [list(features.of_headline(each)) for each in headlines]
        case = Case(
            self._numbered(features.of_passage()),
            reading.states,
            np.array([word.sentence for word in features.passage.words]),
            _stacked([self._numbered([own for own, _ in each]) for each in said], UNKNOWN),
            _stacked([np.array([place for _, place in each]) for each in said], -1),
            _stacked(reading.log_probs(headlines), 0),
        )
        return case, reading.salience

    def _numbered(self, text: Sequence[Features]) -> np.ndarray:
        return np.array([[self._ids.get(each, UNKNOWN) for each in word] for word in text])


@cache
def bundled_judge() -> HeadlineJudge:
    # By its path, since a user's file of the same name would come first.
    reader = Model.load(BUNDLED.with_name(f"{HEADLINE_WRITER}.pt"), "auto", "cpu", compile=False)
    return HeadlineJudge.load(reader, BUNDLED)


def _opening(text: str, size: int) -> str:
    """So many characters, from its first word on. The work grows with the square of a length."""
    return text if len(text) <= size else normalize(text)[len(gaps(text)[0]) :][:size]


def _stacked(rows: Sequence[np.ndarray], padding: int) -> np.ndarray:
    stack = np.full((len(rows), max(map(len, rows)), *rows[0].shape[1:]), padding, rows[0].dtype)
    for place, row in enumerate(rows):
        stack[place, : len(row)] = row
    return stack
