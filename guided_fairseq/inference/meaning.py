"""Two small English models that compare texts by meaning. Each loads when first needed."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from guided_fairseq.errors import InputError
from guided_fairseq.inference.small_models import SmallModel
from guided_fairseq.progress import stage
from guided_fairseq.text.scripts import main_script

logger = logging.getLogger(__name__)


class _Role(NamedTuple):
    variable: str  # which names another model
    default: str
    wanted: str
    suits: Callable[[Sequence[str]], bool]  # given a model's labels


SENTENCE_ENCODER = _Role(
    *("GSUM_SENTENCE_ENCODER", "sentence-transformers/all-MiniLM-L6-v2", "a sentence encoder"),
    lambda labels: not labels,
)
RERANKER = _Role(
    *("GSUM_RERANKER", "cross-encoder/ms-marco-MiniLM-L6-v2", "a classifier with one output"),
    lambda labels: len(labels) == 1,
)
_LISTS_KEPT = 8  # a document has two: its sentences and its words


class Meaning:
    """A method gives None where the text is in another script, or its model cannot be had."""

    def __init__(self) -> None:
        self._models: dict[_Role, SmallModel | None] = {}
        # So that a second question about a document does not encode it again.
        self._vectors = lru_cache(_LISTS_KEPT)(SmallModel.vectors)

    def similarities(self, queries: Sequence[str], texts: Sequence[str]) -> np.ndarray | None:
        """Cosines `[queries, texts]`."""
        if not (model := self._model(SENTENCE_ENCODER, texts)):
            return None
        return model.vectors(queries) @ self._vectors(model, tuple(texts)).T

    def relevance(self, query: str, texts: Sequence[str]) -> np.ndarray | None:
        """For each text, the logit that it answers the query."""
        if not (model := self._model(RERANKER, texts)):
            return None
        return model.logits([(query, text) for text in texts])[:, 0]

    def _model(self, role: _Role, texts: Sequence[str]) -> SmallModel | None:
        if main_script(" ".join(texts[:200])) != "Latin":
            return None
        if role not in self._models:
            self._models[role] = _load(role)
        return self._models[role]


@stage("Loading a model that finds passages")
def _load(role: _Role) -> SmallModel | None:
    name = os.environ.get(role.variable) or role.default
    try:
        model = SmallModel(name)
    except InputError as error:
        if name != role.default:
            raise
        logger.warning("%s Going on without that model.", error)
        return None
    if not role.suits(model.labels):
        raise InputError(f"{role.variable} names {name}, which is not {role.wanted}.")
    return model
