"""The document's sentences, as an answer cites them and quotes them in its support."""

from collections.abc import Callable, Iterable, Sequence

from guided_fairseq.document.blocks import Kind, Sentence
from guided_fairseq.finding.focus import asks_why
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.pipeline.finding import Reading
from guided_fairseq.pipeline.offers import FROM_ITS_SOURCE, Checked, Offer

# Of a sentence's content words, for it to add to what was said. Chosen with benchmarks/answers.py.
_NEW_WORDS = 0.4


def offer_of(checked: Checked) -> Offer:
    return Offer((checked.evidence,), (checked.places[0],), worth=1.0)


class Sources:
    """`quote` gives the sentence at a place, or None if it may not be given."""

    def __init__(
        self, sentences: Sequence[Sentence], quote: Callable[[int], Checked | None]
    ) -> None:
        self._sentences, self._quote = sentences, quote
        self._places = {sentence.number: place for place, sentence in enumerate(sentences)}

    def cited(self, offers: Iterable[Offer]) -> list[int]:
        return sorted({self._places[own] for each in offers for own in each.evidence[0].sources})

    def quotes(self, places: Iterable[int]) -> list[Offer]:
        return [offer_of(checked) for place in places if (checked := self._quote(place))]

    def best(self, reading: Reading) -> list[int]:
        """The place of the statement that fits the question best, if there is one."""
        scores = reading.ask.match.scores
        return sorted(filter(self._is_statement, reading.places), key=lambda at: -scores[at])[:1]

    def drawn_on(self, checked: Checked) -> list[int]:
        """An invention drew on nothing, though some sentence will have a word of it."""
        places = list(filter(self._is_statement, checked.places))
        said = set(content_words(checked.evidence.sentence))
        held = content_words(" ".join(self._sentences[place].text for place in places))
        return places if len(said.intersection(held)) >= FROM_ITS_SOURCE * len(said) else []

    def support(self, reading: Reading, offers: Sequence[Offer]) -> list[int]:
        """The answer's sources, and the best sentence of prose. An earlier mail may be outdated."""
        cited, more = self.cited(offers), self.best(reading)
        if asks_why(reading.ask.focus):  # writers give a cause after its effect, with no "because"
            more += {cited[-1] + 1}.intersection(reading.places)
        return [
            place
            for place in (*cited, *(at for at in more if self._kind(at) == Kind.PARAGRAPH))
            if self._is_statement(place) and place not in reading.ask.search.passages.earlier
            if not self._sentences[place].text.islower()  # a piece of speech with no sentences
        ]

    def adds_to(self, given: Sequence[Offer], offer: Offer) -> bool:
        said = frozenset().union(*(terms for each in given for terms in each.terms))
        own, is_row = offer.terms[0], self._kind(offer.places[0]) == Kind.ROW
        return len(own - said) > (0 if is_row else _NEW_WORDS * len(own))

    def _is_statement(self, place: int) -> bool:
        """Not a heading, a question or a mail's list of recipients."""
        sentence = self._sentences[place]
        is_an_address = sentence.block.speaker and sentence.text.startswith(("To: ", "Cc: "))
        is_asked = sentence.text.endswith("?")
        return not (sentence.block.kind == Kind.HEADING or is_an_address or is_asked)

    def _kind(self, place: int) -> Kind:
        return self._sentences[place].block.kind
