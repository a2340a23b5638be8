"""The model's own output, for papers and benchmarks."""

from collections.abc import Sequence

import regex

from guided_fairseq.messages import Note
from guided_fairseq.pipeline.request import Options
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.writer import Draft
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.writers.base import DecodingWriter
from guided_fairseq.writers.candidates import best_first, plan_candidates
from guided_fairseq.writers.planning import Plan
from guided_fairseq.writers.searching import Written, search_settings
from guided_fairseq.writers.window import window_of

_WHOLE_SENTENCE = regex.compile(r"""[.?!।…]["'”’)\]]*$""")
_STOPPED = Note("The limit on tokens stopped the summary of {} in mid-sentence. Raise {max_len}.")


class RawWriter(DecodingWriter):
    def refuse(self, options: Options) -> None:
        if options.raw:
            search_settings(self.model, options)

    def takes(self, brief: Brief) -> bool:
        return brief.request.options.raw

    def plan(self, brief: Brief) -> Plan:
        text: str = brief.document
        if brief.request.options.long:
            text = window_of(text, brief.document.sentences, brief.steering.guidance, self.model)
        return plan_candidates(text, brief, self.model)

    def draft(self, brief: Brief, plan: Plan, written: Sequence[Written]) -> Draft:
        options, notes, texts = brief.request.options, [], [each.texts[0] for each in written]
        if plan.is_source_cut:
            remedy = "" if options.long else " {long:True} reads the whole."
            limit = self.model.card.frames.source.limit
            notes.append(Note("Truncated the source of {} to {} tokens." + remedy, (limit,)))
        if candidates := best_first(plan, texts):
            best = candidates[0].summary
            # Where the limit is the model's own, it may be one that writes no full stops.
            is_prose = options.max_len or len(split_sentences(best)) > 1
            is_cut = written[texts.index(best)].is_at_limit and not _WHOLE_SENTENCE.search(best)
            notes += [_STOPPED] * bool(is_prose and is_cut)
        return Draft(brief, candidates, [*notes, *plan.notes])
