"""Reads version 1 guidance, which is plain text. Only here is a kind told from how text looks."""

from collections.abc import Iterable

import regex

from guided_fairseq.guidance.value import GIVEN, KEYWORDS, SENTENCES, TEXT, Guidance, Item
from guided_fairseq.text.lists import split_list
from guided_fairseq.text.sentences import split_sentences
from guided_fairseq.text.words import one_line

_LONGEST_KEYWORD = 10  # words, which admits a list with no commas
_SENTENCE_END = regex.compile(r"(?<!\b\p{Lu})[.!?।]\W{0,3}$")


def with_kinds(guidance: Guidance, document: str) -> Guidance:
    """Each line of no kind becomes a sentence of the document, keywords, or free text."""
    sentences = set(split_sentences(document) if GIVEN in guidance.kinds else ())
    items: list[Item] = []
    for item in guidance.items:
        if item.kind != GIVEN:
            items.append(item)
        elif one_line(item.text) in sentences:
            items.append(Item(SENTENCES, item.text))
        else:
            items += Guidance.of(KEYWORDS if _is_list(item.text) else TEXT, item.text).items
    return Guidance(tuple(items))


def kind_of_corpus(pairs: Iterable[tuple[str, str]]) -> str:
    """Sentences, if the guidance of every (document, guidance) pair quotes whole sentences."""
    quotes = [_quotes_sentences(*pair) for pair in pairs]
    return SENTENCES if quotes and all(quotes) else GIVEN


def _quotes_sentences(document: str, guidance: str) -> bool:
    rest = one_line(guidance)
    for sentence in sorted(split_sentences(document), key=len, reverse=True):
        rest = rest.replace(sentence, "")
    return not rest.strip()


def _is_list(line: str) -> bool:
    """Short items between commas, with no full stop but that of a "U.S." at the end."""
    is_short_items = all(len(item.split()) <= _LONGEST_KEYWORD for item in split_list(line))
    return is_short_items and not _SENTENCE_END.search(line)
