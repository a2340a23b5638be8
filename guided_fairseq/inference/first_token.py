"""Asks a model how it would begin, which is cheaper than a search and tells how sure it is."""

from collections.abc import Sequence

import numpy as np

from guided_fairseq.inference.model import Model
from guided_fairseq.runtime.engine import Array
from guided_fairseq.text.vocabularies import EOS


def first_token(model: Model, source: Sequence[int], guidance: Sequence[int] = ()) -> Array:
    """The log-probability of each token of the vocabulary."""
    frames, engine = model.card.frames, model.engine
    is_guided = bool(guidance) and model.card.takes_guidance
    opening = [EOS, *frames.target.opening]
    state = engine.encode(
        engine.array(np.array([frames.source.wrap(source)])),
        engine.array(np.array([frames.guidance.wrap(guidance)])) if is_guided else None,
        engine.array(np.array([model.card.config.strength * is_guided], np.float32)),
        beams=1,
        steps=len(opening) + 1,
    )
    for token in opening:
        log_probs = engine.step(engine.array(np.array([[token]])), state)[0, 0]
        engine.reorder(state, parents=engine.array(np.array([[0]])))
    return log_probs
