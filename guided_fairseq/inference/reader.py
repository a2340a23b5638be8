"""Asks an answer writer how it would begin, which tells whether it would decline."""

from typing import NamedTuple

import numpy as np

from guided_fairseq.inference.model import Model
from guided_fairseq.text.vocabularies import EOS

# FLAN-T5 was taught to decline with this word, so an untrained one can be compared.
DECLINE = "unanswerable"
YES, NO = "Yes.", "No."
_LEAST_CHANCE = 1e-6


class Leaning(NamedTuple):
    """Logits."""

    to_answer: float  # and not to decline
    to_yes: float  # and not to no


def leaning(reader: Model, prompt: str, focus: str) -> Leaning:
    """It costs one pass of the encoder, which the engine remembers for the answer."""
    tokenizer, frames, engine = reader.tokenizer, reader.card.frames, reader.engine
    source = np.array([frames.source.wrap(tokenizer.encode_source(prompt))])
    guidance = np.array([frames.guidance.wrap(tokenizer.encode_guidance(focus))])
    strength = np.array([reader.card.config.strength * (guidance.max() > EOS)], np.float32)
    opening = [EOS, *frames.target.opening]
    state = engine.encode(
        engine.array(source),
        engine.array(guidance) if reader.card.takes_guidance else None,
        engine.array(strength),
        beams=1,
        steps=len(opening) + 1,
    )
    for token in opening:
        log_probs = engine.step(engine.array(np.array([[token]])), state)[0, 0]
        engine.reorder(state, parents=engine.array(np.array([[0]])))
    firsts = (tokenizer.encode_target(text)[0] for text in (DECLINE, YES, NO))
    decline, yes, no = (float(log_probs[token]) for token in firsts)
    return Leaning(float(np.log(max(-np.expm1(decline), _LEAST_CHANCE))) - decline, yes - no)


def declining(reader: Model) -> tuple[int, int]:
    """The two tokens that a search bans, so that the reader gives its best answer."""
    before = (EOS, *reader.card.frames.target.opening)[-1]
    return before, reader.tokenizer.encode_target(DECLINE)[0]
