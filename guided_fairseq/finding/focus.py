"""Splits what a person typed into its questions or its topics."""

from typing import NamedTuple

import regex

from guided_fairseq.guidance.terms import content_words
from guided_fairseq.text.inflections import base_forms
from guided_fairseq.text.lists import split_list
from guided_fairseq.text.numbers import numbers, tokenize
from guided_fairseq.text.words import one_line

# English grammar: a question mark, a question word, an inverted verb, or an order.
_ASKS = regex.compile(
    r"""(?ix) \? | ^\W*(?:please\ )?
    (?: (?-i:[Ww]ho) | what | whom | whose | when | where | which | why | how
      | (?:is|are|was|were|does|did|has|have|could|should|would|must)(?=\ \S+\ \S)
      | (?:am|do|can|may|will|shall)(?=\ (?:I|we|you|they|it|there|the|an?|my|our)\ \S)
      | summari[sz]e | describe | explain | compare | (?:tell|give|show)\ me | list\ (?:the|all)
    )\b"""
)
# What is left of "Summarize this document" or "What are the main points?".
_THE_WHOLE = (
    "summarize summarise summary describe explain tell give please discuss discussion say "
    "article document text meeting whole main key points"
)
_ASKS_FOR_A_FACT = regex.compile(
    r"(?i)\W*(?:who|whom|whose|when|where|why|which|how m(?:any|uch))\b"
)
_ASKS_WHY = regex.compile(r"(?i)^\W*(?:why|how come|what (?:\w+ ){0,2}(?:caus|reason))")
_PRONOUN = regex.compile(r"(?i)\b(?:it|its|he|him|his|she|her|they|them|their|that|this|there)\b")
_SECOND_HALF = regex.compile(r"(?i),? and (?=(?:what|who|when|where|which|why|how)\b)")
_ORDER = r"(?:please )?(?:give|write|use|list)(?: me| it| them)?(?: in| as)?"
_BULLETS = regex.compile(
    rf"(?i),? ?\b(?:(?:{_ORDER}|in|as) (?:(?P<count>\w+) )?bullet[ -]?points?"
    rf"|(?:{_ORDER}|(?<=, )in) (?P<count>\w+) bullets)\b\.?"
)
_WORDS = regex.compile(r"(?i),? ?\bin (?:about |under )?(?P<count>\d{1,4}) words\b\.?")
_MOST_TOPICS_APART = 3
MOST_QUESTIONS = 8


def is_question(focus: str) -> bool:
    return bool(_ASKS.search(focus))


def asks_why(question: str) -> bool:
    return bool(_ASKS_WHY.search(question))


def parts_of(focus: str) -> list[str]:
    """Its questions, or else the items of its list. Empty if it asks for the whole document."""
    parts: list[str] = []
    for line in filter(str.strip, focus.split("\n")):
        parts += _questions(line) if is_question(line) else _topics(line)
    parts = list(dict.fromkeys(one_line(part) for part in parts if _names_a_subject(part)))
    # A long list describes one subject from several sides, and no sentence has them all.
    is_one_subject = len(parts) > _MOST_TOPICS_APART and not any(map(is_question, parts))
    return [", ".join(parts)] if is_one_subject else parts


class Focus(NamedTuple):
    text: str
    bullets: int | None = None  # 0 where it asks for them, and gives no number
    words: int | None = None


def without_orders(focus: str) -> Focus:
    """Takes out "Give five bullet points" and "in 50 words", which say how to answer."""
    counts: list[int | None] = []
    for pattern in (_BULLETS, _WORDS):
        said = (asked := pattern.search(focus)) and (asked["count"] or "0")
        number = next(numbers(said, tokenize(said)), None) if said else None
        counts.append(number and int(number.value))
        focus = pattern.sub("", focus, 1).strip() if number else focus
    return Focus(focus, *counts)


def _questions(line: str) -> list[str]:
    """One with no subject of its own, such as "Why?", stays with the one before."""
    questions: list[str] = []
    for each in regex.findall(r"[^?]+\?*", line):
        if questions and (_PRONOUN.search(each) or not (content_words(each) and is_question(each))):
            questions[-1] += each
        else:
            questions.append(each)
    return [part for question in questions for part in _halves(question)]


def _halves(question: str) -> list[str]:
    """The reader tends to answer one half of "How much is it, and when is it due?"."""
    first, *rest = _SECOND_HALF.split(question, 1)
    if not (rest and content_words(first) and is_question(first)):
        return [question]
    stands_alone = content_words(rest[0]) and not _PRONOUN.search(rest[0])
    return [f"{first}?", rest[0]] if stands_alone else [question, f"{first}?"]


def _topics(line: str) -> list[str]:
    return [topic for part in line.split(";") for topic in split_list(part)]


def _names_a_subject(part: str) -> bool:
    """Neither "Summarize this text" nor "What is this about?" does."""
    if _ASKS_FOR_A_FACT.match(part):
        return True
    said = base_forms(" ".join(content_words(part)))
    if not said:
        return bool(base_forms(part)) and not regex.search(r"(?i)\babout\W*$", part)
    return not {*said} <= {*base_forms(_THE_WHOLE)}
