"""Finds where a Bangla article starts, past its title, byline, photo credits and dateline."""

import regex

from guided_fairseq.text.bangla import without_markup
from guided_fairseq.text.bangla_grammar import is_finite_verb
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import one_line, words
from guided_fairseq.text.wrapping import unwrap

_LONGEST_HEADING, _LONGEST_LABEL = 15, 8  # words
_LABEL_CHARACTERS = 200
_STOP = regex.compile("[।৷]")
# The colon of a time or a score stands between digits.
_LABEL = regex.compile(r"(?r)(?:[:ঃ](?= )|(?<!\d):|[|॥](?: \d\d?:\d\d\b)?|।।| [—–-] ) *")
_CREDIT = regex.compile(r"[^\s:]+(?: [^\s:]+)? ?[:ঃ] ?[^।৷]{1,60}")


def story_sentences(article: str) -> list[str]:
    lines = list(map(one_line, unwrap(without_markup(article)).split("\n")))
    story = [line for line in lines if _is_story(line)] or lines
    story[0] = _without_label(story[0])
    # A page often gives its first sentence twice, once as a standfirst.
    return list(dict.fromkeys(each for line in story for each in split_sentences(line)))


def _is_story(line: str) -> bool:
    """A heading has no full stop, and a caption ends in a credit, as in "ছবি: রয়টার্স"."""
    *sentences, rest = _STOP.split(line)
    if not sentences:
        return len(line.split()) > _LONGEST_HEADING
    return not (len(sentences) <= 2 and _CREDIT.fullmatch(rest.strip()) and _is_label(rest))


def _is_label(text: str) -> bool:
    said = [word for word in words(text) if not word.isdecimal()]
    return len(said) <= _LONGEST_LABEL and not any(map(is_finite_verb, said))


def _without_label(line: str) -> str:
    """Such as "নিজস্ব প্রতিবেদক, ঢাকা:", where it shares a line with the story."""
    for mark in _LABEL.finditer(line[:_LABEL_CHARACTERS]):
        label, rest = line[: mark.start()], line[mark.end() :]
        if _is_label(label) and not (_STOP.search(label) or _is_label(rest[:_LABEL_CHARACTERS])):
            return rest
    return line
