"""The sentence predictor's network. It is written once, for numpy in use and torch in training.

Each token reads its neighbours, and each sentence its tokens, its neighbours and the document.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from guided_fairseq.guidance.word_features import FEATURE_COUNT, UNKNOWN, Tokens
from guided_fairseq.progress import stop_if_cancelled

_EMBEDDING, _WIDTH = 32, 64
_REACHES = (1, 2)  # how far each layer of tokens looks, to either side
_SENTENCE_LAYERS = 2
_PADDING = 5  # tokens; lets a sentence's mean show that it is a fragment


def shapes(vocabulary_size: int) -> dict[str, tuple[int, ...]]:
    sizes = {
        "input": (_EMBEDDING + FEATURE_COUNT + 1, _WIDTH),
        **{f"tokens_{reach}": (3 * _WIDTH, _WIDTH) for reach in _REACHES},
        **{f"sentences_{layer}": (4 * _WIDTH, _WIDTH) for layer in range(_SENTENCE_LAYERS)},
        **dict.fromkeys(("pooled", "own", "context"), (_WIDTH, _WIDTH)),
        "sentence_output": (_WIDTH, 1),
        "token_output": (_WIDTH, 2),
    }
    biases = {f"{name}_bias": size[1:] for name, size in sizes.items()}
    return {"embedding": (vocabulary_size + 1, _EMBEDDING), **sizes, **biases}


def logits(weights: Mapping[str, Any], tokens: Tokens, library: ModuleType = np) -> tuple[Any, Any]:
    """That the oracle takes each sentence, and that the reference holds each token and its pair.

    The second is `[tokens, 2]`, and a token's pair is itself and the next. `library` is numpy or
    torch, whichever the weights belong to.
    """
    embedding = weights["embedding"]

    def array(values: np.ndarray) -> Any:
        return library.asarray(values, dtype=embedding.dtype, device=embedding.device)

    def linear(name: str, *inputs: Any) -> Any:
        stop_if_cancelled()
        return library.concatenate(inputs, 1) @ weights[name] + weights[f"{name}_bias"]

    def with_neighbours(states: Any, reach: int) -> tuple[Any, Any, Any]:
        edge = library.zeros_like(states[:reach])
        before, after = [edge, states[:-reach]], [states[reach:], edge]
        return library.concatenate(before), states, library.concatenate(after)

    # An id is also a rank, so it tells how rare the token is.
    rarity = np.log(np.where(tokens.ids == UNKNOWN, 2 * len(embedding), tokens.ids)) / 5 - 1
    given = embedding[tokens.ids], array(tokens.features), array(rarity[:, None])
    states = linear("input", *given).clip(0)
    for reach in _REACHES:
        states = states + linear(f"tokens_{reach}", *with_neighbours(states, reach)).clip(0)

    totals = states.cumsum(0)[np.cumsum(tokens.sizes) - 1]
    means = (totals - with_neighbours(totals, 1)[0]) / array(tokens.sizes[:, None] + _PADDING)
    sentences = linear("pooled", means).clip(0)
    for layer in range(_SENTENCE_LAYERS):
        whole = library.broadcast_to(sentences.mean(0), sentences.shape)
        read = linear(f"sentences_{layer}", *with_neighbours(sentences, 1), whole)
        sentences = sentences + read.clip(0)

    in_context = linear("own", states) + linear("context", sentences)[tokens.sentence]
    return linear("sentence_output", sentences)[:, 0], linear("token_output", in_context.clip(0))
