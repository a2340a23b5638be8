"""From wishes to summaries, one step after another. Every front comes through here."""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import regex

from guided_fairseq.decoding.batching import Request
from guided_fairseq.document.document import Document
from guided_fairseq.files.notes_field import SUBJECT
from guided_fairseq.messages import Spelling, as_keyword
from guided_fairseq.summarizing.avoiding import Avoided
from guided_fairseq.summarizing.candidates import COUNT, best_first, variations
from guided_fairseq.summarizing.checking import checked_evidence
from guided_fairseq.summarizing.composing.composer import compose, plan_outline
from guided_fairseq.summarizing.composing.outline import Outline
from guided_fairseq.summarizing.composing.parts import parts_of
from guided_fairseq.summarizing.headlines import plan_headline, ranked_headlines
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.notes import Note
from guided_fairseq.summarizing.opening import mend_opening
from guided_fairseq.summarizing.options import Options
from guided_fairseq.summarizing.passages import choose_passages
from guided_fairseq.summarizing.requests import Part, Plan, plan_requests
from guided_fairseq.summarizing.searching import (
    Written,
    search_settings,
    write_by_steps,
    write_summaries,
)
from guided_fairseq.summarizing.steering import steer
from guided_fairseq.summarizing.summary import Candidate, Summary
from guided_fairseq.summarizing.text_stream import TextStream
from guided_fairseq.summarizing.unreadable import why_unreadable
from guided_fairseq.summarizing.wishes import Wishes
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.wrapping import unwrap

logger = logging.getLogger(__name__)

# Documents are sorted by length within a group, which keeps memory flat. It is also the most
# work that an interrupted run loses.
_GROUP = 128
_MOST_LOGGED = 12  # notes that name a row's own keywords can all differ
_STOPPED = Note(
    "The limit on tokens stopped the summary of {} in mid-sentence. "
    "Raise {max_len}, or ask for whole sentences with {words}."
)
_WHOLE_SENTENCE = regex.compile(r"""[.?!।…]["'”’)\]]*$""")


