"""Has any encoder-decoder write a summary, guided by what was selected. This is GSum's model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from guided_fairseq.decoding.batching import Lengths
from guided_fairseq.document.blocks import Sentence, text_of
from guided_fairseq.guidance.value import GIVEN, SENTENCES, Guidance
from guided_fairseq.inference.judge import can_be_judged
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.length import Length
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.pipeline.writer import Draft
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import TOKENS_A_WORD
from guided_fairseq.writers.base import DecodingWriter
from guided_fairseq.writers.candidates import COUNT, best_first, plan_candidates
from guided_fairseq.writers.planning import Part, Plan, plan_searches
from guided_fairseq.writers.searching import Written, search_settings
from guided_fairseq.writers.tidying import Tidier
from guided_fairseq.writers.window import window_of

# Held to a higher minimum, a model pads with inventions. Chosen with benchmarks/defaults.py.
_LEAST_TOKENS = 30
# Chosen with benchmarks/focus.py and documents.py, on the first half of each set.
_WORDS_A_PART = 70  # a news model that is made to write more in one go starts to invent
_FEW_WORDS = 40
_GUIDANCE_WORDS = 1.3  # for each word that is to be written
_SURROUNDINGS = 350  # words


class GuidedWriter(DecodingWriter):
    def takes(self, brief: Brief) -> bool:
        return True

    def plan(self, brief: Brief) -> Plan:
        """With no length to fill, the model reads the whole story and chooses what to say."""
        if brief.length:
            draws = COUNT if brief.request.options.candidates else 0
            return plan_searches(self._parts(brief, brief.length), self.model, draws)
        text = self._window(brief.document.sentences, brief.steering.guidance)
        return plan_candidates(text, brief, self.model, self._unpadded(brief))

    def draft(self, brief: Brief, plan: Plan, written: Sequence[Written]) -> Draft:
        tidied = Tidier(brief.document)
        texts = [tidied(each.texts[0]) for each in written]
        candidates = best_first(plan, texts)
        if brief.length and written:  # every hypothesis of every part can help to fill it
            texts = [tidied(text) for each in written for text in each.texts]
            guidance = "\n".join(dict.fromkeys(str(each.steering.guidance) for each in plan.parts))
            strength = brief.steering.strength if guidance.strip() else 0.0
            candidates = [Candidate("\n".join(texts), 0.0, guidance.strip(), strength)]
        # A trained model may write titles, but a limit that ends prose leaves a fragment.
        is_long = brief.request.options.max_len or any(len(split_sentences(t)) > 1 for t in texts)
        is_prose = self.model.is_stock or bool(is_long and any(it.is_at_limit for it in written))
        notes = [*plan.notes]
        if not (is_prose or all(map(can_be_judged, filter(None, texts)))):
            notes.append(Note("The summary of {} was checked by its words, and not by meaning."))
        return Draft(brief, candidates, notes, is_prose, invents_new_wording=True)

    def _unpadded(self, brief: Brief) -> Lengths | None:
        """A lower minimum, unless one was asked for or a person's guidance has more to say."""
        request, guidance = brief.request, str(brief.steering.guidance)
        has_more = (
            not request.is_automatic and TOKENS_A_WORD * len(guidance.split()) > _LEAST_TOKENS
        )
        if has_more or request.options.min_len is not None or not self.model.is_stock:
            return None
        own = search_settings(self.model, request.options)
        return Lengths(min(own.min_len, _LEAST_TOKENS), own.max_len)

    def _parts(self, brief: Brief, length: Length) -> list[Part]:
        """Shares the best sentences out among searches that rewrite them."""
        ranking, steering, card = brief.ranking, brief.steering, self.model.card
        aim = min(length.aim, len(brief.document.split()))
        count = max(1, round(aim / _WORDS_A_PART))
        groups = _groups(sorted(ranking.best(_GUIDANCE_WORDS * aim)), count, brief)
        # Rounded, so that documents of nearly one length can share a batch.
        tokens = 5 * round(TOKENS_A_WORD * aim / max(count, len(groups)) / 5) or 5
        lengths = Lengths(int(0.8 * tokens), 2 * tokens + 20)
        reads_sentences = self.model.is_stock or {SENTENCES, GIVEN} & {*card.trained_on}
        is_directed = ranking.topics or ranking.sections is not None
        if reads_sentences and not (is_directed or steering.guidance) and aim < _FEW_WORDS:
            groups *= 2  # unguided, the model seldom has one short sentence that says it all
        parts = []
        for group in groups:
            chosen = Guidance.of(SENTENCES, [ranking.quotes[place] for place in group])
            if not reads_sentences:
                parts.append(Part(str(chosen), steering, lengths))
                continue
            # The user's own guidance goes with the first part.
            guidance = chosen if parts else steering.guidance
            if is_directed:  # otherwise the model's own choice is better than any made for it
                guidance = Guidance(tuple(dict.fromkeys((guidance + chosen).items)))
            text = self._window(_surroundings(group, brief), guidance)
            parts.append(Part(text, replace(steering, guidance=guidance), lengths))
        return parts

    def _window(self, sentences: Sequence[Sentence], guidance: Guidance) -> str:
        return window_of(text_of(sentences), sentences, guidance, self.model)


def _groups(places: list[int], count: int, brief: Brief) -> list[list[int]]:
    """No search sees two files, so that none can give one's facts to the other's names."""
    runs, sections = [np.array(places, int)], brief.ranking.sections
    if brief.request.document.files and sections is not None:
        runs = np.split(runs[0], np.flatnonzero(np.diff(sections[runs[0]])) + 1)
    groups = (
        np.array_split(run, max(1, round(count * len(run) / max(1, len(places))))) for run in runs
    )
    return [group.tolist() for group in chain.from_iterable(groups) if len(group)]


def _surroundings(places: Sequence[int], brief: Brief) -> Sequence[Sentence]:
    """What the model reads to rewrite these sentences: the story, or else their neighbours."""
    sentences, sections = brief.document.sentences, brief.ranking.sections
    if sections is None:
        return sentences
    read, size = set(places), 0
    for step in (1, 2, 3, 4):
        for place, other in ((at, at + way * step) for way in (-1, 1) for at in places):
            is_near = 0 <= other < len(sentences) and sections[other] == sections[place]
            if is_near and other not in read and size < _SURROUNDINGS:
                read.add(other)
                size += len(sentences[other].text.split())
    return [sentences[place] for place in sorted(read)]
