"""Shares an outline's best sentences out among the searches that rewrite them."""

from dataclasses import replace

import numpy as np

from guided_fairseq.decoding.batching import Lengths
from guided_fairseq.guidance.value import GIVEN, SENTENCES, Guidance
from guided_fairseq.summarizing.composing.length import TOKENS_A_WORD
from guided_fairseq.summarizing.composing.outline import Outline
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.passages import choose_passages
from guided_fairseq.summarizing.requests import Part
from guided_fairseq.summarizing.steering import Steering

# A news model that is made to write more than this in one go starts to invent.
_WORDS_A_PART, _FEW_WORDS = 70, 40
_GUIDANCE_WORDS = 1.3  # for each word that is to be written


def parts_of(outline: Outline, steering: Steering, model: Model) -> list[Part]:
    """`steering` holds the user's other guidance, which goes with the first part."""
    if not outline.is_rewritten:
        return []
    sizes = np.array([len(each.split()) for each in outline.sentences])
    aim = min(outline.length.aim, sizes.sum())
    count = max(1, round(aim / _WORDS_A_PART))
    ranked = [place for place in np.argsort(-outline.worth, stable=True) if outline.quotes[place]]
    wanted = np.searchsorted(sizes[ranked].cumsum(), _GUIDANCE_WORDS * aim) + 1
    groups = [group for group in np.array_split(np.sort(ranked[:wanted]), count) if len(group)]
    # Rounded, so that documents of nearly one length can share a batch.
    tokens = 5 * round(TOKENS_A_WORD * aim / count / 5)
    lengths = Lengths(int(0.8 * tokens), 2 * tokens + 20)
    trained_on = model.card.trained_on
    reads_sentences = model.card.takes_guidance and (
        not trained_on or {SENTENCES, GIVEN} & {*trained_on}
    )
    if reads_sentences and not (outline.topics or outline.is_guided) and aim < _FEW_WORDS:
        groups *= 2  # unguided, the model seldom has one short sentence that says it all
    parts = []
    for group in groups:
        chosen = Guidance.of(SENTENCES, [outline.quotes[place] for place in group])
        if not reads_sentences:
            parts.append(Part(str(chosen), steering, lengths))
            continue
        if parts:
            own = Steering(chosen, steering.strength)
        elif outline.topics:
            said = {item.text for item in steering.guidance.items}
            more = Guidance(tuple(item for item in chosen.items if item.text not in said))
            own = replace(steering, guidance=steering.guidance + more)
        else:
            own = steering  # the model's own choice is better than any that is made for it
        text = choose_passages(outline.text, own.guidance, model)
        parts.append(Part(text, replace(own, absent=steering.absent), lengths))
    return parts
