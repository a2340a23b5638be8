"""The headline judge's network. It is written once, for numpy in use and torch in training.

One bad joint spoils a headline. So each of its words, and each word of the sentences that it draws
on, has a risk of its own, and the risks add up.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from guided_fairseq.guidance.word_features import UNKNOWN

_WIDTH, _USES = 32, 8


@dataclass(frozen=True)
class Case:
    """A passage with its headlines, which are padded to one length."""

    passage: np.ndarray  # [words, features]: ids
    states: np.ndarray  # [words, width]: how the headline model reads each
    sentences: np.ndarray  # [words]
    headlines: np.ndarray  # [headlines, length, features]: ids, padded with UNKNOWN
    places: np.ndarray  # [headlines, length]: in the passage, or -1
    log_probs: np.ndarray  # [headlines, length, 2]: of each word, and of ending after the last


def shapes(features: int, state_width: int) -> dict[str, tuple[int, ...]]:
    inputs = {
        "states": state_width,
        "passage": 3 * _WIDTH,
        "uses": _WIDTH + _USES,
        "used": _WIDTH,
        "surprise": 3,
        "joints": 4 * _WIDTH + _USES,
        "near": 3 * _WIDTH,
        "whole": 2 * _WIDTH,
        "far": 3 * _WIDTH,
    }
    sizes = {name: (size, _WIDTH) for name, size in inputs.items()}
    sizes |= dict.fromkeys(("word_risk", "passage_risk"), (_WIDTH, 1))
    biases = {f"{name}_bias": size[1:] for name, size in sizes.items()}
    return {"embedding": (features + 1, _WIDTH), **sizes, **biases}


def risks(weights: Mapping[str, Any], case: Case, library: ModuleType = np) -> Any:
    """Minus the log-chance that each headline is sound.

    `library` is numpy or torch, whichever the weights belong to.
    """

    def array(values: np.ndarray) -> Any:
        return library.asarray(values, dtype=weights["embedding"].dtype)

    def linear(name: str, *inputs: Any) -> Any:
        return library.concatenate(inputs, -1) @ weights[name] + weights[f"{name}_bias"]

    def embedded(ids: np.ndarray) -> Any:
        return (weights["embedding"][ids] * array(ids[..., None] != UNKNOWN)).sum(-2)

    def summed(name: str, states: Any, counts: Any) -> Any:
        logits = linear(name, states)
        return (library.logaddexp(logits, 0 * logits) * counts).sum(1)[:, 0]

    aligned = case.places[..., None] == np.arange(len(case.passage))
    uses = array(_uses(aligned.any(1), case.sentences))
    is_kept, is_drawn_on = uses[..., :1], uses[..., -1:] > 0
    is_word = array(case.headlines.max(-1, keepdims=True) != UNKNOWN)

    read = embedded(case.passage) + 0.5 * linear("states", array(case.states))
    read = read + linear("passage", *_with_neighbours(read, library)).clip(0)
    read = linear("uses", read + 0 * is_kept, 2 * uses).clip(0)
    read = read + linear("used", read).clip(0)

    surprise = array(case.log_probs.clip(-10) / 2), array(2 * np.exp(case.log_probs[..., :1]))
    said = embedded(case.headlines) + linear("surprise", *surprise)
    sources = (array(aligned) @ each for each in (*_with_neighbours(read, library), uses))
    said = linear("joints", said, *sources).clip(0) * is_word
    said = (said + linear("near", *_with_neighbours(said, library)).clip(0)) * is_word
    left_out = read * is_drawn_on * (1 - is_kept)
    whole = linear("whole", library.amax(said, 1), library.amax(left_out, 1))
    said = (said + whole[:, None]).clip(0) * is_word
    said = said + linear("far", *_with_neighbours(said, library)).clip(0)
    return summed("word_risk", said, is_word) + summed("passage_risk", read, is_drawn_on)


def _uses(is_kept: np.ndarray, sentences: np.ndarray) -> np.ndarray:
    """`[headlines, words, _USES]`: what each headline keeps at and around each word.

    The first is the word itself, and the last the share of the headline that its sentence gave.
    """
    kept, together = is_kept.astype(np.float32), sentences[:, None] == sentences
    padded = np.pad(kept, ((0, 0), (2, 2)))
    around = (padded[:, at : at + len(sentences)] for at in (2, 0, 1, 3, 4))
    sides = (kept @ side(together) > 0 for side in (np.tril, np.triu))
    share = kept @ together / kept.sum(1, keepdims=True).clip(1)
    return np.stack([*around, *sides, share], -1)


def _with_neighbours(states: Any, library: ModuleType) -> tuple[Any, Any, Any]:
    edge = library.zeros_like(states[..., :1, :])
    before, after = [edge, states[..., :-1, :]], [states[..., 1:, :], edge]
    return library.concatenate(before, -2), states, library.concatenate(after, -2)
