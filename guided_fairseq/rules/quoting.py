"""Which sentences are whole enough for a summary to give, and in what form it quotes them."""

from collections.abc import Sequence

import numpy as np
import regex

from guided_fairseq.document.blocks import Kind, Sentence, spoken
from guided_fairseq.document.statements import Statement
from guided_fairseq.text.speech import without_stumbles
from guided_fairseq.text.words import one_line, words

_CLEARLY_MORE = 0.3  # of the focus's words
_BULLET = regex.compile(r"^[-*•#]+ ")
_DATELINE = regex.compile(
    r"^(?:\p{Lu}[\p{L}.]*,? ?){0,4}\((?:CNN|AP|AFP|Reuters)\)(?: ?[-–—]+ ?| ?(?=[\p{Lu}\d\"“']))"
)
_ENDS = regex.compile(r"""(?<! )[.!।…。！]["'”’)\]]*$""")
_FURNITURE = regex.compile(
    r"(?i)^(?:scroll down|click here|read(?::| more)|follow us|subscribe to|sign up for)"
    r"|contributed to this (?:report|story|article)|\(pictured|pictured\)|all rights reserved"
)
_QUOTATION_MARK = regex.compile(r'(?<!\d)"')  # after a digit, it stands for inches
_CLOSES_ALONE = regex.compile(r"(?:[^']|(?<=\w)'(?=\w))*+(?<=[,.])'(?!\w)")
_JOINS_THE_NEXT = regex.compile(r"[;,] and$")
_FEWEST_WORDS = 4


def quotable(sentence: str) -> str:
    """Less its dateline, or "" for a heading, a caption, a question or a page's furniture."""
    text = one_line(_BULLET.sub("", _DATELINE.sub("", sentence)))
    if not _ENDS.search(text) or _FURNITURE.search(text) or len(text.split()) < _FEWEST_WORDS:
        return ""
    # A quotation that runs over several sentences leaves this one with half of its marks.
    if text.count('"') == 1 and _QUOTATION_MARK.search(text):
        opens = regex.search(r'(?<!\S)"', text)
        return f'{text}"' if opens else f'"{text}'
    return f"'{text}" if _CLOSES_ALONE.match(text) else text


def as_a_line(sentence: Sentence) -> str:
    """For one that is no whole sentence, or that someone spoke. Empty for a murmur."""
    if sentence.block.kind == Kind.TURN:
        said = without_stumbles(spoken(sentence))
        return Statement(sentence.block.speaker or "", said).quote * (
            len(words(said)) >= _FEWEST_WORDS
        )
    return _ended(sentence.text)


def _ended(sentence: str) -> str:
    line = _JOINS_THE_NEXT.sub("", one_line(_BULLET.sub("", sentence))).rstrip(" ,;:.")
    return line + "." * (line[-1:] not in "?？!।。！")


def quotes_of(sentences: Sequence[str], whole: Sequence[str], shares: np.ndarray) -> list[str]:
    """`whole` is what `quotable` gives for each.

    A line with no full stop is taken too, in a list, or where it alone has the focus's words.
    """
    quotes = list(whole)
    is_list = 3 * len("".join(quotes)) < len("".join(sentences))
    best = max((share for share, quote in zip(shares, quotes, strict=True) if quote), default=0)
    for place, sentence in enumerate(sentences):
        if not quotes[place] and (is_list or shares[place] > best + _CLEARLY_MORE):
            line = _ended(sentence)
            quotes[place] = "" if line[-1:] in "?？" else line
    return quotes
