"""Writes Bangla headlines: what the model reads of an article, and which headlines are best."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from guided_fairseq.guidance.value import KEYWORDS, SENTENCES, Guidance
from guided_fairseq.inference.model import Model
from guided_fairseq.messages import Note
from guided_fairseq.pipeline.keywords import KeywordPlaces
from guided_fairseq.pipeline.select import Brief
from guided_fairseq.pipeline.summary import Candidate
from guided_fairseq.pipeline.writer import Draft
from guided_fairseq.text.bangla import clean_lightly, without_heading
from guided_fairseq.text.inflections import base_form, base_forms
from guided_fairseq.text.numbers import Number, numbers, tokenize
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.words import normalize, words
from guided_fairseq.writers.base import DecodingWriter
from guided_fairseq.writers.candidates import COUNT
from guided_fairseq.writers.planning import Part, Plan, plan_searches
from guided_fairseq.writers.searching import Written

# A headline's score is its agreement with the draws, times its mean probability a token to this
# power, times a factor for each word that is not the article's. Chosen on validation rows.
_CONFIDENCE = 0.5
_NEW_WORD = 0.95
_FAULT = 0.1  # for each repeated word, and each keyword left out
_NEARLY_THE_SAME = 0.85  # F1 over words
_AMBIGUOUS_NUMBERS = normalize("এক একটি একটা নয়").split()  # also "a" and "is not"
_QUOTATIONS = regex.compile("‘[^‘’]*’|“[^“”]*”|[(][^()]*[)]")
_LONE_MARK = regex.compile("[‘“”()]|’(?![০-৯])")  # ’৭১ is a year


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
        part = Part(passage, replace(brief.steering, guidance=guidance.without(SENTENCES)))
        plan = plan_searches([part], self.model, 1 + COUNT)
        searches = [replace(search, seed=None) for search in plan.searches[:1]]
        return replace(plan, searches=searches + plan.searches[1:])

    def draft(self, brief: Brief, plan: Plan, written: Sequence[Written]) -> Draft:
        headlines = ranked_headlines(plan.parts[0], written, self.model) if written else []
        notes = [*plan.notes]
        if written and not headlines:
            notes.append(Note("Every headline for {} had a wrong word or number, so it is quoted."))
        elif written and written[0].is_at_limit and brief.request.options.max_len:
            notes.append(Note("The headline of {} may be cut short. Raise {max_len}."))
        return Draft(brief, headlines, notes, is_prose=False, is_complete=True)


def _passage(article: str, keywords: list[str], chosen: list[str], model: Model) -> str:
    """The chosen sentences, or the opening, or the first sentence and those with the keywords."""
    tokenizer, room = model.tokenizer, model.card.frames.source.room

    def fitting(sentences: Sequence[str]) -> str:
        return tokenizer.source.decode(tokenizer.encode_source(" ".join(sentences))[:room])

    article = clean_lightly(without_heading(article))
    opening = fitting(chosen or [article])
    if chosen or not keywords:
        return opening
    sentences = split_sentences(article)
    places = KeywordPlaces(keywords, sentences)
    if _absent(opening, keywords) == places.absent:
        return opening
    held = places.guidance_for(keywords).texts(SENTENCES)
    with_first = list(dict.fromkeys([sentences[0], *held]))
    each_first = (held[at:] + held[:at] for at in range(len(held)))
    passages = map(fitting, [with_first, *each_first])
    return min(passages, key=lambda passage: len(_absent(passage, keywords)))


def _absent(text: str, keywords: Sequence[str]) -> list[str]:
    return KeywordPlaces(keywords, [text]).absent


def ranked_headlines(part: Part, written: Sequence[Written], model: Model) -> list[Candidate]:
    """Those that differ and have no doubtful word or number, best first."""
    passage, steering = part.text, part.steering
    check = _Check.of(passage, model.tokenizer)
    keywords = steering.guidance.texts(KEYWORDS)
    lacking = _absent(passage, keywords)
    draws = [Counter(words(each.texts[0])) for each in written[1:]]
    guidance = str(steering.guidance), steering.strength * bool(steering.guidance)

    def left_out(headline: str) -> list[str]:
        return [each for each in _absent(headline, keywords) if each not in lacking]

    def candidate(text: str, log_probability: float, judges: list[Counter[str]]) -> Candidate:
        own = Counter(words(text))
        faults = len(left_out(text)) + own.total() - len(own)
        score = sum(_f1(own, judge) for judge in judges) / len(judges)
        score *= math.exp(_CONFIDENCE * log_probability) * _FAULT**faults
        score *= _NEW_WORD ** len(own.keys() - check.words)
        return Candidate(_without_lone_marks(text), score, *guidance)

    search = zip(written[0].texts, written[0].scores, strict=True)
    found = [candidate(text, score, draws) for text, score in search] + [
        candidate(draw.texts[0], draw.scores[0], draws[:at] + draws[at + 1 :])
        for at, draw in enumerate(written[1:])
    ]
    sound = [each for each in found if not check.doubtful(each.summary)]
    return _distinct(sorted(sound, key=lambda each: -each.score))[:COUNT]


@dataclass(frozen=True)
class _Check:
    """Finds what a model that writes in pieces of words may have put together wrongly."""

    words: frozenset[str]
    known: frozenset[str]  # base forms, of the passage's words and of the vocabulary's whole words
    values: frozenset[object]

    @classmethod
    def of(cls, passage: str, tokenizer: Tokenizer) -> "_Check":
        known = _whole_words(tokenizer).union(base_forms(passage))
        values = frozenset(number.value for number in _numbers(passage))
        return cls(frozenset(words(passage)), known, values)

    def doubtful(self, headline: str) -> list[str]:
        """Its numbers that the passage lacks, and its words that the vocabulary lacks too."""
        changed = [
            headline[number.start : number.end]
            for number in _numbers(headline)
            if number.value not in self.values
        ]
        unknown = [
            word
            for word in words(headline)
            if base_form(word) not in self.known and not any(_numbers(word))
        ]
        return [each for each in changed if each not in _AMBIGUOUS_NUMBERS] + unknown


@lru_cache(maxsize=4)
def _whole_words(tokenizer: Tokenizer) -> frozenset[str]:
    pieces = tokenizer.target.symbols
    return frozenset(base_form(each[1:]) for each in pieces if each.startswith("▁"))


def _numbers(text: str) -> Iterator[Number]:
    return numbers(text, tokenize(text))


def _without_lone_marks(headline: str) -> str:
    """The model may copy one end of a quotation."""
    paired = {at for pair in _QUOTATIONS.finditer(headline) for at in range(*pair.span())}
    return " ".join(
        _LONE_MARK.sub(lambda mark: mark[0] * (mark.start() in paired), headline).split()
    )


def _distinct(ranked: Sequence[Candidate]) -> list[Candidate]:
    kept: list[tuple[Candidate, Counter[str]]] = []
    for each in ranked:
        own = Counter(words(each.summary))
        if not kept or (own and all(_f1(own, other) < _NEARLY_THE_SAME for _, other in kept)):
            kept.append((each, own))
    return [each for each, _ in kept]


def _f1(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total() or 1)
