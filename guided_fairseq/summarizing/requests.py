"""Turns the chosen text and its steering into the token ids that the search takes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import regex

from guided_fairseq.decoding.batching import Request
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.steering import Steering

_MOST_FAVOURED = 50


@dataclass(frozen=True)
class Plan:
    """One document's requests, and the steering of each. One with no text has none."""

    requests: list[Request] = field(default_factory=list)
    steerings: list[Steering] = field(default_factory=list)
    is_source_cut: bool = False
    is_guidance_cut: bool = False


def plan_requests(text: str, steerings: Sequence[Steering], model: Model, draws: int) -> Plan:
    """One search, or else that many `draws`, which take the steerings in turn."""
    tokenizer, frames = model.tokenizer, model.card.frames
    source = tokenizer.encode_source(text) if text.strip() else []
    if not source:
        return Plan()
    guidances = [tokenizer.encode_guidance(str(each.guidance)) for each in steerings]
    requests = [
        Request(
            frames.source.wrap(source),
            frames.guidance.wrap(guidance),
            each.strength,
            [tokenizer.target.encode(f" {word}") for word in _spelled_as_in(text, each.favoured)],
        )
        for each, guidance in zip(steerings, guidances, strict=True)
    ]
    turns = [seed % len(steerings) for seed in range(draws or 1)]
    return Plan(
        [replace(requests[turn], seed=seed if draws else None) for seed, turn in enumerate(turns)],
        [steerings[turn] for turn in turns],
        is_source_cut=len(source) > frames.source.room,
        is_guidance_cut=max(map(len, guidances)) > frames.guidance.room,
    )


def _spelled_as_in(document: str, keywords: Sequence[str]) -> list[str]:
    """The keywords that the document holds, in its commonest letter case.

    The others are left out, since a summary that is pushed to say them would make things up.
    """
    spellings = (
        Counter(regex.findall(rf"(?i)(?<!\w){regex.escape(keyword)}(?!\w)", document))
        for keyword in keywords[:_MOST_FAVOURED]
    )
    return [found.most_common(1)[0][0] for found in spellings if found]
