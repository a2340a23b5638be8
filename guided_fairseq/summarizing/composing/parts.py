"""Shares an outline's best sentences out among the searches that rewrite them."""

from dataclasses import replace
from itertools import chain

import numpy as np

from guided_fairseq.decoding.batching import Lengths
from guided_fairseq.document.document import as_document
from guided_fairseq.guidance.value import GIVEN, SENTENCES, Guidance
from guided_fairseq.summarizing.composing.length import TOKENS_A_WORD
from guided_fairseq.summarizing.composing.outline import Outline
from guided_fairseq.summarizing.composing.sections import surroundings
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.passages import choose_passages
from guided_fairseq.summarizing.requests import Part
from guided_fairseq.summarizing.steering import Steering
from guided_fairseq.text.wrapping import unwrap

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
    ranked = outline.best_first()
    wanted = np.searchsorted(sizes[ranked].cumsum(), _GUIDANCE_WORDS * aim) + 1
    groups = _groups(np.sort(ranked[:wanted]), count, outline)
    # Rounded, so that documents of nearly one length can share a batch.
    tokens = 5 * round(TOKENS_A_WORD * aim / max(count, len(groups)) / 5) or 5
    lengths = Lengths(int(0.8 * tokens), 2 * tokens + 20)
    trained_on = model.card.trained_on
    reads_sentences = model.card.takes_guidance and (
        not trained_on or {SENTENCES, GIVEN} & {*trained_on}
    )
    is_directed = outline.topics or outline.sections is not None
    if reads_sentences and not (is_directed or outline.is_guided) and aim < _FEW_WORDS:
        groups *= 2  # unguided, the model seldom has one short sentence that says it all
    parts = []
    for group in groups:
        chosen = Guidance.of(SENTENCES, [outline.quotes[place] for place in group])
        if not reads_sentences:
            parts.append(Part(str(chosen), steering, lengths))
            continue
        if parts:
            own = Steering(chosen, steering.strength)
        elif is_directed:
            said = {item.text for item in steering.guidance.items}
            more = Guidance(tuple(item for item in chosen.items if item.text not in said))
            own = replace(steering, guidance=steering.guidance + more)
        else:
            own = steering  # the model's own choice is better than any that is made for it
        text = (
            unwrap(outline.text)
            if outline.sections is None
            else surroundings(group, outline.sentences, outline.sections)
        )
        text = choose_passages(text, own.guidance, model)
        parts.append(Part(text, replace(own, absent=steering.absent), lengths))
    return parts


def _groups(places: np.ndarray, count: int, outline: Outline) -> list[list[int]]:
    """No search sees two files, so that none can give one's facts to the other's names."""
    runs = [places]
    if as_document(outline.text).files and outline.sections is not None and len(places):
        runs = np.split(places, np.flatnonzero(np.diff(outline.sections[places])) + 1)
    groups = (
        np.array_split(run, max(1, round(count * len(run) / max(1, len(places))))) for run in runs
    )
    return [group.tolist() for group in chain.from_iterable(groups) if len(group)]
