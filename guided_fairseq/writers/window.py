"""Chooses what the model reads of a document that is longer than its window."""

from bisect import bisect_left
from collections.abc import Sequence

from guided_fairseq.document.blocks import Sentence
from guided_fairseq.guidance.salience import most_salient, term_spread
from guided_fairseq.guidance.value import Guidance
from guided_fairseq.inference.model import Model
from guided_fairseq.pipeline.evidence import WordIndex
from guided_fairseq.progress import stop_if_cancelled, stoppable
from guided_fairseq.text.words import words
from guided_fairseq.writers.planning import encoded_opening

# Of the window. The rest keeps the guidance from standing without its story.
_GUIDANCE_SHARE = 0.6


def window_of(text: str, sentences: Sequence[Sentence], guidance: Guidance, model: Model) -> str:
    """`text` itself if it fits. `sentences` are those of `text`."""
    room, encode = model.card.frames.source.room, model.tokenizer.encode_source
    if len(encoded_opening(text, model)) <= room:
        return text
    sizes = [len(encode(f" {sentence.text}")) for sentence in stoppable(sentences)]
    guided = WordIndex(sentences).places_of(str(guidance)) if str(guidance) else []
    places = fit_window(sentences, sizes, guided, room)
    # Text with no sentence that fits can only be cut.
    return " ".join(sentences[place].text for place in places) or text


def fit_window(
    sentences: Sequence[Sentence], sizes: Sequence[int], guided: Sequence[int], room: int
) -> list[int]:
    """The places, in order, of the guided sentences, their neighbours and the most salient rest."""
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
    texts = [words(sentences[place].text) for place in stoppable(others)]
    spread = term_spread(texts)

    def salient(count: int) -> list[int]:
        stop_if_cancelled()
        return [others[index] for index in most_salient(texts, spread, count)]

    def overflows(count: int) -> bool:
        return used + sum(sizes[place] for place in salient(count)) > room

    too_many = bisect_left(range(min(len(others), room) + 1), True, key=overflows)
    chosen.update(salient(too_many - 1))
    return sorted(chosen)
