"""Turns the chosen text and its steering into the token ids that the search takes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import regex

from guided_fairseq.decoding.batching import Lengths, Request
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.steering import Steering
from guided_fairseq.text.vocabularies import UNK

_MOST_FAVOURED = 50


@dataclass(frozen=True)
class Part:
    """What the model reads and is asked, for one search or one series of draws."""

    text: str
    steering: Steering
    lengths: Lengths | None = None


@dataclass(frozen=True)
class Plan:
    """One document's requests, and the steering of each. One with no text has none."""

    requests: list[Request] = field(default_factory=list)
    steerings: list[Steering] = field(default_factory=list)
    is_source_cut: bool = False
    is_guidance_cut: bool = False


def plan_requests(parts: Sequence[Part], model: Model, draws: int) -> Plan:
    """A search for each part, or else that many `draws`, which take the parts in turn."""
    tokenizer, frames = model.tokenizer, model.card.frames
    sources = {part.text: tokenizer.encode_source(part.text) for part in parts if part.text.strip()}
    parts = [part for part in parts if sources.get(part.text)]
    if not parts:
        return Plan()
    guidances = [tokenizer.encode_guidance(str(part.steering.guidance)) for part in parts]
    requests = [
        Request(
            frames.source.wrap(sources[part.text]),
            frames.guidance.wrap(guidance),
            part.steering.strength,
            _favoured(part, model),
            banned=_spellings(part.steering.absent, part.text, model),
            lengths=part.lengths,
        )
        for part, guidance in zip(parts, guidances, strict=True)
    ]
    turns = [seed % len(parts) for seed in range(max(draws, len(parts)))]
    return Plan(
        [replace(requests[turn], seed=seed if draws else None) for seed, turn in enumerate(turns)],
        [parts[turn].steering for turn in turns],
        is_source_cut=max(map(len, sources.values())) > frames.source.room,
        is_guidance_cut=max(map(len, guidances)) > frames.guidance.room,
    )


def _favoured(part: Part, model: Model) -> list[list[int]]:
    """The tokens of each keyword, but for those that the vocabulary cannot spell."""
    words = _spelled_as_in(part.text, part.steering.favoured)
    return [ids for word in words if UNK not in (ids := model.tokenizer.target.encode(f" {word}"))]


def _spellings(keywords: Sequence[str], document: str, model: Model) -> list[tuple[int, ...]]:
    """The tokens of each in its usual forms, but for those that start a word of the document."""
    if not keywords:
        return []
    forms = {
        f"{space}{cased}{ending}"
        for keyword in keywords[:_MOST_FAVOURED]
        for stem in (keyword, keyword.removesuffix("s"))
        for cased in (stem, stem.lower(), stem.capitalize(), stem.title())
        for space in ("", " ")
        for ending in ("", "s")
    }
    encode = model.tokenizer.target.encode
    own = f" {' '.join(map(str, encode(document)))} "
    found = {tuple(encode(form)) for form in forms}
    return sorted(ids for ids in found if ids and f" {' '.join(map(str, ids))} " not in own)


def _spelled_as_in(document: str, keywords: Sequence[str]) -> list[str]:
    """The keywords that the document holds, in its commonest letter case.

    The others are left out, since a summary that is pushed to say them would make things up.
    """
    spellings = (
        Counter(regex.findall(rf"(?i)(?<!\w){regex.escape(keyword)}(?!\w)", document))
        for keyword in keywords[:_MOST_FAVOURED]
    )
    return [found.most_common(1)[0][0] for found in spellings if found]
