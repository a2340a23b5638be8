"""Has the answer writer answer each question from the passages that were found for it."""

from collections.abc import Sequence
from dataclasses import replace

from guided_fairseq.decoding.batching import Lengths
from guided_fairseq.guidance.value import TEXT, Guidance
from guided_fairseq.inference import DEFAULT_MODEL
from guided_fairseq.inference.model import Model
from guided_fairseq.inference.reader import DECLINE, declining
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.finding import Reading
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.steering import Steering
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.pipeline.writer import Draft
from guided_fairseq.writers.base import DecodingWriter
from guided_fairseq.writers.candidates import COUNT, agreements
from guided_fairseq.writers.planning import Part, Plan, plan_searches
from guided_fairseq.writers.searching import Written

_MOST_TOKENS = 120
_NOT_USED = (
    "{1} was not trained to answer questions or to report a meeting, so the answer writer wrote "
    "the summary of {0}. {raw:True} gives the model's own output."
)


class AnswerWriter(DecodingWriter):
    def __init__(self, named: Model) -> None:
        self._named = named

    @property
    def model(self) -> Model:  # type: ignore[override]
        assert self._named.reader is not None
        return self._named.reader

    def takes(self, brief: Brief) -> bool:
        readings = () if brief.is_whole else brief.finding.readings
        return bool(readings and readings[0].ask.search.passages.is_latin and self._named.reader)

    def plan(self, brief: Brief) -> Plan:
        readings = brief.finding.readings
        parts = [self._part(reading, brief.request.options.strength) for reading in readings]
        plan = plan_searches(parts, self.model, COUNT if brief.request.options.candidates else 0)
        bound = [part for part, each in zip(parts, readings, strict=True) if each.has_the_answer]
        searches = [
            replace(search, banned=[declining(self.model)]) if part in bound else search
            for search, part in zip(plan.searches, plan.parts, strict=True)
        ]
        return replace(plan, searches=searches, notes=())

    def draft(self, brief: Brief, plan: Plan, written: Sequence[Written]) -> Draft:
        """A candidate has a line for each reading."""
        count, ranked = len(brief.finding.readings), []
        for first in range(count):  # draws take the readings in turn
            texts = [_answer(each) for each in written[first::count]]
            scored = zip(agreements(texts), texts, strict=True)
            ranked.append(sorted(scored, key=lambda each: -each[0]))
        steering = plan.parts[0].steering
        candidates = [
            Candidate(
                "\n".join(text for _, text in lines),
                sum(score for score, _ in lines) / count,
                str(steering.guidance),
                steering.strength,
            )
            for lines in zip(*ranked, strict=False)
        ]
        is_passed_over = self._named is not self.model and self._named.name != DEFAULT_MODEL
        return Draft(brief, candidates, [Note(_NOT_USED, (self._named.name,))] * is_passed_over)

    def _part(self, reading: Reading, strength: float | None) -> Part:
        """Its guidance is the question. Any other, and a length, are met by what supports it."""
        card, ask = self.model.card, reading.ask
        strength = card.config.strength if strength is None else strength
        steering = Steering(Guidance.of(TEXT, ask.focus), strength)
        return Part(ask.search.prompt(reading.places), steering, Lengths(1, _MOST_TOKENS))


def _answer(written: Written) -> str:
    return "" if written.texts[0].lower() == DECLINE else written.texts[0]
