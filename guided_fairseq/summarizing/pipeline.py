"""From wishes to summaries, one step after another. Every front comes through here."""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from guided_fairseq.files.notes_field import SUBJECT
from guided_fairseq.messages import Spelling, as_keyword
from guided_fairseq.summarizing.avoiding import Avoided
from guided_fairseq.summarizing.candidates import COUNT, best_first, variations
from guided_fairseq.summarizing.evidence import find_evidence
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.notes import Note, notes_on
from guided_fairseq.summarizing.options import Options
from guided_fairseq.summarizing.passages import check_length, choose_passages
from guided_fairseq.summarizing.requests import Plan, plan_requests
from guided_fairseq.summarizing.searching import search_settings, write_by_steps, write_summaries
from guided_fairseq.summarizing.steering import steer
from guided_fairseq.summarizing.summary import Summary
from guided_fairseq.summarizing.text_stream import TextStream
from guided_fairseq.summarizing.wishes import Wishes

logger = logging.getLogger(__name__)

# Documents are sorted by length within a group, which keeps memory flat. It is also the most
# work that an interrupted run loses.
_GROUP = 128


@dataclass(frozen=True)
class Pipeline:
    """Serves one call."""

    model: Model
    options: Options
    on_progress: Callable[[int], object] | None = None  # gets each batch's number of documents
    finds_evidence: bool = False
    logs_notes: bool = True  # at the end, each with its number of documents
    spelling: Spelling = as_keyword  # of the options that notes name

    def run(self, all_wishes: Iterable[Wishes]) -> Iterator[Summary]:
        """A summary for each document, in order."""
        settings = search_settings(self.model, self.options)
        per_document = COUNT if self.options.candidates else 1
        batch_size = self.options.batch_size and self.options.batch_size * per_document
        progress = self.on_progress or (lambda count: None)
        remaining, total, counts = iter(all_wishes), 0, Counter[Note]()
        while group := list(islice(remaining, _GROUP)):
            plans = list(map(self._plan, group))
            progress(sum(not plan.requests for plan in plans))
            written = write_summaries(
                [request for plan in plans for request in plan.requests],
                *(self.model, settings, batch_size),
                lambda before, after: progress(after // per_document - before // per_document),
            )
            for wishes, plan in zip(group, plans, strict=True):
                notes = list(notes_on(plan, self.model, self.options.long))
                counts.update(notes)
                yield self._finish(wishes, plan, [written[each] for each in plan.requests], notes)
            total += len(group)
        for note, count in counts.items() if self.logs_notes else ():
            logger.warning(note.about(f"{count} of {total} documents"))

    def stream(self, wishes: Wishes) -> TextStream:
        """The same steps for one document, whose text comes as it is written."""
        settings, plan = search_settings(self.model, self.options), self._plan(wishes)

        def drafts() -> Generator[str, None, Summary]:
            written = []
            for request in plan.requests:
                written.append((yield from write_by_steps(request, self.model, settings)))
            notes = list(notes_on(plan, self.model, self.options.long))
            return self._finish(wishes, plan, written, notes)

        return TextStream(drafts(), self.model.engine)

    def _plan(self, wishes: Wishes) -> Plan:
        """Before the search: what the model reads, and what it is asked."""
        model, options = self.model, self.options
        if options.long:
            check_length(wishes)
        avoided = Avoided(wishes.avoid, wishes.document)
        text = avoided.out_of_text(wishes.document)
        steering = steer(wishes, text, avoided, model, options.strength)
        if options.long:
            text = choose_passages(text, steering.guidance, model)
        if options.candidates:
            return plan_requests(text, variations(text, steering, model), model, draws=COUNT)
        return plan_requests(text, [steering], model, draws=0)

    def _finish(self, wishes: Wishes, plan: Plan, written: list[str], notes: list[Note]) -> Summary:
        """After the search: which summary to give, and how far the document supports it."""
        candidates = best_first(plan.steerings, written)
        text = candidates[0].summary
        evidence = find_evidence(wishes.document, text) if self.finds_evidence else []
        told = [note.about(SUBJECT).spelled(self.spelling) for note in notes]
        return Summary(text, told, evidence, candidates)
