"""Makes an answer of what the writer wrote: first the sentences that passed, then their support."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from guided_fairseq.finding.by_words import WordShares
from guided_fairseq.finding.focus import asks_why
from guided_fairseq.inference.reader import NO, YES
from guided_fairseq.pipeline.counterparts import counterparts
from guided_fairseq.pipeline.evidence import places_of
from guided_fairseq.pipeline.finding import Reading
from guided_fairseq.pipeline.lists import list_asked_for, shortened_item
from guided_fairseq.pipeline.offers import Checked, Offer
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.sources import Sources, offer_of
from guided_fairseq.progress import counted

# Chosen with benchmarks/answers.py, on its valid rows.
_WITH_SUPPORT = 60  # words, past which an answer gets no more
_SURE_OF_YES = 1.0  # a logit; the reader leans to yes, so its no needs no margin
_SURE_OF_AN_ANSWER = 0.6  # a logit too
_CHANGED = 0.25  # of a sentence's content words
_FAR, _NEAR = 0.25, 0.6  # of the best sentence's score
_GOOD_MATCH = 1.0
_SHORT = 35  # words
_MOST_GUIDED = 3  # sentences


def _says_again(offer: Offer, before: Offer) -> bool:
    """A small model can loop, with a word changed each time. Two files may well agree."""
    new = offer.terms[0] - before.terms[0]
    is_alike = len(new) <= _CHANGED * len(offer.terms[0]) and all(map(str.isalpha, new))
    is_of_one_source = {*offer.evidence[0].sources} & {*before.evidence[0].sources}
    return offer.text == before.text or bool(is_alike and is_of_one_source)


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
        self._brief, self._check = brief, check
        self._sources = Sources(brief.document.sentences, quote)

    def offers(self, parts: Sequence[Sequence[str]]) -> list[Offer]:
        """`parts` has the sentences that were written for each reading, or is empty."""
        readings = self._brief.finding.readings
        given, support = list[Offer](), list[int]()
        written = list(zip(readings, parts or [()] * len(readings), strict=True))
        for reading, sentences in counted(written):
            checked = [self._check(reading, each) for each in sentences if each not in (YES, NO)]
            if reading.has_the_answer:
                own = self._answer(reading, checked, verdict="".join(sentences[:1]))
                # Talk is clearer as it is reported than as it was spoken.
                if own and not self._brief.ranking.is_meeting:
                    support += self._sources.support(reading, own)
            else:
                own = [offer_of(each) for each in checked if each.passes]
            before = list(given)
            own = [offer for offer in own if not self._is_outdated(offer, before, reading)]
            for offer in own:
                is_said = any(_says_again(offer, each) for each in given)
                if not is_said and (not before or self._sources.adds_to(before, offer)):
                    given.append(offer)
        given += self._sources.quotes(counterparts(readings[0].ask, self._sources.cited(given)))
        guidance, document = str(self._brief.steering.guidance), self._brief.document
        guided = places_of(guidance, document)[:_MOST_GUIDED]
        for offer in self._sources.quotes(dict.fromkeys([*guided, *support] if given else ())):
            has_room = sum(each.words for each in (*given, offer)) <= _WITH_SUPPORT
            if (has_room or offer.places[0] in guided) and self._sources.adds_to(given, offer):
                given.append(offer)
        return given

    def _answer(self, reading: Reading, checked: Sequence[Checked], verdict: str) -> list[Offer]:
        cited = {place for each in checked if each.passes for place in each.places}
        if checked and not cited and self._is_doubtful(reading):
            return []
        if self._misses_the_question(reading, checked, cited):
            checked = []
        offers: list[Offer] = []
        for each in checked:
            if each.passes:
                offers.append(self._whole(each))
            else:
                unsaid = [at for at in self._stand_ins(reading, each) if at not in cited]
                offers += self._sources.quotes(unsaid)
                cited.update(unsaid)
        if checked and checked[0].passes and self._is_sure(reading, verdict):
            first = offers[0].evidence[0]
            opening = replace(first, sentence=f"{verdict} {first.sentence}")
            return [replace(offers[0], evidence=(opening,)), *offers[1:]]
        offers = offers or self._sources.quotes(self._sources.best(reading))
        return [*offers, *self._rest_of_the_list(reading, offers)]

    def _misses_the_question(
        self, reading: Reading, checked: Sequence[Checked], cited: set[int]
    ) -> bool:
        """True as it is, it has no word of the question, and another sentence fits far better.

        A cause seldom has such a word, but the passage around it does.
        """
        ask, passages = reading.ask, reading.ask.search.passages
        best = ask.match.scores[self._sources.best(reading)].max(initial=0)
        is_far = best >= _GOOD_MATCH and ask.match.scores[[*cited]].max(initial=0) < _FAR * best
        if not (cited and is_far):
            return False
        if asks_why(ask.focus):
            said = passages.text(chain.from_iterable(filter(cited.intersection, passages.spans)))
        else:
            said = " ".join(each.evidence.sentence for each in checked)
        return not WordShares([said]).of(ask.focus).any()

    def _is_outdated(self, offer: Offer, before: Sequence[Offer], reading: Reading) -> bool:
        """An earlier mail's figure or date, where the latest has just given its own."""
        earlier = reading.ask.search.passages.earlier
        figures = [each for each in (*before, offer) if any(map(str.isdigit, each.text))]
        is_old = [not earlier.isdisjoint(self._sources.cited([each])) for each in figures]
        return offer in figures and is_old[-1] and not all(is_old)

    def _is_doubtful(self, reading: Reading) -> bool:
        """The gate barely let a question through. If its answer then fails, there was none."""
        if not reading.ask.is_question or reading.ask.is_about_a_cell:
            return False
        leaning = reading.ask.leaning_on(reading.places)
        return bool(leaning and leaning.to_answer < _SURE_OF_AN_ANSWER)

    def _whole(self, checked: Checked) -> Offer:
        """The start of a short sentence yields to all of it, which would else follow as support."""
        said = checked.evidence.sentence.rstrip(".")
        starts = (
            each for each in self._sources.quotes(checked.places) if each.text.startswith(said)
        )
        return next((each for each in starts if each.words <= _SHORT), offer_of(checked))

    def _stand_ins(self, reading: Reading, failed: Checked) -> list[int]:
        """For a sentence that failed: the best one, and those of its sources that come near it."""
        scores, best = reading.ask.match.scores, self._sources.best(reading)
        lead_ins = reading.ask.search.passages.lead_ins  # they have the words that an item lacks
        near = [
            at
            for at in self._sources.drawn_on(failed)
            if scores[[at, lead_ins.get(at, at)]].max() >= _NEAR * scores[best].max(initial=0)
        ]
        return near or best

    def _is_sure(self, reading: Reading, verdict: str) -> bool:
        leaning = reading.ask.leaning_on(reading.places)
        if not leaning:
            return False
        return (
            leaning.to_yes < 0
            if verdict == NO
            else verdict == YES and leaning.to_yes >= _SURE_OF_YES
        )

    def _rest_of_the_list(self, reading: Reading, offers: Sequence[Offer]) -> Iterator[Offer]:
        """A list can be longer than a reading, and the writer can stop early."""
        cited = self._sources.cited(offers)
        for place in list_asked_for(reading, cited):
            for offer in self._sources.quotes([place] * (place not in cited)):
                text = shortened_item(offer.text)
                short = text and self._check(reading._replace(places=[place]), text)
                yield offer_of(short) if short and short.passes else offer
