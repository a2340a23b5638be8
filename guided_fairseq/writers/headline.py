"""Writes Bangla headlines: what the model reads of an article, and what it is asked for."""

from collections.abc import Sequence
from dataclasses import replace

from guided_fairseq.guidance.value import KEYWORDS, SENTENCES, Guidance
from guided_fairseq.inference.model import Model
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.keywords import KeywordPlaces
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.pipeline.writer import Draft
from guided_fairseq.text.bangla import clean_lightly
from guided_fairseq.text.bangla_openings import story_sentences
from guided_fairseq.writers.base import DecodingWriter
from guided_fairseq.writers.candidates import COUNT
from guided_fairseq.writers.headline_choice import HeadlineChoice
from guided_fairseq.writers.planning import Part, Plan, plan_searches
from guided_fairseq.writers.searching import Written

_QUOTED = Note("No headline for {} passed the check, so its own key clause is given. Shorten it.")


class HeadlineWriter(DecodingWriter):
    def takes(self, brief: Brief) -> bool:
        request = brief.request
        asks_for_more = request.focus or request.words or request.bullets or request.document.files
        return self.model.writes_headlines and bool(brief.document) and not asks_for_more

    def plan(self, brief: Brief) -> Plan:
        """A search, followed by the draws that judge its hypotheses."""
        guidance = brief.steering.guidance if brief.steering.strength else Guidance()
        keywords, chosen = guidance.texts(KEYWORDS), guidance.texts(SENTENCES)
        passage = _passage(brief.document, keywords, chosen, self.model)
        steering = replace(brief.steering, guidance=guidance.without(SENTENCES))
        plan = plan_searches([Part("\n".join(passage), steering)], self.model, 1 + COUNT)
        searches = [replace(search, seed=None) for search in plan.searches[:1]]
        return replace(plan, searches=searches + plan.searches[1:])

    def draft(self, brief: Brief, plan: Plan, written: Sequence[Written]) -> Draft:
        notes, headlines = [*plan.notes], list[Candidate]()
        if written:
            choice = HeadlineChoice(clean_lightly(brief.document), plan.parts[0], written)
            headlines, is_quoted = choice.ranked()
            if is_quoted:
                notes.append(_QUOTED)
            elif written[0].is_at_limit and brief.request.options.max_len:
                notes.append(Note("The headline of {} may be cut short. Raise {max_len}."))
        return Draft(brief, headlines, notes, is_prose=False, is_complete=True)


def _passage(article: str, keywords: list[str], chosen: list[str], model: Model) -> list[str]:
    """The chosen sentences, or those with the keywords, or else the opening.

    The model may not reach the end of the last, but the check must.
    """
    tokenizer, room = model.tokenizer, model.card.frames.source.room

    def fitting(sentences: Sequence[str]) -> list[str]:
        size = 0
        for count, sentence in enumerate(sentences, 1):
            if (size := size + len(tokenizer.encode_source(sentence))) >= room:
                return list(sentences[:count])
        return list(sentences)

    def unread(passage: Sequence[str]) -> list[str]:
        read = tokenizer.source.decode(tokenizer.encode_source(" ".join(passage))[:room])
        return KeywordPlaces(keywords, [read]).absent

    sentences = list(map(clean_lightly, chosen)) or story_sentences(article)
    held = KeywordPlaces(keywords, sentences).guidance_for(keywords).texts(SENTENCES)
    if chosen or not held:
        return fitting(sentences)
    each_first = (held[at:] + held[:at] for at in range(len(held)))
    return min(map(fitting, each_first), key=lambda passage: len(unread(passage)))
