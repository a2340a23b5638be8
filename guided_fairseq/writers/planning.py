"""Turns the chosen text and its steering into the token ids that a search takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from guided_fairseq.decoding.batching import Lengths, Search
from guided_fairseq.inference.model import Model
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.steering import Steering
from guided_fairseq.text.vocabularies import UNK

_MOST_KEYWORDS = 50
_OPENING = 200_000  # characters
_NO_GUIDANCE = Note(
    "The model was trained with guidance ({1}) and got none for {0}, so it may write worse."
)


@dataclass(frozen=True)
class Part:
    """What the model reads and is asked, for one search or one series of draws."""

    text: str
    steering: Steering
    lengths: Lengths | None = None


@dataclass(frozen=True)
class Plan:
    """One document's searches, and the part of each. One with no text has none."""

    searches: list[Search] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    is_source_cut: bool = False
    notes: Sequence[Note] = ()


def encoded_opening(text: str, model: Model) -> list[int]:
    """The ids of all of it, or of more than the window holds. A book would take seconds."""
    ids = model.tokenizer.encode_source(text[:_OPENING])
    is_enough = len(text) <= _OPENING or len(ids) > 2 * model.card.frames.source.room
    return ids if is_enough else model.tokenizer.encode_source(text)


def plan_searches(parts: Sequence[Part], model: Model, draws: int) -> Plan:
    """A search for each part, or else that many `draws`, which take the parts in turn."""
    tokenizer, frames = model.tokenizer, model.card.frames
    sources = {part.text: encoded_opening(part.text, model) for part in parts if part.text.strip()}
    if not (read := [part for part in parts if sources.get(part.text)]):
        return Plan(notes=[Note("Found no text that the model reads in {}.")] if sources else ())
    guidances = [tokenizer.encode_guidance(str(part.steering.guidance)) for part in read]
    searches = [
        Search(
            frames.source.wrap(sources[part.text]),
            frames.guidance.wrap(guidance),
            part.steering.strength,
            _favoured(part, model),
            banned=_spellings(part.steering.absent, part.text, model),
            lengths=part.lengths,
        )
        for part, guidance in zip(read, guidances, strict=True)
    ]
    turns = [seed % len(read) for seed in range(max(draws, len(read)))]
    cut = Note("Truncated the guidance of {} to {} tokens.", (frames.guidance.limit,))
    notes = [cut] * (max(map(len, guidances)) > frames.guidance.room)
    # The headline model was trained mostly without its keywords.
    if model.trained_on and not (any(guidances) or model.writes_headlines):
        notes.append(replace(_NO_GUIDANCE, values=(" and ".join(model.trained_on),)))
    return Plan(
        [replace(searches[turn], seed=seed if draws else None) for seed, turn in enumerate(turns)],
        [read[turn] for turn in turns],
        is_source_cut=max(map(len, sources.values())) > frames.source.room,
        notes=notes,
    )


def _favoured(part: Part, model: Model) -> list[list[int]]:
    """The tokens of each keyword that the model reads. Pushed to say another, it would invent."""
    words = [word for word in part.steering.favoured[:_MOST_KEYWORDS] if word in part.text]
    return [ids for word in words if UNK not in (ids := model.tokenizer.target.encode(f" {word}"))]


def _spellings(keywords: Sequence[str], document: str, model: Model) -> list[tuple[int, ...]]:
    """The tokens of each in its usual forms, but for those that start a word of the document."""
    if not keywords:
        return []
    forms = {
        f"{space}{cased}{ending}"
        for keyword in keywords[:_MOST_KEYWORDS]
        for stem in (keyword, keyword.removesuffix("s"))
        for cased in (stem, stem.lower(), stem.capitalize(), stem.title())
        for space in ("", " ")
        for ending in ("", "s")
    }
    encode = model.tokenizer.target.encode
    own = f" {' '.join(map(str, encode(document)))} "
    found = {tuple(encode(form)) for form in forms}
    return sorted(ids for ids in found if ids and f" {' '.join(map(str, ids))} " not in own)
