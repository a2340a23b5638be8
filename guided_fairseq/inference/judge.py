"""The model of the check: it reads a premise and a claim, and says whether the claim follows."""

import logging
import os
from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from guided_fairseq.checkpoints.places import checkpoint_file
from guided_fairseq.errors import InputError
from guided_fairseq.inference import CHECKER
from guided_fairseq.inference.first_token import first_token
from guided_fairseq.inference.model import Model
from guided_fairseq.inference.small_models import SmallModel
from guided_fairseq.progress import stage, stop_if_cancelled
from guided_fairseq.text.scripts import main_script

logger = logging.getLogger(__name__)

YES, NO = "Yes", "No"
VARIABLE = "GSUM_ENTAILMENT_MODEL"  # which names another model
THRESHOLD = -0.8  # a logit; chosen with benchmarks/checks.py, on its valid rows


def prompt(premise: str, claim: str) -> str:
    return f'{premise} Question: does this imply "{claim}"? Yes or no?'


def can_be_judged(sentence: str) -> bool:
    """By meaning. Our models read English, and are no use at all in another script."""
    return main_script(sentence) == "Latin"


class Judge(ABC):
    premise_words: ClassVar[int] = 60  # a classifier learned from a sentence or two

    @abstractmethod
    def margin(self, premise: str, claim: str) -> float:
        """A logit that is above 0 if the claim follows."""


class TrainedJudge(Judge):
    """A model that examples/checker.sh trained."""

    premise_words = 230

    def __init__(self, model: Model) -> None:
        self._model = model
        self._yes, self._no = (model.tokenizer.encode_target(each)[0] for each in (YES, NO))

    def margin(self, premise: str, claim: str) -> float:
        """It is the premise that is cut to fit. Part of a claim proves nothing."""
        encode, frame = self._model.tokenizer.encode_source, self._model.card.frames.source
        asked = encode(prompt("", claim).lstrip())
        if (room := frame.room - len(asked)) < len(asked):
            return -np.inf
        with self._model.watched(stop_if_cancelled):
            log_probs = first_token(self._model, [*encode(premise)[:room], *asked])
        return float(log_probs[self._yes] - log_probs[self._no]) - THRESHOLD


class ClassifierJudge(Judge):
    """A BERT or a RoBERTa that was trained for natural language inference."""

    def __init__(self, name: str) -> None:
        self._model = SmallModel(name)
        if "entailment" not in self._model.labels:
            raise InputError(
                f"{VARIABLE} names {name}, which is not a classifier with the label 'entailment'."
            )

    def margin(self, premise: str, claim: str) -> float:
        logits = self._model.logits([(premise, claim)])[0]
        label = self._model.labels.index("entailment")
        return float(logits[label] - np.logaddexp.reduce(np.delete(logits, label)))


def judge_name() -> str:
    return os.environ.get(VARIABLE) or CHECKER


class Judges:
    """Loads the judge when a sentence first needs it, which a copied one does not."""

    def __init__(self, precision: str = "auto", device: str | None = None) -> None:
        self._settings, self._is_missing = (precision, device), False

    def required_for(self, sentence: str) -> Judge | None:
        """None for a script that it does not read."""
        return self._judge if can_be_judged(sentence) else None

    def available_for(self, sentence: str) -> Judge | None:
        """None too where our own cannot be had. One that the user named must be there."""
        try:
            return None if self._is_missing else self.required_for(sentence)
        except InputError as error:
            if judge_name() != CHECKER:
                raise
            logger.warning("%s Going on without the checker.", error)
            self._is_missing = True
            return None

    @cached_property
    @stage("Loading the checker")
    def _judge(self) -> Judge:
        if checkpoint_file(name := judge_name()):
            return TrainedJudge(Model.load(name, *self._settings, compile=False))
        return ClassifierJudge(name)