@dataclass(frozen=True)
class _Job:
    """One document, between planning and finishing."""

    wishes: Wishes
    text: str = ""  # what may be read of it
    plan: Plan = field(default_factory=Plan)
    notes: Sequence[Note] = ()
    outline: Outline | None = None  # for a summary that is composed, and not the model's own

    @property
    def is_guided(self) -> bool:
        """By a person."""
        return bool(self.wishes.guidance) and not self.wishes.is_automatic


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
        batch_size = self.options.batch_size and self.options.batch_size * (self._draws or 1)
        remaining, total, counts = iter(all_wishes), 0, Counter[Note]()
        while group := list(islice(remaining, _GROUP)):
            jobs = list(map(self._plan, group))
            requests = [request for job in jobs for request in job.plan.requests]
            written = write_summaries(
                requests, self.model, settings, batch_size, self._counter(jobs)
            )
            for job in jobs:
                summary, notes = self._finish(job, [written[each] for each in job.plan.requests])
                counts.update(notes)
                yield summary
            total += len(group)
        for note, count in counts.most_common(_MOST_LOGGED) if self.logs_notes else ():
            logger.warning(note.about(f"{count} of {total} documents"))

    def stream(self, wishes: Wishes, on_draft: Callable[[str], object] | None = None) -> TextStream:
        """The same steps for one document, whose text comes as it is written."""
        settings, job = search_settings(self.model, self.options), self._plan(wishes)

        written: list[Written] = []

        def show(draft: str) -> None:
            if on_draft and job.outline:
                on_draft(" ".join([*(each.texts[0] for each in written), draft]).strip())

        def drafts() -> Generator[str, None, Summary]:
            for request in job.plan.requests:
                steps = write_by_steps(request, self.model, settings)
                written.append((yield from self._settled(job, steps, show)))
            return self._finish(job, written)[0]

        return TextStream(drafts(), self.model.engine)

    @property
    def _draws(self) -> int:
        return COUNT if self.options.candidates else 0

    def _plan(self, wishes: Wishes) -> _Job:
        """Before the search: what the model reads, and what it is asked."""
        model, options = self.model, self.options
        if options.long or wishes.is_composed:
            wishes.check_length()
        if note := why_unreadable(wishes.document, model):
            return _Job(wishes, notes=[note])
        avoided = Avoided(wishes.avoid, wishes.document)
        text = avoided.out_of_text(wishes.document)
        # A stock model copies a wrapped line's broken words.
        if model.is_stock and not (model.is_exact or wishes.is_composed):
            text = unwrap(text)
        steering = steer(wishes, text, avoided, model, options.strength)
        if outline := plan_outline(wishes, text, steering, model, options):
            plan = plan_requests(parts_of(outline, steering, model), model, self._draws)
            return _Job(wishes, text, plan, [*steering.notes, *outline.notes], outline)
        read = choose_passages(text, steering.guidance, model) if options.long else text
        if model.writes_headlines:
            read, plan = plan_headline(read, steering, model)
            return _Job(wishes, read, plan, [*self._notes_on(plan), *steering.notes])
        steerings = variations(read, steering, model) if options.candidates else [steering]
        plan = plan_requests([Part(read, each) for each in steerings], model, self._draws)
        return _Job(wishes, text, plan, [*self._notes_on(plan), *steering.notes])

    def _notes_on(self, plan: Plan) -> Iterator[Note]:
        frames = self.model.card.frames
        if not plan.requests:
            yield Note("Found no text that the model reads in {}.")
        if plan.is_source_cut:
            remedy = "" if self.options.long else " {long:True} reads the whole."
            yield Note("Truncated the source of {} to {} tokens." + remedy, (frames.source.limit,))
        if plan.is_guidance_cut:
            yield Note("Truncated the guidance of {} to {} tokens.", (frames.guidance.limit,))

    def _finish(self, job: _Job, written: list[Written]) -> tuple[Summary, list[Note]]:
        """After the search: which summary to give, and how far the document supports it."""
        model, steerings, notes = self.model, job.plan.steerings, list(job.notes)
        if job.outline:
            drafts = [text for each in written for text in each.texts]
            text, more = compose(job.outline, drafts, model, self.options)
            guidance = "\n".join(dict.fromkeys(str(each.guidance) for each in steerings)).strip()
            candidates = [
                Candidate(text, 0.0, guidance, steerings[0].strength if guidance else 0.0)
            ]
            notes += more
        elif model.writes_headlines and written:
            ranked, more = ranked_headlines(job.text, steerings[0], written, model)
            text, candidates = ranked[0].summary, ranked if self.options.candidates else ranked[:1]
            notes += more
        else:
            texts = [self._mended(job, each.texts[0]) for each in written]
            candidates = best_first(steerings, texts)
            text = candidates[0].summary
            is_at_limit = written and written[texts.index(text)].is_at_limit
            # Where the limit is the model's own, it may be one that writes no full stops.
            is_prose = self.options.max_len or len(split_sentences(text)) > 1
            if is_at_limit and is_prose and not _WHOLE_SENTENCE.search(text):
                notes.append(_STOPPED)
        document = job.wishes.document
        for gap in document.gaps if isinstance(document, Document) else ():
            notes.append(Note("Could not read all of {}: {}.", (gap,)))
        evidence = checked_evidence(document, text, model.meaning) if self.finds_evidence else []
        told = [note.about(SUBJECT).spelled(self.spelling) for note in notes]
        return Summary(text, told, evidence, candidates), notes

    def _mends(self, job: _Job) -> bool:
        """With no guidance, a length in tokens or fp32 asks for the model's own summary."""
        asks_for_its_own = self.model.is_exact or self.options.min_len is not None
        is_free = self.options.max_len is None and (job.is_guided or not asks_for_its_own)
        return self.model.is_stock and is_free

    def _mended(self, job: _Job, summary: str) -> str:
        return mend_opening(summary, job.text, job.is_guided) if self._mends(job) else summary

    def _settled(
        self, job: _Job, steps: Generator[str, None, Written], show: Callable[[str], None]
    ) -> Generator[str, None, Written]:
        """What is sure to start the summary, after each step. A composed one comes at the end."""
        is_chosen_later = job.outline or self.model.writes_headlines
        old, new = ("", "") if not self._mends(job) else (None, None)
        while True:
            try:
                draft = next(steps)
            except StopIteration as end:
                return end.value
            show(draft)
            if old is None and len(split_sentences(draft)) > 1:
                old, new = draft, self._mended(job, draft)
            yield "" if old is None or is_chosen_later else f"{new}{draft.removeprefix(old)}"

    def _counter(self, jobs: Sequence[_Job]) -> Callable[[Sequence[Request]], None]:
        """Reports a document once the last of its requests has been written."""
        progress = self.on_progress or (lambda count: None)
        progress(sum(not job.plan.requests for job in jobs))
        owners = {request: at for at, job in enumerate(jobs) for request in job.plan.requests}
        left = Counter(owners.values())

        def count(batch: Sequence[Request]) -> None:
            left.subtract(owners[request] for request in batch)
            progress(sum(not left[at] for at in {owners[request] for request in batch}))

        return count
