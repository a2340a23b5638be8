"""The words and numbers of a sentence, with their places, however they are written."""

import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

import regex

from guided_fairseq.text.words import normalize

_TOKEN = regex.compile(
    r"""
    (?: \d{1,3} (?:,\d{2,3}){0,5} ,\d{3} (?!\d) | \d{1,24} )  # also 1,00,000
      (?: (?:\.|[ ]দশমিক[ ]) \d{1,24} )?  # Bangla spells the decimal point out
    | \p{L} (?:\.\p{L}\b){1,9} (?<=\p{Latin}) \.?  # U.S.
    | \p{L} [\p{L}\p{M}\u00ad\u200c\u200d]*
    """,
    regex.VERBOSE,
)
_ACCENTS_AND_DOTS = regex.compile("[\u0300-\u036f.]")


def _numbered(names: str, start: int, step: int = 1) -> dict[str, int]:
    return {name: start + step * place for place, name in enumerate(normalize(names).split())}


def _inflected(table: dict[str, int], endings: str) -> dict[str, int]:
    return table | {word + end: table[word] for word in table for end in endings.split()}


_NUMBER_WORDS = (
    _numbered("zero one two three four five six seven eight nine ten eleven twelve", 0)
    | _numbered("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13)
    | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
    | _numbered("first second third fourth fifth sixth seventh eighth ninth tenth", 1)
    | _numbered("eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth", 11)
    | _numbered("eighteenth nineteenth twentieth", 18)
    | _inflected(_numbered("এক দুই তিন চার পাঁচ ছয় সাত আট নয় দশ", 1) | {"দু": 2}, "টি টা জন জনের জনকে")
)
_POWERS_OF_TEN = (
    _numbered("thousand million billion trillion", 3, 3)
    | _inflected(_numbered("হাজার লাখ কোটি", 3, 2), "ে ের েরও র রও")
    | {"hundred": 2, "lakh": 5, "crore": 7, "লক্ষ": 5, "bn": 9}
)
_POWERS_AFTER_CURRENCY = {"k": 3, "m": 6, "b": 9}


class Token(NamedTuple):
    start: int
    end: int
    key: str  # in lower case, without accents; a number in ASCII digits, without separators


class Number(NamedTuple):
    start: int
    end: int
    value: Decimal


def tokenize(sentence: str) -> list[Token]:
    """Words and digits, apart: "MH370" and "৪০টি" are two tokens each."""
    return [Token(each.start(), each.end(), _key(each[0])) for each in _TOKEN.finditer(sentence)]


def _key(text: str) -> str:
    if text.isascii() and text.isalpha():
        return text.lower()
    if text[0].isdecimal():
        return str(Decimal(text.replace(",", "").replace(" দশমিক ", ".")))
    letters = unicodedata.normalize("NFD", normalize(text).casefold())
    return normalize(_ACCENTS_AND_DOTS.sub("", letters))


def plain_value(key: str) -> Decimal | None:
    """The value of one token, such as "5", "five", "fifth" or "পাঁচটি"."""
    if key[0] in "0123456789":
        return Decimal(key)
    return Decimal(_NUMBER_WORDS[key]) if key in _NUMBER_WORDS else None


def numbers(sentence: str, tokens: Sequence[Token]) -> Iterator[Number]:
    """Each whole number phrase, such as "twenty-five", "$4.8m" or "১ লাখ ২০ হাজার"."""
    phrase: list[Number] = []  # its parts, which add up
    room = Decimal(0)  # what follows must be less than this to belong to it
    for token in tokens:
        gap = sentence[phrase[-1].end : token.start] if phrase else None
        if (power := _power(sentence, token, phrase)) is not None:
            room = Decimal(10) ** power
            if gap in ("", " ", "-") and phrase[-1].value < room:
                scaled = list(takewhile(room.__gt__, (part.value for part in reversed(phrase))))
                start = phrase[-len(scaled)].start
                phrase[-len(scaled) :] = [Number(start, token.end, room * sum(scaled))]
            else:
                yield from _total(phrase)
                phrase = [Number(token.start, token.end, room)]
        elif (plain := plain_value(token.key)) is not None:
            in_words = not token.key[0].isdecimal()
            after_hundred = gap == " and " and room == 100 and in_words
            if not ((gap == " " or after_hundred or (gap == "-" and in_words)) and plain < room):
                yield from _total(phrase)
                phrase = []
            phrase.append(Number(token.start, token.end, plain))
            room = Decimal(10 if in_words and plain >= 20 else 0)
    yield from _total(phrase)


def _power(sentence: str, token: Token, phrase: list[Number]) -> int | None:
    # Without a currency, "100m" is a distance.
    is_money = phrase and sentence.endswith(("$", "£", "€"), 0, phrase[0].start)
    if is_money and phrase[-1].end == token.start and token.key in _POWERS_AFTER_CURRENCY:
        return _POWERS_AFTER_CURRENCY[token.key]
    return _POWERS_OF_TEN.get(token.key)


def _total(phrase: list[Number]) -> Iterator[Number]:
    if phrase:
        yield Number(phrase[0].start, phrase[-1].end, Decimal(sum(part.value for part in phrase)))
