"""The words that carry a text's content."""

from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.words import words

# The scripts differ, so one list serves both languages and text that mixes them.
STOP_WORDS = stop_words("en") | stop_words("bn")


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]
