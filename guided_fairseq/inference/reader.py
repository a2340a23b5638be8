"""Asks an answer writer how it would begin, which tells whether it would decline."""

from typing import NamedTuple

import numpy as np

from guided_fairseq.inference.first_token import first_token
from guided_fairseq.inference.model import Model
from guided_fairseq.progress import stage, stop_if_cancelled
from guided_fairseq.text.vocabularies import EOS

# FLAN-T5 was taught to decline with this word, so an untrained one can be compared.
DECLINE = "unanswerable"
YES, NO = "Yes.", "No."
_LEAST_CHANCE = 1e-6


class Leaning(NamedTuple):
    """Logits."""

    to_answer: float  # and not to decline
    to_yes: float  # and not to no


@stage("Looking for an answer")
def leaning(reader: Model, prompt: str, focus: str) -> Leaning:
    """It costs one pass of the encoder, which the engine remembers for the answer."""
    tokenizer = reader.tokenizer
    with reader.watched(stop_if_cancelled):
        log_probs = first_token(
            reader, tokenizer.encode_source(prompt), tokenizer.encode_guidance(focus)
        )
    firsts = (tokenizer.encode_target(text)[0] for text in (DECLINE, YES, NO))
    decline, yes, no = (float(log_probs[token]) for token in firsts)
    return Leaning(float(np.log(max(-np.expm1(decline), _LEAST_CHANCE))) - decline, yes - no)


def declining(reader: Model) -> tuple[int, int]:
    """The two tokens that a search bans, so that the reader gives its best answer."""
    before = (EOS, *reader.card.frames.target.opening)[-1]
    return before, reader.tokenizer.encode_target(DECLINE)[0]
