"""Cleaning of scraped Bangla news: a light kind, and that of Amin et al. 2021, section III-B."""

import html
from collections.abc import Set

import regex

from guided_fairseq.text.words import normalize, words
from guided_fairseq.text.wrapping import unwrap

ARTICLE_WORDS = 60
HEADLINE_WORDS = 10
_LONGEST_HEADING = 15  # words

# Stored models were trained on what these patterns leave, so an HTML parser cannot replace them.
_HIDDEN = regex.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b[^<>]*>.*?(?:</\1\s*>|\Z)", regex.I | regex.S
)
# An inline tag may sit between a word and its ending, so it leaves no gap.
_INLINE_TAG = regex.compile(r"</?(?:a|b|em|font|i|span|strong|u)(?:\s[^<>]*)?>", regex.I)
_TAG = regex.compile(r"<[/!?]?[a-zA-Z][^<>]*>")
_ADDRESS = regex.compile(r"(?:https?://|\bwww\.)[!-~]+", regex.I)
# "Read more". On a line of its own it brings another story's headline. Inside a line nothing
# shows where that headline ends, so only the label goes.
_LABEL = normalize(r"(?:আরও|আরো) পড়ুন\b *[:ঃ]?")
_READ_MORE = regex.compile(rf"\n[^\S\n]*{_LABEL}[^\n]*|\b{_LABEL}")
_DANDA = regex.compile("[।৷]")
_BANGLA_WORD = regex.compile(r"(?=\p{L})[\p{Bengali}--\p{N}]+", regex.V1)


def clean_lightly(text: str) -> str:
    """One normalized line without HTML, web addresses or "read more" links."""
    text = _TAG.sub("\n", _INLINE_TAG.sub("", _HIDDEN.sub("\n", text)))
    text = _ADDRESS.sub(" ", normalize(html.unescape(text)))
    return " ".join(_READ_MORE.sub(" ", text.strip()).split())


def without_heading(article: str) -> str:
    """From the first line that is prose, past a title, a byline and a date."""
    lines = unwrap(article).split("\n")
    for start, line in enumerate(lines):
        if "<" in line:  # markup can span lines
            break
        if _DANDA.search(line) or len(line.split()) > _LONGEST_HEADING:
            return "\n".join(lines[start:])
    return article


def clean_article(text: str, stop_words: Set[str]) -> str:
    """The first 60 Bangla words that are not in `stop_words`, which must be normalized."""
    kept = [word for word in _bangla_words(text) if word not in stop_words]
    return " ".join(kept[:ARTICLE_WORDS])


def clean_headline(text: str) -> str:
    """The first 10 Bangla words."""
    return " ".join(_bangla_words(text)[:HEADLINE_WORDS])


def _bangla_words(text: str) -> list[str]:
    # A number goes with its ending: "৪টি" must not leave "টি" behind.
    return [word for word in words(clean_lightly(text)) if _BANGLA_WORD.fullmatch(word)]
