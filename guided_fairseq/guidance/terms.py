"""The words that carry a text's content."""

import regex

from guided_fairseq.text.inflections import base_form
from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.words import words

# The scripts differ, so one list serves both languages and text that mixes them.
STOP_WORDS = stop_words("en") | stop_words("bn")
_CREDIT = regex.compile(r"https?://[^\s)\]]+|\((?:CNN|AP|AFP|Reuters)\)(?: ?--)?")


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


def content_forms(text: str) -> set[str]:
    """Each once, without its inflection."""
    return set(map(base_form, content_words(text)))


def without_credits(text: str) -> str:
    """Blanks out web addresses and wire credits such as "(CNN)". All else keeps its place."""
    return _CREDIT.sub(lambda credit: " " * len(credit[0]), text)
