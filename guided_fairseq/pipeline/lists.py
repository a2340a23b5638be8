"""Tells whether a question asks for a whole list, and which items that has."""

from collections.abc import Collection
from itertools import dropwhile, takewhile

import regex

from guided_fairseq.document.blocks import Kind
from guided_fairseq.finding.passages import Passages
from guided_fairseq.pipeline.finding import Reading

_LONGEST_ITEM = 40  # words
_UP_TO_A_PAUSE = regex.compile(r"(.{60,})[,;] ")


def list_asked_for(reading: Reading, cited: Collection[int]) -> list[int]:
    """The items of a list that the answer draws on, if the question is about all of it.

    It is if the list's opening fits better than any item, or the writer gave all that it read.
    """
    passages, scores = reading.ask.search.passages, reading.ask.match.scores
    for opening in dict.fromkeys(_opening_of(place, passages) for place in cited):
        items = _items_under(opening, passages)
        read = set(items).intersection(reading.places)
        is_all_given = len(read) > 1 and read.issubset(cited)
        is_best = len(items) > 1 and scores[opening] >= scores[[*items, *cited]].max()
        if is_all_given or is_best:
            return items
    return []


def shortened_item(item: str) -> str | None:
    """A long one up to a comma, with a mark that shows that it goes on."""
    said = item.split()
    start = _UP_TO_A_PAUSE.match(" ".join(said[:_LONGEST_ITEM]) + " ")
    return f"{start[1]}…" if start and len(said) > _LONGEST_ITEM else None


def _opening_of(place: int, passages: Passages) -> int:
    """The lead-in of an item's list, or else the heading of its section. It may be one itself."""
    if place in passages.lead_ins.values():
        return place
    return passages.lead_ins.get(place, passages.with_context([place])[0])


def _items_under(opening: int, passages: Passages) -> list[int]:
    """The first sentence of each. Under a heading, they are those of its first list."""
    sentences = passages.sentences
    places = [item for item, lead_in in passages.lead_ins.items() if lead_in == opening]
    if sentences[opening].block.kind == Kind.HEADING:
        kinds = ((at, sentences[at].block.kind) for at in range(opening + 1, len(sentences)))
        below = dropwhile(lambda each: each[1] == Kind.PARAGRAPH, kinds)
        places = [at for at, _ in takewhile(lambda each: each[1] == Kind.ITEM, below)]
    return [place for place in places if sentences[place].block is not sentences[place - 1].block]
