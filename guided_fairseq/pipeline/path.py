"""The one path from a request to its summary. The command, Python and the server all take it.

    Request ─select→ Brief ─write→ Draft ─verify→ Verified ─assemble→ Summary

Under `raw`, select ranks nothing, and the draft is given as it was written.
"""

import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from guided_fairseq.inference.chat_model import AnyModel, ChatModel
from guided_fairseq.inference.judge import Judges
from guided_fairseq.messages import Note, Spelling, as_keyword
from guided_fairseq.pipeline.assemble import Assembled, as_written, assemble
from guided_fairseq.pipeline.request import Request
from guided_fairseq.pipeline.select import Brief, select
from guided_fairseq.pipeline.steering import refuse_unusable_guidance
from guided_fairseq.pipeline.summary import Summary
from guided_fairseq.pipeline.text_stream import TextStream
from guided_fairseq.pipeline.verify import verify
from guided_fairseq.pipeline.writer import Draft, Progress, Writer
from guided_fairseq.progress import stage

logger = logging.getLogger(__name__)

# Documents are written in groups, which keeps memory flat. It is also the most work that an
# interrupted run loses.
_GROUP = 128
_MOST_LOGGED = 12  # notes that name a row's own keywords can all differ
_WRITING = "Writing"


@dataclass(frozen=True)
class Pipeline:
    """Serves one call."""

    model: AnyModel
    writers_for: Callable[[AnyModel], Sequence[Writer]]  # the first that takes a brief writes it
    judges: Judges
    on_progress: Progress | None = None
    finds_evidence: bool = False  # for a raw summary too, where it is extra work
    logs_notes: bool = True  # at the end, each with its number of documents
    spelling: Spelling = as_keyword  # of the options that notes name

    def run(self, requests: Iterable[Request]) -> Iterator[Summary]:
        """A summary for each request, in order."""
        remaining, total, counts = iter(requests), 0, Counter[Note]()
        # A server takes one document at a time, and may fail at any.
        size = 1 if isinstance(self.model, ChatModel) else _GROUP
        while group := list(islice(remaining, size)):
            briefs = [select(request, self._model_for(request)) for request in group]
            for draft in self._write(briefs):
                assembled = self._finish(draft)
                counts.update(assembled.notes)
                yield self._summary(assembled)
            total += len(group)
        for note, count in counts.most_common(_MOST_LOGGED) if self.logs_notes else ():
            logger.warning(note.about(f"{count} of {total} documents"))

    @stage("Checking")
    def _finish(self, draft: Draft) -> Assembled:
        if draft.brief.request.options.raw:
            return as_written(draft, self.judges if self.finds_evidence else None)
        model = self._model_for(draft.brief.request)
        return assemble(verify(draft, self.judges), model.count_tokens)

    def stream(self, request: Request, on_draft: Callable[[str], object] | None) -> TextStream:
        """The same steps for one request. Only raw text is given before it is finished."""
        # All else waits for the first piece to be asked for, when it can be cancelled.
        refuse_unusable_guidance(request, self.model)
        for writer in self._writers:
            writer.refuse(request.options)

        def settled() -> Generator[str, None, Summary]:
            brief = select(request, self._model_for(request))
            writing = self._writer_of(brief).stream(brief)
            while not isinstance(so_far := _written_further(writing), Draft):
                if request.options.raw and not request.options.candidates:
                    yield so_far
                elif on_draft:
                    on_draft(so_far)
            return self._summary(self._finish(so_far))

        return TextStream(settled())

    @stage(_WRITING)
    def _write(self, briefs: Sequence[Brief]) -> list[Draft]:
        """Each writer gets all of its briefs at once, so that it can batch them."""
        writers = {brief: self._writer_of(brief) for brief in briefs}
        drafts: dict[Brief, Draft] = {}
        for writer in dict.fromkeys(writers.values()):
            own = [brief for brief in briefs if writers[brief] is writer]
            drafts |= zip(own, writer.write(own, self.on_progress or _ignore), strict=True)
        return [drafts[brief] for brief in briefs]

    def _model_for(self, request: Request) -> AnyModel:
        return self.model.for_bangla if request.wants_a_bangla_model else self.model

    @cached_property
    def _writers(self) -> Sequence[Writer]:
        return self.writers_for(self.model)

    @cached_property
    def _bangla_writers(self) -> Sequence[Writer]:
        return self.writers_for(self.model.for_bangla)

    def _writer_of(self, brief: Brief) -> Writer:
        writers = self._bangla_writers if brief.request.wants_a_bangla_model else self._writers
        return next(writer for writer in writers if writer.takes(brief))

    def _summary(self, assembled: Assembled) -> Summary:
        notes = [note.about("this document").spelled(self.spelling) for note in assembled.notes]
        candidates, evidence, _, answered, lines = assembled
        return Summary(candidates[0].summary, notes, evidence, candidates, answered, lines)


@stage(_WRITING)
def _written_further(writing: Iterator[str | Draft]) -> str | Draft:
    return next(writing)


def _ignore(count: int) -> None:
    pass
