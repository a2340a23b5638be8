"""What the writers that run the loaded model share: batches, progress and streaming."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence

from guided_fairseq.decoding.batching import Search
from guided_fairseq.inference.model import Model
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.writer import Draft, Progress, Writer
from guided_fairseq.writers.candidates import COUNT
from guided_fairseq.writers.planning import Plan
from guided_fairseq.writers.searching import Written, search_all, search_by_steps, search_settings


class DecodingWriter(Writer):
    """A subclass says what the model reads for a brief, and what is made of its output."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @abstractmethod
    def plan(self, brief: Brief) -> Plan: ...

    @abstractmethod
    def draft(self, brief: Brief, plan: Plan, written: Sequence[Written]) -> Draft:
        """`written` has an item for each of the plan's searches."""

    def write(self, briefs: Sequence[Brief], on_progress: Progress) -> list[Draft]:
        options = briefs[0].request.options
        settings, plans = search_settings(self.model, options), list(map(self.plan, briefs))
        owners = {search: at for at, plan in enumerate(plans) for search in plan.searches}
        left = Counter(owners.values())
        on_progress(len(plans) - len(left))

        def count(batch: Sequence[Search]) -> None:
            left.subtract(owners[search] for search in batch)
            on_progress(sum(not left[at] for at in {owners[search] for search in batch}))

        batch_size = options.batch_size and options.batch_size * (
            COUNT if options.candidates else 1
        )
        written = search_all(list(owners), self.model, settings, batch_size, count)
        return [
            self.draft(brief, plan, [written[search] for search in plan.searches])
            for brief, plan in zip(briefs, plans, strict=True)
        ]

    def stream(self, brief: Brief) -> Iterator[str | Draft]:
        settings, plan = search_settings(self.model, brief.request.options), self.plan(brief)
        written: list[Written] = []
        for search in plan.searches:
            for step in search_by_steps(search, self.model, settings):
                if isinstance(step, Written):
                    written.append(step)
                elif search.seed is None:  # a draw is only one of many
                    yield " ".join([*(each.texts[0] for each in written), step]).strip()
        yield self.draft(brief, plan, written)
