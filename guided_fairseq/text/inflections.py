"""Matches English and Bangla words whatever their endings."""

from functools import lru_cache

import regex

from guided_fairseq.text.stopwords import stop_words
from guided_fairseq.text.words import normalize, words

_BANGLA = regex.compile(r"\p{Bengali}")
# ক and ত stand for কে and তে, which cannot be told from a word's own last letter followed by ে.
_BANGLA_ENDINGS = regex.compile(normalize("(?<=...)(?:গুলো|গুলি|দের|েরা|রা|ক|ত|টি|টা|য়|র|ে)++$"))
_PARTICIPLE = regex.compile("(.*[aeiouy].*)ing")
_PLURAL = regex.compile("(?<=.[^s])s$")
# Without the s, each would be another word.
_NOT_PLURALS = frozenset({"news", "us", "his", "its", "lens"})
_LONGEST_WORD = 40


def base_forms(text: str) -> list[str]:
    return list(map(base_form, words(text)))


@lru_cache(maxsize=2**16)
def base_form(word: str) -> str:
    """One key for "tax", "taxes" and "taxed", but two for "new" and "news".

    `word` is as `words` gives it. The key is for comparing, and need not be a word.
    """
    if len(word) > _LONGEST_WORD or word in _NOT_PLURALS:
        return word
    if _BANGLA.match(word):
        return _BANGLA_ENDINGS.sub("", word)
    # The dictionary lacks many plurals, such as "MPs", and lists "sales" as a word of its own.
    base = _lemma(word) or word
    base = base if base in _NOT_PLURALS else _PLURAL.sub("", base)
    # So it does "flooding" and "closing".
    if match := _PARTICIPLE.fullmatch(base):
        verb = _lemma(f"{match[1]}ed") or _lemma(match[1])
        return verb if verb and verb not in stop_words("en") else base
    return base


def is_english(word: str) -> bool:
    return _lemma(word) is not None


def is_proper(word: str) -> bool:
    """Whether the dictionary has it, spelled so, as a name: "Williams" and "Mars", not "Taxes"."""
    import simplemma

    return is_english(word) and simplemma.lemmatize(word, "en")[0].isupper()


def singular(word: str) -> str:
    """In lower case. "Democrats" and "MPs" have one, while "Williams" is its own."""
    if word[-1] != "s":
        return word.lower()
    if word[:-1].isupper() and len(word) > 2:
        return word[:-1].lower()
    lemma = _lemma(word)
    return lemma if lemma and word.lower() in (f"{lemma}s", f"{lemma}es") else word.lower()


def _lemma(word: str) -> str | None:
    import simplemma

    if not word.isalpha() or not simplemma.is_known(word, "en"):
        return None
    return simplemma.lemmatize(word, "en").lower()
