"""Makes an answer of what the writer wrote: first the sentences that passed, then their support."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from guided_fairseq.document.blocks import Kind
from guided_fairseq.guidance.terms import content_words
from guided_fairseq.inference.reader import NO, YES
from guided_fairseq.pipeline.evidence import places_of
from guided_fairseq.pipeline.filling import repeats
from guided_fairseq.pipeline.finding import Reading
from guided_fairseq.pipeline.lists import list_asked_for, shortened_item
from guided_fairseq.pipeline.offers import FROM_ITS_SOURCE, Checked, Offer
from guided_fairseq.pipeline.select import Brief

# Chosen with benchmarks/answers.py, on its valid rows.
_WITH_SUPPORT = 60  # words, past which an answer gets no more
_NEW_WORDS = 0.4  # of a source's content words, for it to add to the answer that drew on it
_SURE_OF_YES_OR_NO = 1.0  # a logit
_MOST_GUIDED = 3  # sentences


def sentences_of(answer: str, split: Callable[[str], list[str]]) -> list[str]:
    """Before a number, a splitter takes "No." for an abbreviation."""
    opening, _, rest = answer.partition(" ")
    return [opening, *split(rest)] if opening in (YES, NO) else split(answer)


class Answer:
    """`check` judges a sentence by a reading, and `quote` gives the sentence at a place."""

    def __init__(
        self,
        brief: Brief,
        check: Callable[[Reading, str], Checked],
        quote: Callable[[int], Checked | None],
    ) -> None:
        self._brief, self._check, self._quote = brief, check, quote
        self._sentences = brief.document.sentences

    def offers(self, parts: Sequence[Sequence[str]]) -> list[Offer]:
        """`parts` has the sentences that were written for each reading, or is empty."""
        readings, asks = self._brief.finding.readings, self._brief.finding.asks
        firsts = {reading.ask: reading for reading in reversed(readings) if reading.ask in asks}
        given, support = list[Offer](), list[int]()
        for reading, sentences in zip(readings, parts or [()] * len(readings), strict=True):
            if firsts.get(reading.ask) is reading:
                own = self._first_answer(reading, sentences)
                support += self._support(reading, own)
            else:
                checked = (
                    self._check(reading, each) for each in sentences if each not in (YES, NO)
                )
                own = [self._offer(each) for each in checked if each.passes]
                own = [offer for offer in own if not any(repeats(offer, each) for each in given)]
            given += [offer for offer in own if offer.text not in (each.text for each in given)]
        guided = places_of(str(self._brief.steering.guidance), self._sentences)[:_MOST_GUIDED]
        for offer in self._quotes(dict.fromkeys([*guided, *support])):
            has_room = sum(each.words for each in (*given, offer)) <= _WITH_SUPPORT
            if (has_room or offer.places[0] in guided) and self._adds_to(given, offer):
                given.append(offer)
        return given

    def _first_answer(self, reading: Reading, sentences: Sequence[str]) -> list[Offer]:
        verdict = sentences[0] if sentences and sentences[0] in (YES, NO) else ""
        checked = [self._check(reading, each) for each in sentences if each not in (YES, NO)]
        cited = {place for each in checked if each.passes for place in each.places}
        offers: list[Offer] = []
        for each in checked:  # one that fails yields to its sources
            unsaid = [at for at in self._drawn_on(each) if at not in cited]
            offers += [self._offer(each)] if each.passes else self._quotes(unsaid)
            cited.update(unsaid)
        if verdict and checked and checked[0].passes and self._is_sure(reading, verdict):
            first = offers[0].evidence[0]
            opening = replace(first, sentence=f"{verdict} {first.sentence}")
            return [replace(offers[0], evidence=(opening,)), *offers[1:]]
        offers = offers or self._quotes(self._best(reading)[:1])
        return [*offers, *self._rest_of_the_list(reading, offers)]

    def _drawn_on(self, checked: Checked) -> list[int]:
        """An invention drew on nothing, though some sentence will have a word of it."""
        places = list(filter(self._is_statement, checked.places))
        said = set(content_words(checked.evidence.sentence))
        held = content_words(" ".join(self._sentences[place].text for place in places))
        return places if len(said.intersection(held)) >= FROM_ITS_SOURCE * len(said) else []

    def _is_sure(self, reading: Reading, verdict: str) -> bool:
        to_yes = reading.ask.leaning.to_yes if reading.ask.leaning else 0.0
        return (to_yes if verdict == YES else -to_yes) >= _SURE_OF_YES_OR_NO

    def _rest_of_the_list(self, reading: Reading, offers: Sequence[Offer]) -> Iterator[Offer]:
        """A list can be longer than a reading, and the writer can stop early."""
        cited = self._cited(offers)
        for place in list_asked_for(reading, cited):
            for offer in self._quotes([place] * (place not in cited)):
                text = shortened_item(offer.text)
                short = text and self._check(reading._replace(places=[place]), text)
                yield self._offer(short) if short and short.passes else offer

    def _support(self, reading: Reading, offers: Sequence[Offer]) -> list[int]:
        """The answer's sources, and the best sentence of prose. An earlier mail may be outdated."""
        latest = reading.ask.search.passages.latest
        best = [at for at in self._best(reading)[:1] if self._kind(at) == Kind.PARAGRAPH]
        return [
            place
            for place in (*self._cited(offers), *best)
            if self._kind(place) not in (Kind.HEADING, Kind.TURN)
            and (not latest or place in latest)
        ]

    def _adds_to(self, given: Sequence[Offer], offer: Offer) -> bool:
        said = frozenset().union(*(terms for each in given for terms in each.terms))
        own = set(content_words(offer.text))
        is_row = self._kind(offer.places[0]) == Kind.ROW
        return len(own - said) > (0 if is_row else _NEW_WORDS * len(own))

    def _best(self, reading: Reading) -> list[int]:
        scores = reading.ask.match.scores
        return sorted(filter(self._is_statement, reading.places), key=lambda at: -scores[at])

    def _is_statement(self, place: int) -> bool:
        return self._kind(place) != Kind.HEADING

    def _kind(self, place: int) -> Kind:
        return self._sentences[place].block.kind

    def _cited(self, offers: Iterable[Offer]) -> list[int]:
        numbers = {number for offer in offers for number in offer.evidence[0].sources}
        return [place for place, each in enumerate(self._sentences) if each.number in numbers]

    def _quotes(self, places: Iterable[int]) -> list[Offer]:
        return [self._offer(checked) for place in places if (checked := self._quote(place))]

    def _offer(self, checked: Checked) -> Offer:
        return Offer((checked.evidence,), (checked.places[0],), worth=1.0)
