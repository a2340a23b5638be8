"""Groups checked sentences into offers: runs that a reader can follow without the document."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from guided_fairseq.guidance.terms import content_words
from guided_fairseq.pipeline.evidence import Evidence
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.progress import counted, stoppable
from guided_fairseq.rules import references
from guided_fairseq.rules.worth import loss_of_focus

# Chosen with benchmarks/focus.py, on the first half of each set.
_REWRITTEN = 0.15  # what the writer's sentence gains over the document's own
_CHOSEN_UNGUIDED = 0.9  # the least worth of a sentence that the writer chose with no guidance
_BACKGROUND = 0.7  # of a sentence's worth, for one that it needs before it
# Of a failed sentence's content words. With fewer in its source, it was an invention. Chosen with
# benchmarks/defaults.py, on cnn/valid.
FROM_ITS_SOURCE = 0.4


class Checked(NamedTuple):
    evidence: Evidence
    places: Sequence[int]  # of its sources
    passes: bool


class Introduction(NamedTuple):
    noun: str  # which a sentence calls "the …"
    place: int  # where that is explained
    offer: "Offer"  # with the explanation before it
    is_vital: bool  # no summary can open without it


@dataclass(frozen=True, eq=False)
class Offer:
    evidence: tuple[Evidence, ...]  # an item for each sentence
    places: tuple[int, ...]  # of each one's main source
    worth: float  # of each word
    introduction: Introduction | None = None

    @property
    def text(self) -> str:
        return " ".join(each.sentence for each in self.evidence)

    @cached_property
    def words(self) -> int:
        return len(self.text.split())

    @cached_property
    def terms(self) -> list[frozenset[str]]:
        return [frozenset(content_words(each.sentence)) for each in self.evidence]

    def __add__(self, other: "Offer") -> "Offer":
        worth = (self.worth * self.words + other.worth * other.words) / (self.words + other.words)
        return Offer(self.evidence + other.evidence, self.places + other.places, worth)


class Offers:
    def __init__(self, brief: Brief, check: Callable[[str], Checked]) -> None:
        self._brief, self._ranking, self._check = brief, brief.ranking, check
        self._texts = [sentence.text for sentence in brief.document.sentences]
        # A report names its speaker, and a text that is given whole explains itself.
        self._stands_alone = brief.ranking.is_meeting or brief.is_whole

    def written(self, parts: Sequence[Sequence[str]]) -> list[Offer]:
        """In the writer's order. A sentence that cannot be given yields to its source, or goes."""
        checked = [list(map(self._check, part)) for part in counted(parts)]
        cited = {place for part in checked for each in part if each.passes for place in each.places}
        offers: list[Offer | None] = []
        for part in checked:
            before = None
            for each in part:
                own = self._standing(self._rewritten(each), before) if each.passes else None
                if not own and (place := self._source(each)) is not None:
                    is_said = place in cited and not each.passes
                    own = None if is_said else self._standing(self._quote(place), before)
                offers.append(before := own)
        return [self._introduced(offer) for offer in stoppable(offers) if offer]

    def quoted(self, places: Iterable[int]) -> list[Offer]:
        offers = (self._standing(self._quote(place), None) for place in stoppable(places))
        return [self._introduced(offer) for offer in offers if offer]

    def _rewritten(self, checked: Checked) -> Offer:
        ranking, sentence = self._ranking, checked.evidence.sentence
        place = max(checked.places, key=ranking.worth.__getitem__)
        worth = float(ranking.worth[place])
        if ranking.topics:
            source = " ".join(self._texts[each] for each in checked.places)
            worth -= loss_of_focus(ranking.topics, sentence, source)
        elif not self._brief.steering.guidance and ranking.sections is None:
            worth = max(worth, _CHOSEN_UNGUIDED)
        return Offer((checked.evidence,), (place,), worth + _REWRITTEN)

    def _source(self, checked: Checked) -> int | None:
        said = set(content_words(checked.evidence.sentence))
        shared = {at: len(said & {*content_words(self._texts[at])}) for at in checked.places}
        place = max(shared, key=shared.__getitem__, default=None)
        return place if place is not None and shared[place] >= FROM_ITS_SOURCE * len(said) else None

    def _quote(self, place: int, least_worth: float = 0.0) -> Offer | None:
        if not ((quote := self._ranking.quotes[place]) and (checked := self._check(quote)).passes):
            return None
        worth = max(least_worth, float(self._ranking.worth[place]))
        return Offer((checked.evidence,), (place,), worth)

    def _standing(self, offer: Offer | None, before: Offer | None) -> Offer | None:
        """`offer` after the sentence that it leans on: the one `before` it, or else a quote."""
        if not offer or self._stands_alone:
            return offer
        sentence, place = offer.evidence[0].sentence, offer.places[0]
        if not references.leans_back(sentence):
            # Without its subject, it would state as a fact what someone only said.
            return None if references.loses_its_subject(sentence, place, self._texts) else offer
        needed = references.anchor(place, self._texts)
        if place == 0:
            return offer
        if needed is None:
            return None
        if before and (
            needed - 1 <= before.places[-1] <= place
            or references.has_its_subject(before.text, sentence, self._texts[needed])
        ):
            return before + offer
        return None if needed == place else self._after(needed, offer)

    def _introduced(self, offer: Offer, depth: int = 2) -> Offer:
        """An introduction may need one of its own."""
        if self._stands_alone or not depth:
            return offer
        given = offer.evidence[0].sentence, offer.places[0], self._texts
        needed = references.shortened_name(*given) or references.introduction(*given)
        if not (needed and (longer := self._after(needed[1], offer))):
            return offer
        longer, is_vital = self._introduced(longer, depth - 1), references.is_general(needed[0])
        return replace(offer, introduction=Introduction(*needed, longer, is_vital))

    def _after(self, place: int, offer: Offer) -> Offer | None:
        quote = self._quote(place, _BACKGROUND * offer.worth)
        return quote and quote + offer
