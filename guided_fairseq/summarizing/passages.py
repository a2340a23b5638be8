"""Chooses what the model reads of a document that is longer than its window."""

from bisect import bisect_left
from collections.abc import Callable

from guided_fairseq.guidance.salience import most_salient, term_spread
from guided_fairseq.guidance.value import Guidance
from guided_fairseq.summarizing.evidence import find_evidence
from guided_fairseq.summarizing.model import Model
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import words

# Of the window. The rest keeps the guidance from standing without its story.
_GUIDANCE_SHARE = 0.6


def choose_passages(document: str, guidance: Guidance, model: Model) -> str:
    room, encode = model.card.frames.source.room, model.tokenizer.encode_source
    return fit_window(document, str(guidance), room, lambda text: len(encode(text)))


def fit_window(document: str, guidance: str, room: int, count_tokens: Callable[[str], int]) -> str:
    """The guidance's sentences, their neighbours and the most salient others, in order."""
    if count_tokens(document) <= room:
        return document
    sentences = split_sentences(document)
    sizes = [count_tokens(f" {sentence}") for sentence in sentences]
    guided = [number - 1 for each in find_evidence(document, guidance) for number in each.sources]
    around = [place + step for place in guided for step in (-1, 1)]
    chosen: set[int] = set()
    used = 0
    for place in dict.fromkeys([*guided, *around]):
        if 0 <= place < len(sizes) and used + sizes[place] <= _GUIDANCE_SHARE * room:
            chosen.add(place)
            used += sizes[place]

    others = [
        place for place, size in enumerate(sizes) if place not in chosen and size < room - used
    ]
    texts = [words(sentences[place]) for place in others]
    spread = term_spread(texts)

    def salient(count: int) -> list[int]:
        return [others[index] for index in most_salient(texts, spread, count)]

    def overflows(count: int) -> bool:
        return used + sum(sizes[place] for place in salient(count)) > room

    too_many = bisect_left(range(min(len(others), room) + 1), True, key=overflows)
    chosen.update(salient(too_many - 1))
    # Text with no sentence that fits can only be cut.
    return " ".join(sentences[place] for place in sorted(chosen)) or document
