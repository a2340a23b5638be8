"""Writes Bangla headlines: what the model reads of an article, and what it is asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from guided_fairseq.guidance.value import KEYWORDS, SENTENCES, Guidance
from guided_fairseq.inference.model import Model
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.keywords import KeywordPlaces
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.steering import Steering
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.pipeline.writer import Draft, Writer
from guided_fairseq.text.bangla import clean_lightly
from guided_fairseq.text.bangla_openings import story_sentences
from guided_fairseq.text.words import words
from guided_fairseq.writers.base import DecodingWriter
from guided_fairseq.writers.headline_choice import HeadlineChoice
from guided_fairseq.writers.planning import Part, Plan, plan_searches
from guided_fairseq.writers.searching import Written

_READ_ALONE = 3  # sentences
_QUOTED = Note("No headline for {} seemed as good as its own key clause, which you may shorten.")


class HeadlineWriter(DecodingWriter):
    def takes(self, brief: Brief) -> bool:
        request = brief.request
        asks_for_more = request.focus or request.words or request.bullets or request.document.files
        return self.model.writes_headlines and bool(brief.document) and not asks_for_more

    def plan(self, brief: Brief) -> Plan:
        guidance = brief.steering.guidance if brief.steering.strength else Guidance()
        keywords, chosen = guidance.texts(KEYWORDS), guidance.texts(SENTENCES)
        passage = headline_passage(brief.document, self.model, keywords, chosen)
        steering = replace(brief.steering, guidance=guidance.without(SENTENCES))
        return plan_headlines(passage, steering, self.model)

    def draft(self, brief: Brief, plan: Plan, written: Sequence[Written]) -> Draft:
        notes, headlines = [*plan.notes], list[Candidate]()
        if written:
            choice = HeadlineChoice(clean_lightly(brief.document), plan.parts[0])
            headlines, is_quoted = choice.ranked(text for each in written for text in each.texts)
            limit = brief.request.options.max_len
            if is_quoted and limit and self.model.count_tokens(headlines[0].summary) > limit:
                headlines, is_quoted = headlines[1:] or headlines, not headlines[1:]
            if is_quoted:
                notes.append(_QUOTED)
            elif written[0].is_at_limit and limit:
                notes.append(Note("The headline of {} may be cut short. Raise {max_len}."))
        return Draft(brief, headlines, notes, is_prose=False, is_complete=True)

    def stream(self, brief: Brief) -> Iterator[str | Draft]:
        """No search is the headline until all are judged, so there is no draft to show."""
        return Writer.stream(self, brief)


def plan_headlines(passage: Sequence[str], steering: Steering, model: Model) -> Plan:
    """For the passage, and for its first sentences alone, from which nothing can be spliced."""
    texts = dict.fromkeys(["\n".join(passage), *passage[:_READ_ALONE]])
    return plan_searches([Part(text, steering) for text in texts], model, 0)


def headline_passage(
    article: str, model: Model, keywords: Sequence[str] = (), chosen: Sequence[str] = ()
) -> list[str]:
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

    chosen = list(filter(words, map(clean_lightly, chosen)))
    sentences = chosen or list(filter(words, story_sentences(article)))
    held = KeywordPlaces(keywords, sentences).guidance_for(keywords).texts(SENTENCES)
    if chosen or not held:
        return fitting(sentences)
    each_first = (held[at:] + held[:at] for at in range(len(held)))
    return min(map(fitting, each_first), key=lambda passage: len(unread(passage)))
