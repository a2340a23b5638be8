"""Splits what a person typed into its questions or its topics."""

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
_THE_WHOLE = frozenset(
    base_forms(
        "summarize summarise summary describe explain tell give please discuss discussion say "
        "article document text meeting whole main key points"
    )
)
_BULLETS = regex.compile(
    r"(?i),? ?\b(?:(?:please )?(?:give|write|use|list)(?: me| it| them)?(?: in| as)?|in|as) "
    r"(?:(?P<count>\w+) bullet(?:s|[ -]?points?)|bullet[ -]?points)\b\.?"
)
_MOST_TOPICS_APART = 3
MOST_QUESTIONS = 8


def is_question(focus: str) -> bool:
    return bool(_ASKS.search(focus))


def parts_of(focus: str) -> list[str]:
    """Its questions, or else the items of its list. Empty if it asks for the whole document."""
    parts: list[str] = []
    for line in filter(str.strip, focus.split("\n")):
        parts += _questions(line) if is_question(line) else _topics(line)
    parts = list(dict.fromkeys(one_line(part) for part in parts if _names_a_subject(part)))
    # A long list describes one subject from several sides, and no sentence has them all.
    is_one_subject = len(parts) > _MOST_TOPICS_APART and not any(map(is_question, parts))
    return [", ".join(parts)] if is_one_subject else parts


def without_bullets(focus: str) -> tuple[str, int | None]:
    """Takes "Give five bullet points" out. The number is 0 where it gives none."""
    if not (asked := _BULLETS.search(focus)):
        return focus, None
    count = asked["count"] or ""
    number = next(numbers(count, tokenize(count)), None)
    return _BULLETS.sub("", focus).strip(), int(number.value) if number else 0


def _questions(line: str) -> list[str]:
    """One with no subject of its own, such as "Why?", stays with the one before."""
    questions: list[str] = []
    for each in regex.findall(r"[^?]+\?*", line):
        if questions and (len(content_words(each)) < 2 or not is_question(each)):
            questions[-1] += each
        else:
            questions.append(each)
    return questions


def _topics(line: str) -> list[str]:
    return [topic for part in line.split(";") for topic in split_list(part)]


def _names_a_subject(part: str) -> bool:
    """ "Who is he?" has no content word, but it does not ask for the whole."""
    said = base_forms(" ".join(content_words(part)))
    if not said:
        return bool(base_forms(part)) and not regex.search(r"(?i)\babout\W*$", part)
    return not _THE_WHOLE.issuperset(said)
