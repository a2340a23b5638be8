"""The hypotheses of a search on the int8 engine, and the passes that score them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from guided_fairseq.runtime.int8.lookahead import Lookahead
from guided_fairseq.runtime.int8.memories import OFFSETS, Memories, Past, Text
from guided_fairseq.runtime.int8.sessions import Session

_STEPS_AHEAD = 12


@dataclass(eq=False)
class _Hypothesis:
    tokens: Text
    slots: np.ndarray  # in the `Past`, of those of its tokens that have been through a pass
    log_probs: np.ndarray | None = None  # of the next token, once the last has been through one
    longer: dict[int, "_Hypothesis"] = field(default_factory=dict)
    score: float = 0.0  # known once it is a beam

    def with_token(self, token: int) -> "_Hypothesis":
        if token not in self.longer:
            self.longer[token] = _Hypothesis((*self.tokens, token), self.slots)
        return self.longer[token]

    def with_descendants(self) -> Iterator["_Hypothesis"]:
        yield self
        for each in self.longer.values():
            yield from each.with_descendants()


@dataclass
class _Request:
    beams: list[_Hypothesis]
    strength: float
    texts: tuple[Text, Text]  # the guidance and the source
    lookahead: Lookahead | None = None


class State:
    def __init__(
        self,
        decoder: Session,
        memories: tuple[Memories, Memories],
        requests: list[tuple[float, Text, Text]],
        beams: int,
        steps: int,
        rows_ahead: int,
    ) -> None:
        """Each request is its strength, guidance and source."""
        self._run, self._memories = decoder.run, memories
        self._steps, self._rows_ahead = steps, rows_ahead
        self._past = Past(len(requests), *memories[0].sizes, OFFSETS in decoder.inputs)
        self._requests = [
            _Request([_Hypothesis((), np.zeros(0, int))] * beams, strength, (guidance, source))
            for strength, guidance, source in requests
        ]

    def step(self, tokens: np.ndarray) -> np.ndarray:
        rows: dict[_Hypothesis, int] = {}  # with the request of each
        for place, (request, own) in enumerate(zip(self._requests, tokens.tolist(), strict=True)):
            request.beams = list(map(_extend, request.beams, own))
            rows |= {beam: place for beam in request.beams if beam.log_probs is None}
        if rows and len(self._requests) == 1:
            self._look_ahead(self._requests[0], rows)
        if rows:
            self._score(rows)
        return np.array([[beam.log_probs for beam in each.beams] for each in self._requests])

    def follow(self, parents: np.ndarray) -> None:
        for request, own in zip(self._requests, parents.tolist(), strict=True):
            request.beams = [request.beams[parent] for parent in own]

    def select(self, requests: np.ndarray) -> None:
        """A request that is named twice shares its hypotheses with its twin."""
        self._requests = [replace(self._requests[place]) for place in requests.tolist()]
        for table in (*self._memories, self._past):
            table.select(requests)

    def _look_ahead(self, request: _Request, rows: dict[_Hypothesis, int]) -> None:
        request.lookahead = request.lookahead or Lookahead(request.texts)
        known = {beam.tokens: beam for beam in request.beams}
        scores = {beam.tokens: beam.score for beam in request.beams}
        steps = min(_STEPS_AHEAD, self._steps - len(request.beams[0].tokens))
        for tokens in request.lookahead.after(scores, len(request.beams), steps):
            if len(rows) >= self._rows_ahead:
                break
            known[tokens] = guess = known[tokens[:-1]].with_token(tokens[-1])
            if guess.log_probs is None:
                rows[guess] = 0

    def _score(self, rows: dict[_Hypothesis, int]) -> None:
        """One pass. A row's ancestors in the same pass stand before it."""
        requests = np.array(list(rows.values()))
        lineages = {each: [row] for row, each in enumerate(rows)}
        for each in rows:
            for longer in each.longer.values():
                lineages[longer][:0] = lineages[each]
        source, guidance = self._memories
        found = self._run(
            {
                "tokens": np.array([each.tokens[-1] for each in rows], np.int64),
                "positions": np.array([len(each.tokens) - 1 for each in rows], np.int64),
                "strength": np.array([self._requests[at].strength for at in requests], np.float32),
                **source.inputs(requests),
                **guidance.inputs(requests),
                **self._past.inputs(requests, [each.slots for each in rows], [*lineages.values()]),
            }
        )
        needed = [
            (place, each.slots)
            for place, request in enumerate(self._requests)
            for beam in request.beams
            for each in beam.with_descendants()
        ]
        slots = self._past.store(requests, found["newest"], needed)
        for (each, place), log_probs in zip(rows.items(), found["log_probs"], strict=True):
            each.slots, each.log_probs = np.append(each.slots, slots[lineages[each]]), log_probs
            if lookahead := self._requests[place].lookahead:
                lookahead.learn(each.tokens, log_probs)


def _extend(beam: _Hypothesis, token: int) -> _Hypothesis:
    longer = beam.with_token(token)
    if beam.log_probs is not None:
        longer.score = beam.score + float(beam.log_probs[token])
    return longer
