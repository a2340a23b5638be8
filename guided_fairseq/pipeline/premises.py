"""Chooses what the checker reads for a sentence, from a document of any length."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from guided_fairseq.document.blocks import Kind, Sentence, spoken
from guided_fairseq.document.document import Document, once_for_a_document
from guided_fairseq.finding.passages import Passages, passages_of
from guided_fairseq.pipeline.evidence import WordIndex, word_index_of
from guided_fairseq.progress import stoppable
from guided_fairseq.rules.references import anchor
from guided_fairseq.text.numbers import tokenize

# A pronoun's owner, a cause or someone's "fine" stands beside the sentence that shares the words.
_NEIGHBOURS = {-2: 0.15, -1: 0.4, 1: 0.4, 2: 0.15}
_MOST_COVERING, _MOST_TRIED = 4, 60  # sentences


class Premises:
    """A "place" is an index into the sentences."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @cached_property
    def index(self) -> WordIndex:
        return _index_of(self._document)

    @cached_property
    def passages(self) -> Passages:
        return passages_of(self._document)

    @cached_property
    def _texts(self) -> list[str]:
        return [sentence.text for sentence in self._document.sentences]

    def of(self, claim: str, size: int) -> str:
        """Up to so many words, in the document's order."""
        return self.passages.text(self.places(claim, size))

    def places(self, claim: str, size: int) -> list[int]:
        chosen: list[int] = []
        for place in islice(dict.fromkeys(self._best_first(claim)), _MOST_TRIED):
            if not chosen or self.passages.size([*chosen, place]) <= size:
                chosen.append(place)
        return chosen

    def _best_first(self, claim: str) -> Iterator[int]:
        tokens = tokenize(claim)
        cover = [place for place, _ in islice(self.index.cover(tokens), _MOST_COVERING)]
        sources = cover[:2]
        # The summary may name in full someone who is only "she", or a surname, in its source.
        anchors = [at for own in sources if (at := anchor(own, self._texts)) is not None]
        yield from (*sources, *anchors, *cover, *self.index.introductions(claim, cover + anchors))
        shared = self.index.shared(tokens)
        scores = dict(shared)
        for place, score in shared.items():
            for step, share in _NEIGHBOURS.items():
                if 0 <= place + step < len(self._texts):
                    scores[place + step] = scores.get(place + step, 0.0) + share * score
        yield from sorted(scores, key=lambda place: (-scores[place], place))
        yield from range(min(_MOST_TRIED, len(self._texts)))


@once_for_a_document
def _index_of(document: Document) -> WordIndex:
    said = list(map(_with_speaker, stoppable(document.sentences)))
    return word_index_of(document) if said == document.sentences else WordIndex(said)


def _with_speaker(sentence: Sentence) -> Sentence:
    """Only a turn's first sentence starts with its speaker's name."""
    if sentence.block.kind != Kind.TURN or not sentence.block.speaker:
        return sentence
    return sentence._replace(text=f"{sentence.block.speaker}: {spoken(sentence)}")
