"""Two small English models that compare texts by meaning. Each loads when first needed."""

import logging
import os
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from guided_fairseq.errors import InputError
from guided_fairseq.inference.small_models import SmallModel
from guided_fairseq.text.scripts import main_script

logger = logging.getLogger(__name__)

# The variable that names another model, and the default.
SENTENCE_ENCODER = "GSUM_SENTENCE_ENCODER", "sentence-transformers/all-MiniLM-L6-v2"
ENTAILMENT_MODEL = "GSUM_ENTAILMENT_MODEL", "cross-encoder/nli-MiniLM2-L6-H768"
_LISTS_KEPT = 8  # a document has two: its sentences and its words


class Meaning:
    """A method gives None where the text is in another script, or its model cannot be had."""

    def __init__(self) -> None:
        self._models: dict[tuple[str, str], SmallModel | None] = {}
        # So that a second question about a document does not encode it again.
        self._vectors = lru_cache(_LISTS_KEPT)(SmallModel.vectors)

    def similarities(self, queries: Sequence[str], texts: Sequence[str]) -> np.ndarray | None:
        """Cosines `[queries, texts]`."""
        if not (model := self._model(SENTENCE_ENCODER, texts)):
            return None
        return model.vectors(queries) @ self._vectors(model, tuple(texts)).T

    def entailment(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray | None:
        """For each premise and claim, the probability that the claim follows."""
        if not (model := self._model(ENTAILMENT_MODEL, [claim for _, claim in pairs])):
            return None
        logits = model.logits(pairs)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        return odds[:, model.labels.index("entailment")] / odds.sum(1)

    def _model(self, which: tuple[str, str], texts: Sequence[str]) -> SmallModel | None:
        if main_script(" ".join(texts[:200])) != "Latin":
            return None
        if which not in self._models:
            self._models[which] = _load(*which, "entailment" if which == ENTAILMENT_MODEL else None)
        return self._models[which]


def _load(variable: str, default: str, label: str | None) -> SmallModel | None:
    name = os.environ.get(variable) or default
    try:
        model = SmallModel(name)
    except InputError as error:
        if name != default:
            raise
        logger.warning("%s Going on without that model.", error)
        return None
    if (label not in model.labels) if label else model.labels:
        wanted = f"a classifier with the label {label!r}" if label else "a sentence encoder"
        raise InputError(f"{variable} names {name}, which is not {wanted}.")
    return model
