"""Scores a document's sentences for a topic or a question, by words and by meaning."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
import regex

from guided_fairseq.guidance.terms import STOP_WORDS, content_words
from guided_fairseq.inference.meaning import Meaning
from guided_fairseq.messages import Note
from guided_fairseq.text.inflections import base_forms
from guided_fairseq.text.lists import split_list
from guided_fairseq.text.words import one_line, words

_ASKS = regex.compile(
    r"(?i)\?|^\W*(?:what|whom?|whose|when|where|which|why|how"
    r"|summari[sz]e|describe|explain|tell me)\b"
)
# They say how to answer, and not what about.
_ASKING_WORDS = regex.compile(
    r"(?i)\b(?:summar(?:y|i[sz]e)|describe|explain|tell me|please|discuss(?:ed|ing|ions?)?"
    r"|talk(?:ed|ing)|mention(?:ed)?|think|thought|sa(?:y|id)|what|why|how|did|does|about|when)"
    r"\b(?:['’]s)?"
)
_THE_WHOLE = frozenset({"article", "document", "text", "meeting", "whole", "main", "points"})
_VERB_AFTER_WHO = regex.compile(r"(?i)(?<=\bwho )(\p{L}{4,})s\b")
_TAKES_SIDES = frozenset({"against"})
# A word's cosine, less the first and times the second, is how much of another word it counts for.
_UNLIKE, _LIKENESS, _MOST_ALIKE = 0.45, 3.5, 0.8
_PHRASE_SHARE = 0.3
_MOST_TOPICS_APART = 3
# A topic's coverage is its best cosine with a sentence, plus this much of its best share of words.
_WORDS_IN_COVERAGE = 0.5
_NOT_COVERED, _SURELY_COVERED = 0.36, 0.62
_SURELY_ANSWERED = 0.4  # an answer has less in common with its question


@dataclass(frozen=True)
class Match:
    """The scores are `[topics, sentences]`, for the topics that the document has anything on."""

    topics: list[str]
    by_words: np.ndarray
    by_meaning: np.ndarray  # cosines, or zeros if there is no model for them
    notes: list[Note]


def topics_of(focus: str) -> list[str]:
    """The questions of a focus, or else the items of its list."""
    topics = []
    for line in focus.split("\n"):
        if _ASKS.search(line):
            topics += regex.findall(r"[^?]+\??", line)
        else:
            topics += [topic for part in line.split(";") for topic in split_list(part)]
    return list(dict.fromkeys(one_line(topic) for topic in topics if _names_a_subject(topic)))


def without_asking(topic: str) -> str:
    return one_line(_ASKING_WORDS.sub(" ", topic)) if _ASKS.search(topic) else topic


def _names_a_subject(topic: str) -> bool:
    """ "Summarize this document" does not."""
    said = content_words(without_asking(topic)) if _ASKS.search(topic) else base_forms(topic)
    return not _THE_WHOLE.issuperset(said)


def is_question(topic: str) -> bool:
    return bool(_ASKS.search(topic))


def match(
    topics: Sequence[str], sentences: Sequence[str], meaning: Meaning, subjects: Sequence[str] = ()
) -> Match:
    """`subjects` are looked for in place of the topics, which are then only named in notes."""
    sure = _SURELY_COVERED
    if not subjects and any(map(is_question, topics)):
        sure = _SURELY_ANSWERED
    elif not subjects and len(topics) > _MOST_TOPICS_APART:
        # A long list describes one subject from several sides, and no sentence has them all.
        topics, sure = [", ".join(topics)], _NOT_COVERED
    cosines, notes = (
        meaning.similarities(list(map(_with_plain_verbs, subjects or topics)), sentences),
        [],
    )
    shares = by_words(subjects or topics, sentences, None if cosines is None else meaning)
    if cosines is None:
        cosines, coverage = np.zeros_like(shares), np.where(shares.max(1) > 0, sure, 0)
        notes.append(Note("The focus was looked for in {} by its words alone, not by meaning."))
    else:
        coverage = cosines.max(1) + _WORDS_IN_COVERAGE * shares.max(1)
    kept = coverage >= _NOT_COVERED
    lacking = " or ".join(
        f'"{each}"' for each, own in zip(topics, coverage, strict=True) if own < sure
    )
    if not kept.any():
        notes.append(Note("Found nothing on the focus in {}, so the summary is a general one."))
    elif lacking:
        template = "Found little or nothing on {1} in {0}. The summary gives what comes closest."
        notes.append(Note(template, (lacking,)))
    return Match(list(compress(topics, kept)), shares[kept], cosines[kept], notes)


def by_words(
    topics: Sequence[str], sentences: Sequence[str], meaning: Meaning | None = None
) -> np.ndarray:
    """The share of each topic's words that each sentence holds. A rarer word counts for more.

    With `meaning`, a word of like meaning counts for part of it: "oppose" for "against".
    """
    texts = [f" {' '.join(base_forms(sentence))} " for sentence in sentences]

    def holds(phrase: str) -> np.ndarray:
        return np.array([f" {' '.join(base_forms(phrase))} " in text for text in texts])

    found = []
    for subject in map(without_asking, topics):
        terms = _terms(subject)
        held = np.array(list(map(holds, terms)), float)
        rarity = np.log(1 + len(texts) / np.maximum(held.sum(1), 1))
        if meaning:
            cosines = nearest_words(terms, sentences, meaning)
            held = np.maximum(held, ((cosines - _UNLIKE) * _LIKENESS).clip(0, _MOST_ALIKE))
        shares, whole = rarity @ held / rarity.sum(), holds(subject)
        found.append(
            (1 - _PHRASE_SHARE) * shares + _PHRASE_SHARE * whole if whole.any() else shares
        )
    return np.array(found)


def nearest_words(terms: Sequence[str], sentences: Sequence[str], meaning: Meaning) -> np.ndarray:
    """`[terms, sentences]`: the cosine with each sentence's nearest word, or 0 if unknown."""
    each = [
        [word for word in words(text) if _is_term(word) and not word.isdecimal()]
        for text in sentences
    ]
    places = {word: at for at, word in enumerate(dict.fromkeys(chain.from_iterable(each)))}
    cosines = meaning.similarities(terms, list(places))
    if cosines is None:
        return np.zeros((len(terms), len(sentences)))
    return np.stack(
        [cosines[:, [places[word] for word in own]].max(1, initial=0) for own in each], 1
    )


def _is_term(word: str) -> bool:
    return word not in STOP_WORDS or word in _TAKES_SIDES


def _with_plain_verbs(topic: str) -> str:
    """The model takes the "objects" of "who objects" for things, but not "objected"."""
    return _VERB_AFTER_WHO.sub(lambda found: f"{found[1].removesuffix('e')}ed", topic)


def _terms(subject: str) -> list[str]:
    said = words(_with_plain_verbs(subject))
    terms = list(filter(_is_term, said))
    return list(dict.fromkeys(terms or said)) or [""]
