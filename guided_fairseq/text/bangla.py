"""Cleaning of scraped Bangla news: a light kind, and that of Amin et al. 2021, section III-B."""

import html
from collections.abc import Set

import regex

from guided_fairseq.text.scripts import main_script
from guided_fairseq.text.words import normalize, one_line, words

ARTICLE_WORDS = 60
HEADLINE_WORDS = 10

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
_BANGLA_WORD = regex.compile(r"(?=\p{L})[\p{Bengali}--\p{N}]+", regex.V1)


def without_markup(text: str) -> str:
    """No HTML, web addresses or "read more" links. A block's tags become line breaks."""
    text = _TAG.sub("\n", _INLINE_TAG.sub("", _HIDDEN.sub("\n", text)))
    text = _ADDRESS.sub(" ", normalize(html.unescape(text)))
    return _READ_MORE.sub(" ", text.strip())


def clean_lightly(text: str) -> str:
    """One normalized line, without markup."""
    return one_line(without_markup(text))


def is_bangla(text: str) -> bool:
    """Whether most of its letters are, markup apart."""
    return bool(_BANGLA_WORD.search(text)) and main_script(clean_lightly(text)) == "Bengali"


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
