"""What a copying headline model reads of an article, and which of its headlines is given."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from guided_fairseq.guidance.value import KEYWORDS, SENTENCES, Guidance
from guided_fairseq.summarizing.candidates import COUNT
from guided_fairseq.summarizing.keyword_sentences import absent_from, sentences_for
from guided_fairseq.summarizing.model import Model
from guided_fairseq.summarizing.notes import Note
from guided_fairseq.summarizing.requests import Part, Plan, plan_requests
from guided_fairseq.summarizing.searching import Written
from guided_fairseq.summarizing.steering import Steering, quoted
from guided_fairseq.summarizing.summary import Candidate
from guided_fairseq.text.bangla import clean_lightly, without_heading
from guided_fairseq.text.inflections import base_form, base_forms
from guided_fairseq.text.numbers import Number, numbers, tokenize
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.tokenizer import Tokenizer
from guided_fairseq.text.words import normalize, words

# A headline's score is its agreement with the draws, times its mean probability a token to this
# power, times a factor for each word that is not the article's. Chosen on validation rows.
_CONFIDENCE = 0.5
_NEW_WORD = 0.95
_FAULT = 0.1  # for each doubtful word or number, repeated word and keyword left out
_NEARLY_THE_SAME = 0.85  # F1 over words
_AMBIGUOUS_NUMBERS = normalize("এক একটি একটা নয়").split()  # also "a" and "is not"
_QUOTATIONS = regex.compile("‘[^‘’]*’|“[^“”]*”|[(][^()]*[)]")
_LONE_MARK = regex.compile("[‘“”()]|’(?![০-৯])")  # ’৭১ is a year


def plan_headline(article: str, steering: Steering, model: Model) -> tuple[str, Plan]:
    """The passage that is read, and a search followed by the draws that judge its hypotheses."""
    guidance = steering.guidance if steering.strength else Guidance()
    passage = _passage(article, guidance.texts(KEYWORDS), guidance.texts(SENTENCES), model)
    parts = [Part(passage, replace(steering, guidance=guidance.without(SENTENCES)))]
    plan = plan_requests(parts, model, 1 + COUNT)
    searches = [replace(request, seed=None) for request in plan.requests[:1]]
    # An opening is all that the model is meant to read, so its cut needs no note.
    return passage, replace(plan, requests=searches + plan.requests[1:], is_source_cut=False)


def _passage(article: str, keywords: list[str], chosen: list[str], model: Model) -> str:
    """The chosen sentences, or the opening, or the first sentence and those with the keywords."""
    tokenizer, room = model.tokenizer, model.card.frames.source.room

    def fitting(sentences: Sequence[str]) -> str:
        return tokenizer.source.decode(tokenizer.encode_source(" ".join(sentences))[:room])

    article = clean_lightly(without_heading(article))
    opening = fitting(chosen or [article])
    if chosen or not keywords or absent_from(opening, keywords) == absent_from(article, keywords):
        return opening
    held = sentences_for(keywords, "", article).texts(SENTENCES)
    with_first = list(dict.fromkeys([split_sentences(article)[0], *held]))
    each_first = (held[at:] + held[:at] for at in range(len(held)))
    passages = map(fitting, [with_first, *each_first])
    return min(passages, key=lambda passage: len(absent_from(passage, keywords)))


def ranked_headlines(
    passage: str, steering: Steering, written: Sequence[Written], model: Model
) -> tuple[list[Candidate], list[Note]]:
    """The headlines that differ, best first, and what to tell about the best."""
    check = _Check.of(passage, model.tokenizer)
    keywords = steering.guidance.texts(KEYWORDS)
    lacking = absent_from(passage, keywords)
    draws = [Counter(words(each.texts[0])) for each in written[1:]]
    guidance = str(steering.guidance), steering.strength * bool(steering.guidance)

    def left_out(headline: str) -> list[str]:
        return [each for each in absent_from(headline, keywords) if each not in lacking]

    def candidate(text: str, log_probability: float, judges: list[Counter[str]]) -> Candidate:
        own = Counter(words(text))
        faults = len(check.doubtful(text)) + len(left_out(text)) + own.total() - len(own)
        score = sum(_f1(own, judge) for judge in judges) / len(judges)
        score *= math.exp(_CONFIDENCE * log_probability) * _FAULT**faults
        score *= _NEW_WORD ** len(own.keys() - check.words)
        return Candidate(_without_lone_marks(text), score, *guidance)

    search = zip(written[0].texts, written[0].scores, strict=True)
    found = [candidate(text, score, draws) for text, score in search] + [
        candidate(draw.texts[0], draw.scores[0], draws[:at] + draws[at + 1 :])
        for at, draw in enumerate(written[1:])
    ]
    best, *others = _distinct(sorted(found, key=lambda each: -each.score))
    notes = []
    if doubtful := check.doubtful(best.summary):
        template = "Check the headline of {}: what the model read does not have {}."
        notes.append(Note(template, (quoted(doubtful),)))
    if missed := left_out(best.summary):
        notes.append(Note("The headline of {} does not have {}.", (quoted(missed),)))
    sound = [each for each in others if not check.doubtful(each.summary)]
    return [best, *sound][:COUNT], notes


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
